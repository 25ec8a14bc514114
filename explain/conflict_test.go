package explain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// fleet has so many hosts of one size, and a new VM of each demand.
func fleet(hosts int, size int64, demands ...int64) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{size}})
	}
	for vm, demand := range demands {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{demand}})
	}
	return p
}

// tangled has like hosts and like VMs, on which a wrong use of symmetry would show.
func tangled(seed uint64) *problem.Problem {
	random := rand.New(rand.NewPCG(seed, 1))
	p := fleet(3, 5, 2, 2, 2, 1+random.Int64N(3), 1+random.Int64N(3))
	for h := range p.Hosts {
		p.Hosts[h].Labels = map[string]string{"zone": fmt.Sprint(h % 2)}
	}
	for range 1 + random.IntN(5) {
		order, per := random.Perm(5), []string{"", "", "zone"}[random.IntN(3)]
		pair := []problem.VMID{problem.VMID(order[0]), problem.VMID(order[1])}
		p.Rules = append(p.Rules, []problem.Rule{
			problem.Apart{VMs: pair, Per: per}, problem.Together{VMs: pair, Per: per}, problem.Avoid{VMs: pair[:1], Others: pair[1:], Per: per},
			problem.Never{VMs: pair, On: problem.Selector{Hosts: []problem.HostID{problem.HostID(random.IntN(3))}}},
		}[random.IntN(4)])
	}
	return p
}

func possible(p *problem.Problem) bool {
	_, rank := solvertest.BruteForce(p)
	return rank.Complete()
}

func TestConflictsAreImpossibleAndMinimalByBruteForce(t *testing.T) {
	found, beyondProver := 0, 0
	for seed := range uint64(120) {
		for _, p := range []*problem.Problem{solvertest.RandomProblem(seed), solvertest.RandomProblem(solvertest.ArrivalSeeds + seed), tangled(seed)} {
			if len(p.VMs) > 5 {
				continue
			}
			c := FindConflict(t.Context(), p, p.Start(), DefaultWork)
			require.Equal(t, possible(p), c == nil, "seed %d", seed)
			if c == nil {
				continue
			}
			found++
			if m, _ := problem.Compile(p); exact.NewProver(m).Impossible() == "" {
				beyondProver++
			}
			x, vms, terms := indexRules(p), c.part.vms, c.part.terms
			require.True(t, c.Minimal, "seed %d", seed)
			require.False(t, possible(x.problemOf(c.part)), "seed %d", seed)
			for i := range terms {
				require.True(t, possible(x.problemOf(part{vms, slices.Concat(terms[:i], terms[i+1:])})), "seed %d", seed)
			}
			for i := 0; i < len(vms) && !c.AllVMs; i++ {
				require.True(t, possible(x.problemOf(part{slices.Concat(vms[:i], vms[i+1:]), terms})), "seed %d", seed)
			}
		}
	}
	assert.Greater(t, found, 30)
	assert.Greater(t, beyondProver, 5)
}

func TestAChainOfRulesIsFoundInALargeProblem(t *testing.T) {
	p := fleet(300, 16, slices.Repeat([]int64{1}, 2000)...)
	for h := range p.Hosts {
		p.Hosts[h].Labels = map[string]string{"zone": fmt.Sprint(h % 3)}
	}
	zone := problem.Selector{Labels: map[string]string{"zone": "1"}}
	p.Rules = []problem.Rule{
		problem.Only{Label: "licence", VMs: []problem.VMID{5, 10, 700}, On: zone},
		problem.Together{Label: "latency", VMs: []problem.VMID{10, 20}, Per: "zone"},
		problem.Apart{Label: "idle", VMs: []problem.VMID{10, 11, 12}},
		problem.Apart{Label: "replicas", VMs: []problem.VMID{20, 30}, Per: "zone"},
		problem.Only{Label: "data", VMs: []problem.VMID{30}, On: zone},
	}
	c, _ := findConflict(t.Context(), indexRules(p), []problem.VMID{30}, DefaultWork)
	require.NotNil(t, c)
	assert.Equal(t, []string{"v10", "v20", "v30"}, c.VMs)
	assert.Equal(t, []string{"only (licence)", "together (latency)", "apart (replicas)", "only (data)"}, c.Rules)
	assert.True(t, c.Minimal)
}

func TestAConflictThatWorkCutShortIsNotCalledMinimal(t *testing.T) {
	p := fleet(100, 4, slices.Repeat([]int64{1}, 500)...)
	c := FindConflict(t.Context(), p, p.Start(), 20_000)
	require.NotNil(t, c)
	assert.Greater(t, len(c.VMs), 400)
	assert.Contains(t, c.Text(true), "not known to be minimal")
}

func TestShortageOfAWholeFleetIsGivenByItsProof(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Hosts: []problem.Host{{Name: "a", Capacity: []int64{400}}}}
	for i := range 401 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{1}})
	}
	conflict := FindConflict(t.Context(), p, p.Start(), DefaultWork)
	require.Equal(t, "Impossible for the fleet as a whole, because the VMs need 401 cpu, and the hosts open to them can give 400.\n",
		conflict.Text(false))
	require.Contains(t, conflict.Text(true), "vm-400")
}
