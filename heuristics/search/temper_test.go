package search_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// plantedOveruse has a placement with no overuse, a random shuffle away from the current one. Each host
// has just the capacity for both, and each service has a VM on most hosts in both.
func plantedOveruse(seed uint64, transient bool) *problem.Problem {
	const hosts, services, replicas, width = 8, 6, 7, 3
	dice := rand.New(rand.NewPCG(seed, 0))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory", "disk")}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: make([]int64, width), SoftCapacity: make([]int64, width)})
	}
	var planted []problem.HostID
	for range services {
		now, then, apart := dice.Perm(hosts), dice.Perm(hosts), problem.Apart{}
		for i := range replicas {
			apart.VMs = append(apart.VMs, problem.VMID(len(p.VMs)))
			demand := []int64{1 + dice.Int64N(20), 1 + dice.Int64N(2000), 1 + dice.Int64N(20)}
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", len(p.VMs)), Demand: demand})
			p.Current, planted = append(p.Current, problem.HostID(now[i])), append(planted, problem.HostID(then[i]))
		}
		p.Rules = append(p.Rules, apart)
	}
	before, after := p.Loads(p.Start()), p.Loads(p.Place(planted))
	sum := &problem.Weighted{}
	for r := range width {
		sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: problem.Overuse{Resource: r}, Weight: []float64{100, 1, 100}[r]})
		for h := range p.Hosts {
			soft := after[h][r] * 11 / 10
			p.Hosts[h].SoftCapacity[r], p.Hosts[h].Capacity[r] = soft, max(before[h][r], soft)
			if transient && r == 2 {
				p.Hosts[h].Capacity[r] = before[h][r] + soft
			}
		}
	}
	if transient {
		p.Rules = append(p.Rules, problem.Transient{Resource: 2})
	}
	p.Goals, p.NoPlan = []problem.Goal{sum}, "only the end counts"
	return p
}

func TestTemperingFindsAPlantedPlacementInAFullFleet(t *testing.T) {
	for seed := range uint64(6) {
		p := plantedOveruse(seed, seed%2 == 0)
		require.Positive(t, p.Goals[0].Value(p, p.Start()))
		r, err := solvers.Solve(t.Context(), search.Solver{}, p, solvers.Options{Threads: 1})
		require.NoError(t, err)
		assert.Equal(t, solvers.Optimal, r.Status, "seed %d leaves %v", seed, r.Goals)
	}
}
