package search

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Two hosts of 10 hold VMs of 6, 5, 4, 3 and 2 only as 6+4 and 5+3+2. The transaction has 6+5 on one.
func TestRepack(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*problem.Problem)
		held   problem.Unit
		want   []problem.HostID
	}{
		"free":           {func(*problem.Problem) {}, problem.NoUnit, []problem.HostID{0, 1, 0, 1, 1}},
		"a held unit":    {func(*problem.Problem) {}, 1, []problem.HostID{1, 0, 1, 0, 0}},
		"too few moves":  {func(p *problem.Problem) { p.Current, p.MaxMoves = []problem.HostID{0, -1, 1, 1, -1}, new(0) }, problem.NoUnit, nil},
		"a rule forbids": {func(p *problem.Problem) { p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 2}}} }, problem.NoUnit, nil},
	} {
		t.Run(name, func(t *testing.T) {
			p := &problem.Problem{Resources: problem.Resources("cpu")}
			p.Hosts = []problem.Host{{Name: "a", Capacity: []int64{10}}, {Name: "b", Capacity: []int64{10}}}
			for i, size := range []int64{6, 5, 4, 3, 2} {
				p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size}})
			}
			c.change(p)
			m, err := problem.Compile(p)
			require.NoError(t, err)
			s := problem.NewState(m)
			s.Assign(m.Homes())
			w := newTeam(t.Context(), s, exact.NewProver(m), solvers.Options{Threads: 1}).lead()
			w.stage = &stage{goal: settling}
			w.prepare()
			overloaded := []problem.HostID{0, 0, 1, 1, 1}
			for u, h := range overloaded {
				w.move(problem.Unit(u), h)
			}
			w.held = c.held

			assert.Equal(t, c.want != nil, w.repack(0))
			if c.want == nil {
				assert.Equal(t, overloaded, s.Assignment())
			} else {
				assert.Equal(t, c.want, s.Assignment())
				assert.Empty(t, w.overloaded.hosts)
			}
			w.rollBack()
			assert.True(t, slices.Equal(m.Homes(), s.Assignment()), "the journal undoes it")
		})
	}
}
