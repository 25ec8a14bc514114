package problem_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

// zoned has a host in each of the zones, where "" means none, and a VM for each of the homes.
func zoned(zones []string, homes ...problem.HostID) (p *problem.Problem, all vmList) {
	p = &problem.Problem{Resources: problem.Resources("cpu"), Current: homes}
	for h, zone := range zones {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{100}})
		if zone != "" {
			p.Hosts[h].Labels = map[string]string{"zone": zone}
		}
	}
	for vm := range problem.VMID(len(homes)) {
		p.VMs, all = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{1}}), append(all, vm)
	}
	return p, all
}

// admitted lists the hosts that the last VM may arrive on. The gates, if any, must agree with Check.
func admitted(t *testing.T, p *problem.Problem, rules ...problem.Rule) (hosts hostList) {
	t.Helper()
	p.Rules = rules
	m, err := problem.Compile(p)
	require.NoError(t, err)
	last := problem.VMID(len(p.VMs) - 1)
	for h := range problem.HostID(len(p.Hosts)) {
		if h == p.Home(last) {
			continue
		}
		passes := true
		for r, rule := range rules {
			fine := len(rule.Check(p, p.Place(append(slices.Clone(p.Current[:last]), h)))) == 0
			passes = passes && fine
			for gated := range m.Gates {
				if gated.Rule != r || !slices.Contains(gated.VMs, last) {
					continue
				}
				gate := gated.Start()
				for _, vm := range gated.VMs {
					gate.Apply(vm, nowhere, p.Home(vm))
				}
				require.Equal(t, fine, gate.Admits(last, p.Home(last), h), "%+v from %v to %d", rule, p.Current, h)
			}
		}
		if passes {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// The cases follow Kubernetes' documentation of TopologySpreadConstraint.
func TestSkewFollowsKubernetesExamples(t *testing.T) {
	twoZones, threeZones := []string{"A", "A", "B", "B"}, []string{"1", "2", "3"}
	byZone := func(all vmList, most int) problem.Skew { return problem.Skew{VMs: all, Per: "zone", Max: most} }

	p, all := zoned(twoZones, 0, 1, 2, nowhere)
	assert.Equal(t, hostList{2, 3}, admitted(t, p, byZone(all, 1)), "one constraint")
	assert.Equal(t, hostList{3}, admitted(t, p, byZone(all, 1), problem.Skew{VMs: all}), "by zone and by node")

	p, all = zoned(twoZones[:3], 0, 0, 1, 2, 2, nowhere)
	assert.Empty(t, admitted(t, p, byZone(all, 1), problem.Skew{VMs: all}), "conflicting constraints")

	p, all = zoned(append(twoZones, "C"), 0, 1, 2, nowhere)
	assert.Equal(t, hostList{4}, admitted(t, p, byZone(all, 1)), "an empty zone counts")
	narrowed := byZone(all, 1)
	narrowed.Among = &problem.Selector{Hosts: hostList{0, 1, 2, 3}}
	assert.Equal(t, hostList{2, 3}, admitted(t, p, narrowed), "unless node affinity rules it out")

	p, all = zoned(threeZones, 0, 0, 1, 1, 2, nowhere)
	assert.Equal(t, hostList{2}, admitted(t, p, byZone(all, 1)), "2/2/1")
	assert.Equal(t, hostList{0, 1, 2}, admitted(t, p, byZone(all, 2)), "2/2/1 with a skew of 2")

	p, all = zoned(threeZones, 0, 0, 1, 1, 2, 2, nowhere)
	assert.Empty(t, admitted(t, p, problem.Skew{VMs: all, Per: "zone", Max: 2, MinDomains: 5}), "too few domains")
}

// randomArrivalRules yields small fleets with one rule each, which is made of two random lists.
func randomArrivalRules(rule func(dice *rand.Rand, some, others vmList, per string) problem.Rule, check func(*rand.Rand, *problem.Problem)) {
	for seed := range uint64(1500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		zones, homes := []string{"A"}, make(hostList, 1+dice.IntN(6))
		for range 1 + dice.IntN(4) {
			zones = append(zones, []string{"A", "B", "C", ""}[dice.IntN(4)])
		}
		for vm := range homes {
			homes[vm] = problem.HostID(dice.IntN(len(zones)+1) - 1)
		}
		p, all := zoned(zones, homes...)
		subset := func() vmList {
			return slices.DeleteFunc(slices.Clone(all), func(problem.VMID) bool { return dice.IntN(4) == 0 })
		}
		p.Rules = []problem.Rule{rule(dice, subset(), subset(), []string{"", "zone"}[dice.IntN(2)])}
		check(dice, p)
	}
}

// agreesWithCheck compares a rule's gate and tracker with its Check, the latter along a random walk.
func agreesWithCheck(t *testing.T) func(*rand.Rand, *problem.Problem) {
	return func(dice *rand.Rand, p *problem.Problem) {
		admitted(t, p, p.Rules...)
		m, err := problem.Compile(p)
		require.NoError(t, err)
		for tracked := range m.Trackers {
			followed, start := tracked.VMs, tracked.Start
			tracker, at, value := start(), slices.Repeat(hostList{nowhere}, len(p.VMs)), int64(0)
			for range 4 * len(followed) {
				vm, to := followed[dice.IntN(len(followed))], problem.HostID(dice.IntN(len(p.Hosts)+1)-1)
				// Restrictions, not the tracker, keep VMs from the other hosts.
				if to == at[vm] || to != nowhere && !m.Allowed(m.UnitOf(vm), to) {
					continue
				}
				value += tracker.Delta(vm, at[vm], to)
				tracker.Apply(vm, at[vm], to)
				at[vm] = to
				require.Equal(t, len(p.Rules[0].Check(p, p.Place(at))) > 0, value > 0, "%+v from %v to %v", p.Rules[0], p.Current, at)
			}
		}
	}
}

func TestSkewsGateAndTrackerAgreeWithItsCheck(t *testing.T) {
	randomArrivalRules(func(dice *rand.Rand, some, others vmList, per string) problem.Rule {
		skew := problem.Skew{VMs: some, Per: per, Max: dice.IntN(3), MinDomains: dice.IntN(4)}
		if dice.IntN(2) == 0 {
			skew.Counted = others
		}
		if dice.IntN(3) == 0 {
			skew.Among = &problem.Selector{Hosts: hostList{1}, Labels: map[string]string{"zone": "A"}}
		}
		return skew
	}, agreesWithCheck(t))
}

func TestSkewSparesVMsThatStay(t *testing.T) {
	p, all := zoned([]string{"A", "A", "B"}, 0, 0, 0)
	p.Rules = []problem.Rule{problem.Skew{VMs: all, Per: "zone"}}
	assertBreaches(t, p, hostList{0, 0, 0})
	assertBreaches(t, p, hostList{0, 0, 1}, "skew|v2|v2|1")
	assertBreaches(t, p, hostList{0, 2, 1})
}
