package problem_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/problem"
)

func TestNearFollowsKubernetesPodAffinity(t *testing.T) {
	zones := []string{"V", "V", "R", ""}
	follows := problem.Near{VMs: vmList{1}, Others: vmList{0}, Per: "zone"}

	p, all := zoned(zones, 0, nowhere)
	own := problem.Near{VMs: all, Others: all, Per: "zone"}
	assert.Equal(t, hostList{0, 1}, admitted(t, p, follows), "any node of the zone")
	assert.Equal(t, hostList{0}, admitted(t, p, problem.Near{VMs: vmList{1}, Others: vmList{0}}), "the same node")
	assert.Equal(t, hostList{0, 1}, admitted(t, p, own), "the second of a group joins the first")

	p, _ = zoned(zones, nowhere, nowhere)
	assert.Empty(t, admitted(t, p, follows), "nothing to follow")
	assert.Equal(t, hostList{0, 1, 2}, admitted(t, p, own), "the first of a group needs only the label")

	p, _ = zoned(zones, 2, 0)
	assert.Equal(t, hostList{2}, admitted(t, p, own), "a pod that is evicted does not attract its replacement")
}

func TestNearsGateAndTrackerAgreeWithItsCheck(t *testing.T) {
	randomArrivalRules(func(_ *rand.Rand, some, others vmList, per string) problem.Rule {
		return problem.Near{VMs: some, Others: others, Per: per}
	}, agreesWithCheck(t))
}

func TestNearSparesAVMThatIsLeftBehind(t *testing.T) {
	p, _ := zoned([]string{"V", "V", "R"}, 0, 0)
	p.Rules = []problem.Rule{problem.Near{VMs: vmList{1}, Others: vmList{0}, Per: "zone"}}
	assertBreaches(t, p, hostList{2, 0})
	assertBreaches(t, p, hostList{2, 1}, "near|v1|v1|1")
}
