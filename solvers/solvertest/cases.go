package solvertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

type (
	vms   = []problem.VMID
	hosts = []problem.HostID
)

const none = problem.NoHost

// roomy has six new VMs that would all fit on any of its six hosts, which are in three zones.
func roomy() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for i := range 6 {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", i), Capacity: []int64{16, 64}, Labels: map[string]string{"zone": string(rune('a' + i/2))},
			Cost: float64(6 - i), Power: problem.Power{Idle: float64(100 + 10*(i%3)), Peak: 300},
		})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{int64(1 + i%3), int64(4 + i)}})
	}
	return p
}

// crowded has enough VMs of uneven sizes to give a search some work.
func crowded(running bool) *problem.Problem {
	random := rand.New(rand.NewPCG(1, 2))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory", "disk")}
	for i := range 30 {
		size := func() int64 { return 15 + random.Int64N(36) }
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{100, 100, 100}, Cost: 1})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size(), size(), size()}})
		if running {
			p.Current = append(p.Current, problem.HostID(i/2))
		}
	}
	p.Rules = []problem.Rule{problem.Apart{VMs: vms{0, 2, 4, 6}}, problem.Together{VMs: vms{8, 9}}}
	return p
}

func withRules(rules ...problem.Rule) func(*problem.Problem) {
	return func(p *problem.Problem) { p.Rules = slices.Clone(rules) }
}

func inZone(zone string) problem.Selector {
	return problem.Selector{Labels: map[string]string{"zone": zone}}
}

// leavesOut expects exactly these VMs to be set aside, each with a reason, and nothing broken.
func leavesOut(want ...problem.VMID) func(*testing.T, *problem.Problem, *solvers.Result) {
	return func(t *testing.T, _ *problem.Problem, r *solvers.Result) {
		var got vms
		for _, unplaced := range r.Unplaced {
			got = append(got, unplaced.VM)
			if unplaced.Reason == "" {
				t.Errorf("VM %d is left out with no reason", unplaced.VM)
			}
		}
		if !slices.Equal(got, want) || len(r.Violations) > 0 || r.Status.Complete() {
			t.Errorf("want only VMs %v left out; got status %s, unplaced %v, violations %v", want, r.Status, r.Unplaced, r.Violations)
		}
	}
}

// staysInBreach expects every VM to be placed, and a breach that cannot be mended to be listed.
func staysInBreach(rule string) func(*testing.T, *problem.Problem, *solvers.Result) {
	return func(t *testing.T, _ *problem.Problem, r *solvers.Result) {
		listed := slices.ContainsFunc(r.Violations, func(v problem.Violation) bool { return v.Rule == rule })
		if !listed || len(r.Unplaced) > 0 || r.Status.Complete() {
			t.Errorf("want only a breach of %s; got status %s, unplaced %v, violations %v", rule, r.Status, r.Unplaced, r.Violations)
		}
	}
}

var fleetCases = []scenario{
	{name: "plain", change: func(*problem.Problem) {}},
	{name: "nothing at all", change: func(p *problem.Problem) { p.Hosts, p.VMs = nil, nil }},
	{name: "no VMs", change: func(p *problem.Problem) { p.VMs = nil }},
	{name: "no hosts", change: func(p *problem.Problem) { p.Hosts = nil }, expect: leavesOut(0, 1, 2, 3, 4, 5)},
	{name: "a VM of no size", change: func(p *problem.Problem) { p.VMs[2].Demand = []int64{0, 0} }},
	{name: "a host of no size", change: func(p *problem.Problem) { p.Hosts[0].Capacity = []int64{0, 0} }},
	{name: "a VM that fills a host", change: func(p *problem.Problem) { p.VMs[2].Demand = []int64{16, 64} }},
	{name: "a VM that fits nowhere", change: func(p *problem.Problem) { p.VMs[2].Demand[1] = 65 }, expect: leavesOut(2)},
	{name: "huge quantities", change: func(p *problem.Problem) {
		for i := range p.Hosts {
			p.Hosts[i].Capacity[1] <<= 52
			p.VMs[i].Demand[1] <<= 54
		}
	}},
	{name: "overhead", change: func(p *problem.Problem) {
		for h := range p.Hosts {
			p.Hosts[h].Overhead = []int64{12, 8}
		}
	}},
	{name: "a VM that overhead shuts out", expect: leavesOut(0), change: func(p *problem.Problem) {
		p.VMs[0].Demand[0] = 16
		for h := range p.Hosts {
			p.Hosts[h].Overhead = []int64{1, 0}
		}
	}},
	{name: "a host that is kept on", change: func(p *problem.Problem) { p.Hosts[4].KeepOn = true }},
	{name: "closed hosts", change: func(p *problem.Problem) { p.Hosts[0].State, p.Hosts[1].State = problem.Cordoned, problem.Drain }},
}

var ruleCases = []scenario{
	{name: "together", change: withRules(problem.Together{VMs: vms{0, 3}}, problem.Together{VMs: vms{3, 5}})},
	{name: "together in a zone", change: withRules(problem.Together{VMs: vms{0, 1}, Per: "zone"}, problem.Apart{VMs: vms{0, 1}})},
	{name: "apart", change: withRules(problem.Apart{VMs: vms{0, 1, 2, 3}})},
	{name: "apart with a max", change: withRules(problem.Apart{VMs: vms{0, 1, 2, 3, 4}, Max: 2})},
	{name: "apart in zones", change: withRules(problem.Apart{VMs: vms{0, 1, 2}, Per: "zone"})},
	{name: "avoid", change: withRules(problem.Avoid{VMs: vms{0}, Others: vms{1, 2}})},
	{name: "avoid with a max", change: withRules(problem.Avoid{VMs: vms{0}, Others: vms{1, 2, 3}, Max: 1})},
	{name: "avoid in zones", change: withRules(problem.Avoid{VMs: vms{0}, Others: vms{1, 2}, Per: "zone"})},
	{name: "only", change: withRules(problem.Only{VMs: vms{0, 1}, On: inZone("c")})},
	{name: "never", change: withRules(problem.Never{VMs: vms{0, 1}, On: problem.Selector{Hosts: hosts{0, 1, 2, 5}}})},
	{name: "a VM that its rules shut out", expect: leavesOut(1), change: withRules(
		problem.Only{VMs: vms{1}, On: inZone("a")}, problem.Never{VMs: vms{1}, On: inZone("a")})},
	{
		name: "more VMs apart than zones", change: withRules(problem.Apart{VMs: vms{0, 1, 2, 3}, Per: "zone"}),
		expect: func(t *testing.T, _ *problem.Problem, r *solvers.Result) {
			if len(r.Unplaced) != 1 {
				t.Errorf("want one VM left out, got %v", r.Unplaced)
			}
		},
	},
}

// running starts the VMs on the given hosts, and then makes a change.
func running(current hosts, change func(*problem.Problem)) func(*problem.Problem) {
	return func(p *problem.Problem) {
		p.Current = slices.Clone(current)
		change(p)
	}
}

var (
	spread  = hosts{0, 1, 2, 3, 4, 5}
	bunched = hosts{0, 0, 0, 1, none, none}
)

func overload(p *problem.Problem) { p.Hosts[0].Capacity[0] = 4 }

var runningCases = []scenario{
	{name: "pins", change: running(spread, func(p *problem.Problem) { p.VMs[3].Pinned, p.VMs[5].Pinned = true, true })},
	{name: "together with a pinned VM", change: running(bunched, func(p *problem.Problem) {
		p.VMs[3].Pinned = true
		p.Rules = []problem.Rule{problem.Together{VMs: vms{3, 4}}}
	})},
	{name: "a cordoned host", change: running(bunched, func(p *problem.Problem) { p.Hosts[0].State = problem.Cordoned })},
	{name: "a host to drain", change: running(bunched, func(p *problem.Problem) { p.Hosts[0].State = problem.Drain })},
	{name: "a pin on a host to drain", expect: staysInBreach(problem.RuleDrain), change: running(bunched, func(p *problem.Problem) {
		p.Hosts[0].State, p.VMs[0].Pinned = problem.Drain, true
	})},
	{name: "an overloaded start", change: running(bunched, overload)},
	{name: "a running VM that fits nowhere", expect: staysInBreach(problem.RuleCapacity),
		change: running(bunched, func(p *problem.Problem) { p.VMs[3].Demand[0] = 17 })},
	{name: "a start that breaks apart", change: running(bunched, withRules(problem.Apart{VMs: vms{0, 1, 2}}))},
	{name: "a start that breaks together", change: running(bunched, withRules(problem.Together{VMs: vms{0, 3}}))},
	{name: "a start that breaks only", change: running(bunched, withRules(problem.Only{VMs: vms{0}, On: inZone("b")}))},
	{name: "few moves", change: running(spread, func(p *problem.Problem) { p.MaxMoves = new(2) })},
	{name: "no moves", change: running(bunched, func(p *problem.Problem) { p.MaxMoves = new(0) })},
	{name: "no moves to mend an overload", expect: staysInBreach(problem.RuleCapacity), change: running(bunched, func(p *problem.Problem) {
		overload(p)
		p.MaxMoves = new(0)
	})},
}

// goalCases put each goal first and last, on new and on running VMs.
func goalCases() []scenario {
	var cases []scenario
	for i, goal := range problem.BuiltinGoals() {
		all := problem.BuiltinGoals()
		alone := func(p *problem.Problem) {
			p.Goals, p.Topology = []problem.Goal{goal}, []string{"zone"}
			p.Traffic = []problem.Flow{{A: 0, B: 1, Rate: 10}, {A: 1, B: 2, Rate: 2.5}, {A: 3, B: 5, Rate: 7}}
			p.Rules = []problem.Rule{problem.Apart{VMs: vms{0, 1}}}
		}
		first := func(p *problem.Problem) {
			alone(p)
			p.Goals = slices.Concat(all[i:], all[:i])
		}
		cases = append(cases,
			scenario{name: "goal " + goal.Name(), change: alone},
			scenario{name: "all goals from " + goal.Name(), change: running(spread, first)})
	}
	return cases
}
