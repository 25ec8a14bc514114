package problem_test

import (
	"testing"

	"github.com/stowage-solver/stowage/problem"
)

func TestTogetherOnAHost(t *testing.T) {
	p := fleetWith(problem.Together{Label: "shop", VMs: vmList{0, 1, 2}})
	assertBreaches(t, p, hostList{1, 1, 1, 0})
	assertBreaches(t, p, hostList{1, nowhere, 1, 0})
	assertBreaches(t, p, hostList{0, 1, nowhere, 0}, "together (shop)||a, b|1")
	assertBreaches(t, p, hostList{0, 1, 2, 0}, "together (shop)||a, b, c|2")
}

func TestTogetherInAZone(t *testing.T) {
	p := fleetWith(problem.Together{VMs: vmList{0, 1}, Per: "zone"})
	assertBreaches(t, p, hostList{0, 2, 3, 3})
	assertBreaches(t, p, hostList{0, 3, 3, 3}, "together||a, b|1")
}

func TestTogetherTakesEachUnlabelledHostAlone(t *testing.T) {
	p := fleetWith(problem.Together{VMs: vmList{0, 1}, Per: "zone"})
	assertBreaches(t, p, hostList{4, 4, 0, 0})
	assertBreaches(t, p, hostList{4, 5, 0, 0}, "together||a, b|1")
}
