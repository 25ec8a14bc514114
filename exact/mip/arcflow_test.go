package mip

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestArcFlowConforms(t *testing.T) {
	solvertest.Run(t, ArcFlow{Path: installedHiGHS(t)})
}

// coldFlow starts with no VM placed, so that the model does all the work.
type coldFlow struct{ ArcFlow }

func (c coldFlow) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	model, err := newFlowModel(ctx, m)
	if err != nil {
		return solvers.Answer{}, err
	}
	run := &flowRun{path: c.Path, options: o, model: model, best: problem.NewState(m)}
	return run.improve(ctx, exact.NewProver(m).Certify(run.best, false))
}

func TestArcFlowAgreesWithBruteForce(t *testing.T) {
	flow, complete := ArcFlow{Path: installedHiGHS(t)}, 0
	for seed := range uint64(120) {
		p := solvertest.RandomProblem(solvertest.PackingSeeds + seed)
		_, best := solvertest.BruteForce(p)
		for _, solver := range []solvers.Solver{flow, coldFlow{flow}} {
			r, err := solvers.Solve(t.Context(), solver, p, solvers.Options{Threads: 1, Seed: seed})
			require.NoError(t, err, "seed %d", seed)
			if !best.Complete() {
				assert.Equal(t, solvers.Infeasible, r.Status, "seed %d", seed)
				continue
			}
			complete++
			assert.Equal(t, solvers.Optimal, r.Status, "seed %d: %v", seed, r.Goals)
			assert.Zero(t, solvertest.RankOf(p, r.Placement).Compare(best), "seed %d: %v, not %v", seed, r.Goals, best)
		}
	}
	assert.Greater(t, complete, 100)
}

// flowFleet has VMs of random shapes in three resources, and three types of host.
func flowFleet(seed uint64, vms, shapes int, smallest, largest int64) *problem.Problem {
	random, p := rand.New(rand.NewPCG(seed, 1)), &problem.Problem{Resources: problem.Resources("cpu", "memory", "disk")}
	size := func() int64 { return smallest + random.Int64N(largest-smallest+1) }
	for i := range vms {
		vm := problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size(), size(), size()}}
		if i >= shapes {
			vm.Demand = p.VMs[random.IntN(shapes)].Demand
		}
		room := 800 + 200*int64(i%3)
		p.VMs = append(p.VMs, vm)
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{room, 1000, room}, Cost: float64(room)})
	}
	return p
}

func TestEveryPlacementIsAFlow(t *testing.T) {
	for seed := range uint64(20) {
		m, err := problem.Compile(flowFleet(seed, 60, 8, 50, 500))
		require.NoError(t, err)
		f, err := newFlowModel(t.Context(), m)
		require.NoError(t, err)
		s, random := problem.NewState(m), rand.New(rand.NewPCG(seed, 2))
		for range 300 {
			if u, h := problem.Unit(random.IntN(60)), problem.HostID(random.IntN(15)); s.Accepts(u, h) {
				s.Move(u, h)
			}
		}
		values := f.flowOf(s)
		for _, row := range f.rows {
			require.GreaterOrEqual(t, (&program{objective: row.terms}).objectiveAt(values), row.lower, "seed %d", seed)
		}
		back, err := f.stateOf(values)
		require.NoError(t, err)
		assert.Equal(t, s.Unplaced(), back.Unplaced())
		assert.LessOrEqual(t, back.Score(0), s.Score(0))

		clear(values)
		_, err = f.stateOf(values)
		assert.ErrorContains(t, err, "do not hold all the VMs")
	}
}

func TestArcFlowRefusesWhatItCannotModel(t *testing.T) {
	pair := []problem.VMID{0, 1}
	for want, change := range map[string]func(*problem.Problem){
		`running VMs, such as "vm-1"`: func(p *problem.Problem) { p.Current = []problem.HostID{problem.NoHost, 0} },
		`the pin on "vm-0"`:           func(p *problem.Problem) { p.Current, p.VMs[0].Pinned = []problem.HostID{0, 0}, true },
		`the goal "balance"`:          func(p *problem.Problem) { p.Goals = []problem.Goal{problem.Hosts, problem.Balance} },
		`the rule "avoid"`:            func(p *problem.Problem) { p.Rules = []problem.Rule{problem.Avoid{VMs: pair[:1], Others: pair[1:]}} },
		`the rule "apart" per "zone"`: func(p *problem.Problem) {
			p.Hosts[0].Labels, p.Rules = map[string]string{"zone": "a"}, []problem.Rule{problem.Apart{VMs: pair, Per: "zone"}}
		},
	} {
		p := flowFleet(1, 2, 2, 1, 10)
		change(p)
		_, err := solvers.Solve(t.Context(), ArcFlow{}, p, solvers.Options{})
		require.ErrorIs(t, err, solvers.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestArcFlowRefusesAGraphThatIsTooLarge(t *testing.T) {
	m, err := problem.Compile(flowFleet(1, 300, 300, 10, 200))
	require.NoError(t, err)
	_, err = newFlowModel(t.Context(), m)
	assert.ErrorContains(t, err, "its 300 shapes of VM can fill a host in too many ways")
}

func TestFlowBoundsAreRoundedSafely(t *testing.T) {
	objective := newFlowObjective(0, []int64{200, 300}, 50, nil)
	for bound, want := range map[float64]int64{-1e300: 50, 6.9999999: 750, 7.000001: 750, 7.01: 850} {
		assert.Equal(t, want, objective.roundBound(bound), bound)
	}
}
