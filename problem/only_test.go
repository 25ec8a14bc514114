package problem_test

import (
	"testing"

	"github.com/stowage-solver/stowage/problem"
)

func TestOnlyNeedsAllLabelsOrAListedHost(t *testing.T) {
	on := problem.Selector{Hosts: hostList{5}, Labels: map[string]string{"zone": "x", "rack": "1"}}
	p := fleetWith(problem.Only{VMs: vmList{0, 1, 2}, On: on})
	assertBreaches(t, p, hostList{1, 5, nowhere, 3})
	assertBreaches(t, p, hostList{2, 4, 0, 3}, "only|a on h2|a|1", "only|b on h4|b|1")
}

func TestNever(t *testing.T) {
	p := fleetWith(problem.Never{VMs: vmList{0, 1}, On: problem.Selector{Labels: map[string]string{"zone": "x"}}})
	assertBreaches(t, p, hostList{3, 4, 0, 0})
	assertBreaches(t, p, hostList{nowhere, 2, 0, 0}, "never|b on h2|b|1")
}

func TestTheZeroSelectorPicksNoHost(t *testing.T) {
	p := fleetWith(problem.Only{VMs: vmList{0}}, problem.Never{VMs: vmList{1}})
	assertBreaches(t, p, hostList{0, 0, 0, 0}, "only|a on h0|a|1")
}

func TestOnlyAndNeverOnArrivalSpareVMsThatStay(t *testing.T) {
	x := problem.Selector{Labels: map[string]string{"zone": "x"}}
	p := fleetWith(problem.Only{VMs: vmList{0}, On: x, OnArrival: true}, problem.Never{VMs: vmList{1, 2}, On: x, OnArrival: true})
	p.Current = hostList{3, 0, nowhere, 0}
	assertBreaches(t, p, hostList{3, 0, 3, 0})
	assertBreaches(t, p, hostList{4, 1, 0, 0}, "only|a on h4|a|1", "never|b on h1|b|1", "never|c on h0|c|1")
}
