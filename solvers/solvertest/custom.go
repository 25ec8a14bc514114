package solvertest

import (
	"github.com/stowage-solver/stowage/problem"
)

var customCases = []scenario{
	{name: "a user's rule", change: withRules(headcount{}), mayRefuse: headcount{}.Name()},
	{name: "a user's rule with a tracker", change: withRules(trackedHeadcount{}), mayRefuse: headcount{}.Name()},
	{name: "a user's rule on running VMs", change: running(spread, withRules(headcount{})), mayRefuse: headcount{}.Name()},
	{name: "a user's goal", change: func(p *problem.Problem) { p.Goals = []problem.Goal{lastHosts{}, problem.Hosts} }},
	{name: "a user's goal with a tracker", change: func(p *problem.Problem) { p.Goals = []problem.Goal{problem.Hosts, trackedLastHosts{}} }},
}

const mostOnHost = 2

// headcount is a rule with no fast form: no host holds more than two VMs.
type headcount struct{}

func (headcount) Name() string { return "headcount" }

func (headcount) Check(p *problem.Problem, pl problem.Placement) []problem.Violation {
	onHost := make([]vms, len(p.Hosts))
	for vm, host := range pl.Host {
		if host != none {
			onHost[host] = append(onHost[host], problem.VMID(vm))
		}
	}
	var found []problem.Violation
	for h, crowd := range onHost {
		if name := p.Hosts[h].Name; len(crowd) > mostOnHost {
			found = append(found, problem.Violation{
				Where: name, VMs: crowd, Amount: int64(len(crowd) - mostOnHost), Message: name + " holds too many VMs",
			})
		}
	}
	return found
}

type trackedHeadcount struct{ headcount }

func (trackedHeadcount) Bind(f *problem.Forms) {
	count := len(f.Problem().Hosts)
	f.Track(nil, func() problem.Tracker { return make(headcountTracker, count) })
}

// headcountTracker counts the VMs on each host.
type headcountTracker []int

func (t headcountTracker) Delta(_ problem.VMID, from, to problem.HostID) int64 {
	var delta int64
	if from != to && from != none && t[from] > mostOnHost {
		delta--
	}
	if from != to && to != none && t[to] >= mostOnHost {
		delta++
	}
	return delta
}

func (t headcountTracker) Apply(_ problem.VMID, from, to problem.HostID) {
	if from != none {
		t[from]--
	}
	if to != none {
		t[to]++
	}
}

// lastHosts is a goal with no fast form: each VM earns more, the later its host is listed. Its
// value is negative, so a solver that takes 0 for a bound is caught.
type lastHosts struct{}

func (lastHosts) Name() string { return "last-hosts" }

func (lastHosts) Value(_ *problem.Problem, pl problem.Placement) float64 {
	sum := 0.0
	for _, host := range pl.Host {
		sum -= float64(host - none)
	}
	return sum
}

type trackedLastHosts struct{ lastHosts }

func (trackedLastHosts) Bind(*problem.Problem) problem.GoalForm {
	return problem.GoalForm{Unit: 1, Signed: true, Track: func() problem.Tracker { return lastHostsTracker{} }}
}

type lastHostsTracker struct{}

func (lastHostsTracker) Delta(_ problem.VMID, from, to problem.HostID) int64 { return int64(from - to) }

func (lastHostsTracker) Apply(problem.VMID, problem.HostID, problem.HostID) {}
