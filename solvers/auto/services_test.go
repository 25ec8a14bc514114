package auto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// addService gives a problem a service with so many VMs, some of which may run.
func addService(p *problem.Problem, random *rand.Rand, vms int, table bool) {
	sized := func(low, high int64) (size []int64) {
		for range p.Resources {
			size = append(size, low+random.Int64N(high-low+1))
		}
		return size
	}
	s := problem.Service{Label: fmt.Sprint("service-", len(p.Rules)), Rate: float64(2 + random.IntN(6)), Min: sized(0, 1), Max: sized(4, 6)}
	for _, per := range sized(1, 4) {
		s.Per = append(s.Per, float64(per)/3)
	}
	if table {
		s.Per, s.Table = nil, []problem.SizedRate{{Size: sized(1, 2), Rate: 2}, {Size: sized(2, 4), Rate: 5}}
	}
	for i := range vms {
		vm, home := problem.VM{Name: fmt.Sprint(s.Label, "-", i), Demand: s.Min}, problem.NoHost
		if p.Current != nil && random.IntN(2) == 0 {
			vm.Demand, vm.Pinned, home = sized(1, 4), random.IntN(8) == 0, problem.HostID(random.IntN(len(p.Hosts)))
		}
		s.VMs, p.VMs = append(s.VMs, problem.VMID(len(p.VMs))), append(p.VMs, vm)
		if p.Current != nil {
			p.Current = append(p.Current, home)
		}
	}
	p.Rules = append(p.Rules, s)
}

// Solve withholds an answer that breaks anything new, beats its own bound, or has an unsafe plan.
func TestServicesMixWithAnyProblem(t *testing.T) {
	complete := 0
	for seed := range uint64(400) {
		p, random := solvertest.RandomProblem(seed), rand.New(rand.NewPCG(seed, 1))
		addService(p, random, 3, seed%3 == 0)
		vms := p.Services()[0].VMs
		p.Rules = append(p.Rules, []problem.Rule{
			problem.Avoid{VMs: []problem.VMID{0}, Others: vms}, problem.Apart{VMs: vms, Per: "zone", Max: 2},
		}[seed%2])
		r, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{Threads: 1})
		require.NoError(t, err, "seed %d", seed)
		if r.Status.Complete() {
			complete++
		}
	}
	assert.Greater(t, complete, 100)
}

// fewestHosts tries every host and every row of its table for each VM of a service.
func fewestHosts(p *problem.Problem, pl problem.Placement, vm int) float64 {
	if vm == len(p.VMs) {
		whole := p.Place(pl.Host)
		whole.Size = pl.Size
		if verdict, _ := problem.Check(p, whole); verdict.Complete() {
			return problem.Hosts.Value(p, whole)
		}
		return math.Inf(1)
	}
	pl.Host[vm] = problem.NoHost
	fewest := fewestHosts(p, pl, vm+1)
	for h := range problem.HostID(len(p.Hosts)) {
		for _, row := range p.Services()[vm/2].Table {
			pl.Host[vm], pl.Size[problem.VMID(vm)] = h, row.Size
			fewest = min(fewest, fewestHosts(p, pl, vm+1))
		}
	}
	return fewest
}

func TestServicesAgainstBruteForce(t *testing.T) {
	const cases = 60
	matched := 0
	for seed := range uint64(cases) {
		p, random := &problem.Problem{Resources: problem.Resources("cpu", "memory")}, rand.New(rand.NewPCG(seed, 2))
		for h := range 3 {
			p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{4 + random.Int64N(4), 4 + random.Int64N(4)}})
		}
		addService(p, random, 2, true)
		addService(p, random, 2, true)
		best := fewestHosts(p, problem.Placement{Host: make([]problem.HostID, 4), Size: map[problem.VMID][]int64{}}, 0)
		r, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{Threads: 1})
		require.NoError(t, err, "seed %d", seed)
		if r.Status.Complete() {
			assert.LessOrEqual(t, r.Goals[0].Bound, best, "seed %d", seed)
		}
		assert.False(t, r.Status == solvers.Infeasible && !math.IsInf(best, 1), "seed %d", seed)
		if r.Status.Complete() && r.Goals[0].Value == best || !r.Status.Complete() && math.IsInf(best, 1) {
			matched++
		}
	}
	assert.Greater(t, matched, cases*8/10)
}

func webService() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Current: []problem.HostID{0, 1, 2}}
	for _, name := range []string{"a", "b", "c"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{8}})
		p.VMs = append(p.VMs, problem.VM{Name: "web-" + name, Demand: []int64{4}})
	}
	p.Rules = []problem.Rule{problem.Service{
		Label: "web", VMs: []problem.VMID{0, 1, 2}, Rate: 120, Min: []int64{1}, Max: []int64{6}, Per: []float64{0.1},
	}}
	return p
}

func TestAServiceGrowsOnFewerHosts(t *testing.T) {
	r, err := solvers.Solve(t.Context(), auto.Solver{}, webService(), solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, solvers.Optimal, r.Status)
	assert.Len(t, r.Placement.Stopped, 1)
	for vm := range r.Placement.Size {
		assert.Equal(t, []int64{6}, r.Placement.Size[vm])
	}
	assert.Len(t, slices.DeleteFunc(r.Placement.On, func(on bool) bool { return !on }), 2)
}

func TestOtherSolversRefuseServicesByName(t *testing.T) {
	_, err := solvers.Solve(t.Context(), heuristics.FFD, webService(), solvers.Options{})
	require.ErrorIs(t, err, solvers.ErrInvalid)
	assert.ErrorContains(t, err, "service (web)")
}
