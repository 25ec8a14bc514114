package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// scattered returns hosts with so many cells of 44 CPUs, or one host of 44 for none, nearly full of VMs.
func scattered(t *testing.T, seed uint64, hosts, cells int) *problem.Problem {
	random := rand.New(rand.NewPCG(seed, 3))
	p := &problem.Problem{Resources: problem.Resources("cpu"), Goals: []problem.Goal{&problem.Fragments{Shape: []int64{16}}, problem.Moves}}
	for h := range problem.HostID(hosts) {
		free := slices.Repeat([]int64{44}, max(cells, 1))
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", h), Capacity: []int64{44 * int64(len(free))}, Cells: slices.Repeat([][]int64{{44}}, cells),
		})
		for range 5 * len(free) {
			share, taken := int64(2)<<random.IntN(4), random.Perm(len(free))[:min(len(free), 1+random.IntN(6)/5)]
			if slices.ContainsFunc(taken, func(cell int) bool { return free[cell] < share }) {
				continue
			}
			for _, cell := range taken {
				free[cell] -= share
			}
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", len(p.VMs)), Demand: []int64{share * int64(len(taken))}, Cells: len(taken)})
			if p.Current = append(p.Current, h); cells > 0 {
				p.CurrentCells = append(p.CurrentCells, problem.CellsOf(taken...))
			}
		}
	}
	require.NoError(t, p.Validate())
	return p
}

func defragment(t *testing.T, p *problem.Problem) *solvers.Result {
	t.Helper()
	result, err := solvers.Solve(t.Context(), search.Solver{Work: 40_000_000}, p, solvers.Options{Threads: 2})
	require.NoError(t, err)
	require.True(t, result.Status.Complete())
	return result
}

func TestChainsReachTheBoundWithoutParking(t *testing.T) {
	for _, cells := range []int{0, 2} {
		for _, limit := range []*int{new(5), new(20), nil} {
			p := scattered(t, 1, 50, cells)
			p.MaxMoves = limit
			result := defragment(t, p)
			assert.Less(t, result.Goals[0].Value, p.Goals[0].Value(p, p.Start()))
			assert.InDelta(t, result.Goals[0].Bound, result.Goals[0].Value, 1e-9, "%d cells", cells)
			assert.False(t, slices.ContainsFunc(result.Plan.Steps, func(step plan.Step) bool { return step.Parking }))
		}
	}
}

func TestChainsRepeat(t *testing.T) {
	p := scattered(t, 2, 20, 4)
	assert.Equal(t, defragment(t, p).Placement, defragment(t, p).Placement)
}

func TestChainsKeepRulesAndEarlierGoals(t *testing.T) {
	for seed := range uint64(8) {
		p := scattered(t, seed, 8+25*int(seed%2), 2)
		random, fragments := rand.New(rand.NewPCG(seed, 5)), p.Goals[0]
		groups := make([][]problem.VMID, 12)
		for h := range problem.HostID(len(p.Hosts)) {
			first := problem.VMID(slices.Index(p.Current, h))
			p.VMs[first].Pinned = random.IntN(3) == 0
			p.Rules = append(p.Rules, problem.Together{VMs: []problem.VMID{first + 1, first + 2}})
			group := random.IntN(len(groups))
			groups[group] = append(groups[group], first+3)
		}
		for _, vms := range groups {
			if len(vms) > 1 {
				p.Rules = append(p.Rules, problem.Apart{VMs: vms})
			}
		}
		p.Hosts[0].State = problem.Cordoned
		p.VMs = append(p.VMs, problem.VM{Name: "new", Demand: []int64{2}})
		p.Current, p.CurrentCells = append(p.Current, problem.NoHost), append(p.CurrentCells, 0)
		earlier := []problem.Goal{problem.Hosts, problem.Balance}[seed/2%2]
		if p.Goals = []problem.Goal{earlier}; seed >= 4 {
			p.MaxMoves = new(15)
		}
		alone := defragment(t, p)
		p.Goals = []problem.Goal{earlier, fragments}
		both := defragment(t, p)
		assert.LessOrEqual(t, both.Goals[0].Value, alone.Goals[0].Value, "seed %d", seed)
		assert.LessOrEqual(t, both.Goals[1].Value, fragments.Value(p, alone.Placement), "seed %d", seed)
	}
}

func TestChainsWeighFragmentsAgainstMoves(t *testing.T) {
	p := scattered(t, 3, 30, 2)
	fragments := p.Goals[0]
	// No slot is worth two moves.
	perMove := 0.6 * 16 * fragments.(*problem.Fragments).Bind(p).Unit
	sum := &problem.Weighted{Terms: []problem.WeightedGoal{{Goal: fragments, Weight: 1}, {Goal: problem.Moves, Weight: perMove}}}
	ranked := defragment(t, p)
	p.Goals = []problem.Goal{sum}
	weighed := defragment(t, p)
	assert.Less(t, weighed.Goals[0].Value, sum.Value(p, p.Start()))
	assert.Less(t, weighed.Goals[0].Value, sum.Value(p, ranked.Placement))
}

func TestChainsPlaceNewVMs(t *testing.T) {
	p := scattered(t, 4, 30, 2)
	p.Current, p.CurrentCells = nil, nil
	result := defragment(t, p)
	assert.InDelta(t, result.Goals[0].Bound, result.Goals[0].Value, 1e-9)
}
