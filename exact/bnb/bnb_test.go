package bnb_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/bnb"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// splitsUnit reports whether a placement parts VMs that solvers move as one.
func splitsUnit(m *problem.Model, pl problem.Placement) bool {
	for vm, h := range pl.Host {
		if h != pl.Host[m.Members(m.UnitOf(problem.VMID(vm)))[0]] {
			return true
		}
	}
	return false
}

func reachable(t *testing.T, m *problem.Model, pl problem.Placement) bool {
	if !m.Problem.Plannable() {
		return true
	}
	steps, err := plan.Make(t.Context(), m, pl, plan.Options{})
	return err == nil && len(replay.Check(m.Problem, steps, pl)) == 0
}

func assertAgrees(t *testing.T, p *problem.Problem, seed uint64) {
	r, err := solvers.Solve(t.Context(), bnb.Solver{}, p, solvers.Options{})
	require.NoError(t, err, "seed %d", seed)
	m, err := problem.Compile(p)
	require.NoError(t, err)
	best, want := solvertest.BruteForce(p)
	assert.Equal(t, !want.Complete(), r.Status == solvers.Infeasible, "seed %d", seed)
	if want.Complete() && r.Status.Complete() {
		assert.InDelta(t, want.Goals[0], r.Goals[0].Bound, 1e-6, "seed %d", seed)
	}
	if !reachable(t, m, best) || splitsUnit(m, best) {
		return
	}
	got := solvertest.RankOf(p, r.Placement)
	assert.Zero(t, got.Compare(want), "seed %d: got %v, want %v", seed, got, want)
	assert.Equal(t, want.Complete(), r.Status == solvers.Optimal, "seed %d", seed)
}

func TestAgreesWithBruteForce(t *testing.T) {
	for i := range uint64(600) {
		seed := i/2 + i%2*solvertest.ArrivalSeeds
		assertAgrees(t, solvertest.RandomProblem(seed), seed)
	}
}

// fewestHosts packs by dynamic programming over the subsets of the VMs.
func fewestHosts(p *problem.Problem, apart int) int {
	fits, fewest := make([]bool, 1<<len(p.VMs)), make([]int, 1<<len(p.VMs))
	for set := 1; set < len(fits); set++ {
		fits[set] = set&apart&(set&apart-1) == 0
		for r, free := range p.Hosts[0].Capacity {
			for vm := range p.VMs {
				free -= int64(set>>vm&1) * p.VMs[vm].Demand[r]
			}
			fits[set] = fits[set] && free >= 0
		}
		fewest[set] = len(p.VMs)
		for part := set; part > 0; part = (part - 1) & set {
			if fits[part] {
				fewest[set] = min(fewest[set], 1+fewest[set&^part])
			}
		}
	}
	return fewest[len(fewest)-1]
}

func TestPacksAsTightlyAsDynamicProgramming(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
		for i := range 12 {
			p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{13, 13}})
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{2 + random.Int64N(5), 2 + random.Int64N(5)}})
		}
		apart := 0
		if seed%2 == 0 {
			p.Rules, apart = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3}}}, 0b1111
		}
		r, err := solvers.Solve(t.Context(), bnb.Solver{}, p, solvers.Options{})
		require.NoError(t, err)
		assert.Equal(t, solvers.Optimal, r.Status, "seed %d", seed)
		assert.EqualValues(t, fewestHosts(p, apart), r.Goals[0].Value, "seed %d", seed)
	}
}

func ExampleSolver() {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i, size := range []int64{4, 4, 3, 3, 3, 3} {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size}})
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{10}})
	}
	r, err := solvers.Solve(context.Background(), bnb.Solver{}, p, solvers.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Goals[0].Value, "hosts,", r.Status)
	// Output: 2 hosts, optimal
}
