package problem_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func TestJoinWantsTheNearestHostWithRoom(t *testing.T) {
	p, _ := zoned([]string{"A", "A", "B"}, 0, nowhere, nowhere)
	p.Topology, p.Rules = []string{"zone"}, []problem.Rule{problem.Join{VMs: vmList{0, 1}}}
	p.VMs[2].Demand = []int64{99}
	assertBreaches(t, p, hostList{0, 0, 1})
	assertBreaches(t, p, hostList{0, 1, 2}, "join|v1|v1|1")
	assertBreaches(t, p, hostList{0, 1, 0})
	assertBreaches(t, p, hostList{0, 2, 0}, "join|v1|v1|1")
	assertBreaches(t, p, hostList{1, 0, 2}, "join|v0|v0|1")
	p.Hosts[1].State = problem.Cordoned
	assertBreaches(t, p, hostList{0, 2, 0})
	p.Hosts[0].State = problem.Drain
	assertBreaches(t, p, hostList{2, 2, nowhere})
}

func TestJoinMeasuresAsDistanceDoes(t *testing.T) {
	for seed := range uint64(300) {
		dice := rand.New(rand.NewPCG(seed, 0))
		p, all := zoned(make([]string, 8), 0, 1, nowhere)
		p.Topology = []string{"rack", "pod"}
		for h := range p.Hosts {
			p.Hosts[h].Labels = map[string]string{"rack": []string{"a", "b", ""}[dice.IntN(3)], "pod": []string{"a", "b"}[dice.IntN(2)]}
			p.Hosts[h].Capacity[0] = int64(dice.IntN(2))
		}
		distance := func(h problem.HostID) int { return min(p.Distance(0, h), p.Distance(1, h)) }
		for at := range problem.HostID(8) {
			nearer := slices.ContainsFunc(hostList{2, 3, 4, 5, 6, 7}, func(h problem.HostID) bool {
				return p.Hosts[h].Capacity[0] > 0 && distance(h) < distance(at)
			})
			require.Equal(t, nearer, len(problem.Join{VMs: all}.Check(p, p.Place(hostList{0, 1, at}))) > 0, "seed %d", seed)
		}
	}
}

// onTightHosts makes room matter before a check.
func onTightHosts(check func(*rand.Rand, *problem.Problem)) func(*rand.Rand, *problem.Problem) {
	return func(dice *rand.Rand, p *problem.Problem) {
		p.Topology = []string{"zone"}
		for h := range p.Hosts {
			p.Hosts[h].Capacity[0] = int64(2 + dice.IntN(4))
		}
		for vm := range p.VMs {
			p.VMs[vm].Demand[0] = int64(1 + dice.IntN(3))
		}
		check(dice, p)
	}
}

func TestJoinsTrackerAgreesWithItsCheck(t *testing.T) {
	randomArrivalRules(func(_ *rand.Rand, some, _ vmList, _ string) problem.Rule {
		return problem.Join{VMs: some}
	}, onTightHosts(agreesWithCheck(t)))
}
