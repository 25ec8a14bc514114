package moldable_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/genetic/moldable"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestConformance(t *testing.T) { solvertest.Run(t, moldable.Solver{}) }

func TestServicesAreServedAlikeOnAnyThreads(t *testing.T) {
	for name, change := range map[string]func(*problem.Problem){
		"as made":      func(*problem.Problem) {},
		"drained host": func(p *problem.Problem) { p.Hosts[0].State = problem.Drain },
		"pin":          func(p *problem.Problem) { p.VMs[0].Pinned = true },
		"no moves":     func(p *problem.Problem) { p.MaxMoves = new(0) },
		"nothing runs": func(p *problem.Problem) { p.Current = nil },
		"ordinary VM": func(p *problem.Problem) {
			p.VMs, p.Current = append(p.VMs, problem.VM{Name: "db", Demand: []int64{5000, 5000, 5000}}), append(p.Current, problem.NoHost)
		},
		"table, short of its rate": func(p *problem.Problem) {
			s := p.Rules[0].(problem.Service)
			s.Per, s.Table = nil, []problem.SizedRate{{Size: s.Min, Rate: 30}, {Size: s.Max, Rate: 60}}
			p.Rules[0] = s
		},
	} {
		t.Run(name, func(t *testing.T) {
			instance, err := generate.Moldable(generate.MoldableOptions{Seed: 1, Hosts: 30, Services: 9})
			require.NoError(t, err)
			change(instance.Problem)
			one, err := solvers.Solve(t.Context(), moldable.Solver{}, instance.Problem, solvers.Options{Threads: 1})
			require.NoError(t, err)
			assert.True(t, one.Status.Complete(), one.Violations)
			assert.Less(t, one.Goals[0].Value, 30.0)
			three, err := solvers.Solve(t.Context(), moldable.Solver{}, instance.Problem, solvers.Options{Threads: 3})
			require.NoError(t, err)
			assert.Equal(t, one.Placement, three.Placement)
		})
	}
}

func ExampleFragmented() {
	spare := [][]int64{{30, 30}, {30, 30}}
	fmt.Println(moldable.Fragmented(spare, []int64{40, 10}, 1.5))
	fmt.Println(moldable.Fragmented(spare, []int64{40, 10}, 2))
	fmt.Println(moldable.Fragmented(spare, []int64{30, 10}, 1.5))
	// Output:
	// true
	// false
	// false
}
