package plan_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// replica is a VM of a service, with its host and size at the start and at the end.
type replica struct {
	service   int
	from, to  problem.HostID
	was, size int64
}

const nowhere = problem.NoHost

// servicesOf has one resource, of which a unit of rate takes 1. Each service needs what it serves at the start.
func servicesOf(capacities []int64, replicas ...replica) (*problem.Problem, problem.Placement) {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for h, capacity := range capacities {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{capacity}})
	}
	var services []problem.Service
	var hosts []problem.HostID
	sizes := map[problem.VMID][]int64{}
	for vm, r := range replicas {
		if r.service == len(services) {
			services = append(services, problem.Service{Label: fmt.Sprint("s", r.service), Min: []int64{1}, Max: []int64{20}, Per: []float64{1}})
		}
		s := &services[r.service]
		s.VMs, s.Rate = append(s.VMs, problem.VMID(vm)), s.Rate+float64(r.was)
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{max(r.was, 1)}})
		p.Current, hosts = append(p.Current, r.from), append(hosts, r.to)
		if r.to != nowhere {
			sizes[problem.VMID(vm)] = []int64{r.size}
		}
	}
	for _, s := range services {
		p.Rules = append(p.Rules, s)
	}
	end := p.Place(hosts)
	end.Size = sizes
	return p, end
}

// provenPlan plans, and requires that Reachable agrees and that the replay finds no fault.
func provenPlan(t *testing.T, p *problem.Problem, end problem.Placement) (*plan.Plan, error) {
	t.Helper()
	m, err := problem.Compile(p)
	require.NoError(t, err)
	steps, err := plan.Make(t.Context(), m, end, plan.Options{})
	_, unreachable := plan.Reachable(m, end)
	require.Equal(t, err == nil, unreachable == nil, "%v, but %v", err, unreachable)
	if err == nil {
		require.Empty(t, replay.Check(p, steps, end))
	}
	return steps, err
}

func TestServicesKeepTheirRate(t *testing.T) {
	// On two full hosts, each service shrinks where the other grows.
	crossed := []replica{{0, 0, 0, 8, 4}, {0, 1, 1, 4, 8}, {1, 0, 0, 4, 8}, {1, 1, 1, 8, 4}}
	for name, c := range map[string]struct {
		capacities []int64
		replicas   []replica
		want       []string
	}{
		"a stop waits for the growth": {[]int64{10, 10}, []replica{{0, 0, nowhere, 4, 0}, {0, 1, 1, 4, 8}}, []string{
			"resize v1 [8]", "stop v0 []",
		}},
		"resizes are split": {[]int64{14, 12}, crossed, []string{
			"resize v2 [6]", "resize v3 [6]", "resize v1 [6]", "resize v0 [6]", "resize v2 [8]", "resize v3 [4]", "resize v1 [8]", "resize v0 [4]",
		}},
		"a VM grows for a while": {[]int64{12, 12, 12}, append(crossed[:4:4], replica{0, 2, 2, 4, 4}), []string{
			"resize v4 [8]", "resize v0 [4]", "resize v2 [8]", "resize v3 [4]", "resize v1 [8]", "resize v4 [4]",
		}},
		"a spare VM runs for a while": {[]int64{12, 12, 12}, append(crossed[:4:4], replica{0, nowhere, nowhere, 0, 0}), []string{
			"start v4 [4]", "resize v0 [4]", "resize v2 [8]", "resize v3 [4]", "resize v1 [8]", "stop v4 []",
		}},
		"a VM moves before it shrinks": {[]int64{8, 8, 4}, []replica{{0, 0, 1, 8, 4}, {0, 2, 0, 4, 8}}, []string{
			"migrate v0 []", "migrate v1 []", "resize v1 [8]", "resize v0 [4]",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p, end := servicesOf(c.capacities, c.replicas...)
			steps, err := provenPlan(t, p, end)
			require.NoError(t, err)
			var got []string
			for _, step := range steps.Steps {
				if step.VM != plan.NoVM {
					got = append(got, fmt.Sprint(step.Action, " ", p.VMs[step.VM].Name, " ", step.Size))
				}
			}
			require.Equal(t, c.want, got)
			require.Equal(t, int(problem.Moves.Value(p, end)), steps.Moves())
		})
	}
	t.Run("a deadlock names the service", func(t *testing.T) {
		p, end := servicesOf([]int64{12, 12}, crossed...)
		_, err := provenPlan(t, p, end)
		require.ErrorAs(t, err, new(*plan.Stuck))
		require.ErrorContains(t, err, p.Rules[0].Name())
	})
}

// randomServices draws two placements of a few services and ordinary VMs, on hosts that barely hold both.
func randomServices(seed uint64) (*problem.Problem, problem.Placement) {
	dice := rand.New(rand.NewPCG(seed, 8))
	p, hosts := &problem.Problem{Resources: problem.Resources("cpu", "memory")}, 3+dice.IntN(5)
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{0, 0}})
	}
	var targets []problem.HostID
	sizes := map[problem.VMID][]int64{}
	draw := func() []int64 { return []int64{2 + dice.Int64N(11), 2 + dice.Int64N(11)} }
	add := func(from, to int, was []int64) problem.VMID {
		kind := dice.IntN(12)
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", len(p.VMs)), Demand: was, Replaceable: kind == 0, Evicted: kind == 1})
		p.Current, targets = append(p.Current, problem.HostID(from)), append(targets, problem.HostID(to))
		return problem.VMID(len(p.VMs) - 1)
	}
	for i := range 1 + dice.IntN(4) {
		s := problem.Service{Label: fmt.Sprint("s", i), Min: []int64{2, 2}, Max: []int64{12, 12}, Per: []float64{1, dice.Float64()}}
		if dice.IntN(4) == 0 {
			s.Per, s.Table = nil, []problem.SizedRate{{Size: s.Min, Rate: 1}, {Size: draw(), Rate: 3}, {Size: draw(), Rate: 4}}
		}
		from, to := dice.Perm(hosts), dice.Perm(hosts)
		if dice.IntN(2) == 0 {
			copy(to, from)
		}
		var before, after float64
		for k := range 2 + dice.IntN(hosts-1) {
			was, size := draw(), draw()
			if k > 0 && dice.IntN(3) == 0 {
				from[k], was = int(nowhere), s.Min
			} else {
				before += s.RateOf(was)
			}
			if k > 0 && dice.IntN(3) == 0 {
				to[k] = int(nowhere)
			} else {
				sizes[problem.VMID(len(p.VMs))], after = size, after+s.RateOf(size)
			}
			s.VMs = append(s.VMs, add(from[k], to[k], was))
		}
		s.Rate = min(before, after)
		if seed%7 == 0 {
			s.Rate = after
		}
		p.Rules = append(p.Rules, s)
	}
	for range dice.IntN(3) {
		vm := add(dice.IntN(hosts), dice.IntN(hosts), draw())
		other := problem.VMID(dice.IntN(int(vm)))
		switch pair := []problem.VMID{other, vm}; {
		case seed%3 == 0 && p.Current[other] != nowhere && targets[other] != nowhere:
			p.Current[vm], targets[vm] = p.Current[other], targets[other]
			p.Rules = append(p.Rules, problem.Together{VMs: pair})
		case seed%3 == 1:
			p.Rules = append(p.Rules, problem.Budget{VMs: pair, Max: 1})
		case targets[other] != targets[vm]:
			p.Rules = append(p.Rules, problem.Apart{VMs: pair})
		}
	}
	end := p.Place(targets)
	end.Size = sizes
	first, last := p.Loads(p.Start()), p.Loads(end)
	for h := range p.Hosts {
		for r := range p.Resources {
			p.Hosts[h].Capacity[r] = max(first[h][r], last[h][r]) + 1 + dice.Int64N(1+int64(seed%8))
		}
	}
	return p, end
}

func TestPlansForRandomServicesAreSafe(t *testing.T) {
	const seeds = 600
	reached := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p, end := randomServices(seed)
			if _, err := provenPlan(t, p, end); err != nil {
				require.ErrorAs(t, err, new(*plan.Stuck))
				return
			}
			reached++
		})
	}
	require.Greater(t, reached, seeds*3/4)
}
