package offer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/problem"
)

func offered(p *problem.Problem) map[string]int {
	counts := map[string]int{}
	for _, host := range p.Hosts {
		if host.Offer != "" {
			counts[host.Offer+host.Labels["zone"]]++
		}
	}
	return counts
}

func small(vms int) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for i := range vms {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm", i), Demand: []int64{1, 1}})
	}
	return p
}

// fewestHosts tries every partition of the VMs, of which the first few are kept apart.
func fewestHosts(p *problem.Problem, capacity []int64, apart int) int {
	best := slices.Repeat([]int{math.MaxInt32}, 1<<len(p.VMs))
	best[0] = 0
	fits := make([]bool, len(best))
	for set := 1; set < len(best); set++ {
		var cpu, memory int64
		for v, vm := range p.VMs {
			if set>>v&1 == 1 {
				cpu, memory = cpu+vm.Demand[0], memory+vm.Demand[1]
			}
		}
		kept := set & (1<<apart - 1)
		fits[set] = cpu <= capacity[0] && memory <= capacity[1] && kept&(kept-1) == 0
		for part := set; part > 0; part = (part - 1) & set {
			if fits[part] {
				best[set] = min(best[set], best[set^part]+1)
			}
		}
	}
	return best[len(best)-1]
}

func TestCopiesAreEnoughForTheOptimum(t *testing.T) {
	const spares = 2
	random, capacity := rand.New(rand.NewPCG(1, 2)), []int64{20, 20}
	for range 300 {
		p, apart, largest := small(9), random.IntN(8), 1+random.Int64N(20)
		for v := range p.VMs {
			p.VMs[v].Demand = []int64{1 + random.Int64N(largest), 1 + random.Int64N(largest)}
		}
		p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5, 6}[:apart]}}
		require.NoError(t, offer.Add(p, []offer.Type{{Name: "t", Capacity: capacity, Price: 1}}))
		require.NoError(t, p.Validate())
		require.GreaterOrEqual(t, len(p.Hosts)-spares, fewestHosts(p, capacity, apart))
	}
}

func TestBeatenTypesGoUnlessARuleOrLimitTellsThemApart(t *testing.T) {
	p := small(4)
	p.Rules = []problem.Rule{problem.Only{VMs: []problem.VMID{0}, On: problem.Selector{Labels: map[string]string{"disk": "ssd"}}}}
	require.NoError(t, offer.Add(p, []offer.Type{
		{Name: "scarce", Capacity: []int64{9, 9}, Price: 1, Max: new(1)},
		{Name: "good", Capacity: []int64{8, 8}, Price: 2},
		{Name: "twin", Capacity: []int64{8, 8}, Price: 2},
		{Name: "dear", Capacity: []int64{8, 4}, Price: 3, Labels: map[string]string{"colour": "red"}},
		{Name: "ssd", Capacity: []int64{8, 4}, Price: 3, Labels: map[string]string{"disk": "ssd"}},
		{Name: "tiny", Capacity: []int64{0, 4}, Price: 0.5},
	}))
	assert.Equal(t, map[string]int{"scarce": 1, "good": 3, "ssd": 4}, offered(p))
	assert.Equal(t, []problem.Goal{problem.Cost, problem.Moves}, p.Goals)
}

func TestTypesAreOfferedInEachZone(t *testing.T) {
	p := small(2)
	for i, zone := range []string{"a", "b"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("new-t-", i), Capacity: []int64{1, 1}, Labels: map[string]string{"zone": zone}})
	}
	require.NoError(t, offer.Add(p, []offer.Type{
		{Name: "t", Capacity: []int64{8, 8}, Price: 1, Max: new(3)},
		{Name: "u", Capacity: []int64{9, 9}, Price: 2, Labels: map[string]string{"zone": "b"}},
	}))
	assert.Equal(t, map[string]int{"ta": 2, "tb": 1, "ub": 3}, offered(p))
	assert.NoError(t, p.Validate(), "a name that is taken is passed over")
}
