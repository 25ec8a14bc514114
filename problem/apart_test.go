package problem_test

import (
	"testing"

	"github.com/stowage-solver/stowage/problem"
)

func TestApartOnHosts(t *testing.T) {
	p := fleetWith(problem.Apart{VMs: vmList{0, 1, 2, 3}})
	assertBreaches(t, p, hostList{0, 1, 2, 3})
	assertBreaches(t, p, hostList{0, 1, nowhere, nowhere})
	assertBreaches(t, p, hostList{1, 1, 0, 0}, "apart|h0|c, d|1", "apart|h1|a, b|1")
}

func TestApartWithAMax(t *testing.T) {
	p := fleetWith(problem.Apart{VMs: vmList{0, 1, 2, 3}, Max: 2})
	assertBreaches(t, p, hostList{1, 1, 0, 0})
	assertBreaches(t, p, hostList{0, 0, 0, 0}, "apart|h0|a, b, c, d|2")
}

func TestApartInZonesTakesUnlabelledHostsAsOne(t *testing.T) {
	p := fleetWith(problem.Apart{VMs: vmList{0, 1, 2}, Per: "zone"})
	assertBreaches(t, p, hostList{0, 3, 4, 0})
	assertBreaches(t, p, hostList{0, 2, 3, 0}, "apart|zone=x|a, b|1")
	assertBreaches(t, p, hostList{0, 4, 5, 0}, "apart|the hosts with no zone|b, c|1")
}

func TestApartOnArrivalSparesACrowdThatStays(t *testing.T) {
	p := fleetWith(problem.Apart{VMs: vmList{0, 1, 2}, Per: "zone", OnArrival: true})
	p.Current = hostList{0, 1, 3, 0}
	assertBreaches(t, p, hostList{0, 1, 3, 2})
	assertBreaches(t, p, hostList{0, 2, 3, 0}, "apart|zone=x|a, b|1")
	assertBreaches(t, p, hostList{0, 1, 2, 0}, "apart|zone=x|a, b, c|2")
}
