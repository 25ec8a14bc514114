package problem_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/problem"
)

func TestBalancedLimitsTheShareWhereAVMArrives(t *testing.T) {
	p, all := zoned([]string{"", "", ""}, 0, 0, nowhere)
	p.VMs[0].Demand[0], p.VMs[1].Demand[0] = 60, 49
	p.Hosts[0].Capacity[0] = 200
	p.Rules = []problem.Rule{problem.Balanced{VMs: all}}
	assertBreaches(t, p, hostList{0, 0, 1})
	assertBreaches(t, p, hostList{0, 0, 0}, "balanced|h0|v0, v1, v2|2")
	assertBreaches(t, p, hostList{1, 2, 2})
	assertBreaches(t, p, hostList{1, 2, 1}, "balanced|h1|v0, v2|1")

	p.Rules = append(p.Rules, problem.Join{VMs: all})
	assertBreaches(t, p, hostList{0, 0, 0})
	assert.ErrorContains(t, problem.Balanced{VMs: all, Percent: 101}.Validate(p), "from 1 to 100")
}

func TestBalancedsTrackerAgreesWithItsCheck(t *testing.T) {
	randomArrivalRules(func(dice *rand.Rand, some, _ vmList, _ string) problem.Rule {
		return problem.Balanced{VMs: some, Percent: dice.IntN(101)}
	}, onTightHosts(agreesWithCheck(t)))
}
