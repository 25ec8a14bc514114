package problem_test

import (
	"testing"

	"github.com/stowage-solver/stowage/problem"
)

func TestAvoid(t *testing.T) {
	p := fleetWith(problem.Avoid{VMs: vmList{0, 1}, Others: vmList{2, 3}})
	assertBreaches(t, p, hostList{0, 0, 1, 1})
	assertBreaches(t, p, hostList{nowhere, 0, nowhere, 1})
	assertBreaches(t, p, hostList{0, 1, 1, 0}, "avoid|h0|a, d|1", "avoid|h1|b, c|1")
}

func TestAvoidLimitsOnlyTheOthers(t *testing.T) {
	p := fleetWith(problem.Avoid{VMs: vmList{0, 1}, Others: vmList{2, 3}, Max: 1})
	assertBreaches(t, p, hostList{0, 0, 0, 1})
	assertBreaches(t, p, hostList{0, 1, 0, 0}, "avoid|h0|a, c, d|1")
}

func TestAvoidCountsAVMInBothListsAsAnOther(t *testing.T) {
	p := fleetWith(problem.Avoid{VMs: vmList{0}, Others: vmList{0, 1}, Max: 1})
	assertBreaches(t, p, hostList{0, 1, 0, 0})
	assertBreaches(t, p, hostList{0, 0, 1, 1}, "avoid|h0|a, b|1")
}

func TestAvoidInRacks(t *testing.T) {
	p := fleetWith(problem.Avoid{VMs: vmList{0}, Others: vmList{1}, Per: "rack"})
	assertBreaches(t, p, hostList{0, 2, 0, 0})
	assertBreaches(t, p, hostList{0, 1, 0, 0}, "avoid|rack=1|a, b|1")
}

func TestAvoidOnArrivalJudgesArrivalsOfEitherList(t *testing.T) {
	p := fleetWith(problem.Avoid{VMs: vmList{0, 1}, Others: vmList{2, 3}, OnArrival: true})
	p.Current = hostList{0, 1, 0, 2}
	assertBreaches(t, p, hostList{0, 1, 0, 3})
	assertBreaches(t, p, hostList{0, 2, 0, 2}, "avoid|h2|b, d|1")
	assertBreaches(t, p, hostList{0, 1, 0, 1}, "avoid|h1|b, d|1")
}
