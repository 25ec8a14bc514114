package problem_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/problem/problemtest"
)

func TestSpreadCountsDomains(t *testing.T) {
	p, all := zoned([]string{"V", "V", "R", ""}, nowhere, nowhere, nowhere)
	p.Rules = []problem.Rule{problem.Spread{VMs: all, Min: 2, Per: "zone"}}
	assertBreaches(t, p, hostList{0, 1, 2})
	assertBreaches(t, p, hostList{0, 1, 3})
	assertBreaches(t, p, hostList{0, 1, nowhere})
	assertBreaches(t, p, hostList{0, 1, 1}, "spread||v0, v1, v2|1")
	assert.ErrorContains(t, problem.Spread{VMs: all, Min: 4}.Validate(p), "between 1 and the number of its VMs, 3")
}

func TestDependsBindsTheVMsThatStay(t *testing.T) {
	p, _ := zoned([]string{"V", "V", "R", "", ""}, 0, 0)
	p.Rules = []problem.Rule{problem.Depends{VMs: vmList{0}, Others: vmList{1}, Per: "zone"}}
	assertBreaches(t, p, hostList{0, 1})
	assertBreaches(t, p, hostList{3, 3})
	assertBreaches(t, p, hostList{0, 2}, "depends||v0, v1|1")
	assertBreaches(t, p, hostList{3, 4}, "depends||v0, v1|1")
}

func TestARefusalNamesTheDependencyThatItRestsOn(t *testing.T) {
	p, _ := zoned([]string{"V", "R"}, 0, 0, 0, 0)
	p.Rules = []problem.Rule{
		problem.Depends{Label: "first", VMs: vmList{0}, Others: vmList{1}, Per: "zone"},
		problem.Depends{Label: "second", VMs: vmList{2}, Others: vmList{3}, Per: "zone"},
	}
	m, err := problem.Compile(p)
	require.NoError(t, err)
	s := problem.NewState(m)
	s.Assign(m.Homes())
	assert.Equal(t, "refused by depends (second)", s.Refusal(m.UnitOf(3), 1))
}

func TestTransientGivesNoRoomBack(t *testing.T) {
	p, _ := zoned([]string{"", "", ""}, 0, 1)
	for h := range p.Hosts {
		p.Hosts[h].Capacity[0] = 10
	}
	p.VMs[0].Demand, p.VMs[1].Demand = []int64{6}, []int64{5}
	p.Rules = []problem.Rule{problem.Transient{}}
	assertBreaches(t, p, hostList{2, 1})
	assertBreaches(t, p, hostList{2, 0}, "transient|h0|v1|1")
}

// contestFleet is a random problem with soft capacities and costs of moves, and two lists of its VMs.
func contestFleet(dice *rand.Rand) (p *problem.Problem, some, others vmList) {
	p = &problem.Problem{Resources: []problem.Resource{{Name: "cpu", Scale: 1 + 9*dice.Int64N(2)}, {Name: "memory"}}}
	for h := range 4 {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: string(rune('A' + h)), Capacity: []int64{12, 20}, SoftCapacity: []int64{dice.Int64N(12), dice.Int64N(20)},
			Labels: map[string]string{"zone": []string{"a", "a", "b", ""}[h]}, Cost: 1.5, Power: problem.Power{Idle: 3, Peak: 7},
		})
	}
	for vm := range problem.VMID(7) {
		p.VMs = append(p.VMs, problem.VM{
			Name: string(rune('a' + vm)), Demand: []int64{dice.Int64N(6), dice.Int64N(9)}, MoveCost: float64(dice.IntN(6)) / 2,
		})
		p.Current = append(p.Current, problem.HostID(dice.IntN(5)-1))
		if vm < 2 || dice.IntN(3) == 0 {
			some = append(some, vm)
		}
		if vm == 6 || dice.IntN(3) == 0 {
			others = append(others, vm)
		}
	}
	p.Traffic = []problem.Flow{{A: 0, B: 3, Rate: 2.5}}
	return p, some, others
}

func contestRules(dice *rand.Rand, some, others vmList) []problem.Rule {
	per := []string{"", "zone"}[dice.IntN(2)]
	return []problem.Rule{
		problem.Spread{VMs: some, Min: 1 + dice.IntN(len(some)-1), Per: per},
		problem.Depends{VMs: some, Others: others, Per: per},
		problem.Depends{VMs: others, Others: some, Per: "zone"},
		problem.Depends{VMs: vmList{3}, Others: others, Per: per},
		problem.Transient{Resource: dice.IntN(2)},
	}
}

func TestTheFormsOfReassignmentAgreeWithTheirDefinitions(t *testing.T) {
	for seed := range uint64(30) {
		dice := rand.New(rand.NewPCG(seed, 1))
		p, some, others := contestFleet(dice)
		p.Rules = contestRules(dice, some, others)
		require.NoError(t, problemtest.Check(p, seed), "seed %d", seed)

		sum := &problem.Weighted{}
		for _, goal := range append(problem.BuiltinGoals(),
			problem.Overuse{}, problem.Overuse{Resource: 1}, problem.Imbalance{Other: 1, Ratio: float64(dice.IntN(7)) / 2},
			&problem.GroupMoves{Groups: [][]problem.VMID{some}},
			&problem.RouteCost{Per: "zone", Domains: []string{"a", "b"}, Costs: [][]float64{{0, 2}, {3.5, float64(dice.IntN(2))}}},
		) {
			require.NoError(t, problemtest.CheckGoal(p, goal, seed), "seed %d", seed)
			if dice.IntN(2) == 0 || len(sum.Terms) == 0 {
				sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: goal, Weight: float64(dice.IntN(9)) / float64(1+seed%3)})
			}
		}
		require.NoError(t, problemtest.CheckGoal(p, sum, seed), "seed %d", seed)
	}
}

func TestStrainSumsToTheAmountsThatCheckFinds(t *testing.T) {
	for seed := range uint64(50) {
		dice := rand.New(rand.NewPCG(seed, 2))
		p, some, others := contestFleet(dice)
		p.Rules = append(contestRules(dice, some, others),
			problem.Apart{VMs: some, Max: 1 + dice.IntN(2), Per: "zone"}, problem.Apart{VMs: others})
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s := problem.NewState(m)
		amount := func() (sum int64) {
			for _, rule := range p.Rules {
				for _, breach := range rule.Check(p, s.Snapshot()) {
					sum += breach.Amount
				}
			}
			return sum
		}
		s.Assign(slices.Repeat(hostList{0}, m.Units()))
		for range 100 {
			u, v, to := problem.Unit(dice.IntN(7)), problem.Unit(dice.IntN(8)-1), problem.HostID(dice.IntN(4))
			if v != problem.NoUnit {
				to = s.Host(v)
			}
			from, before := s.Host(u), amount()
			if from == to {
				continue
			}
			strain, possible := s.Strain(u, to, v)
			require.True(t, possible)
			if s.Move(u, to); v != problem.NoUnit {
				s.Move(v, from)
			}
			require.Equal(t, amount()-before, strain, "seed %d", seed)
		}
	}
}

func TestTheGoalsOfReassignmentWorkedByHand(t *testing.T) {
	p := &problem.Problem{
		Resources: problem.Resources("cpu", "memory"), Current: hostList{0, 0, 1},
		Hosts: []problem.Host{
			{Name: "a", Capacity: []int64{10, 20}, SoftCapacity: []int64{4, 20}},
			{Name: "b", Capacity: []int64{10, 20}, SoftCapacity: []int64{5, 20}},
		},
		VMs: []problem.VM{
			{Name: "x", Demand: []int64{3, 9}, MoveCost: 2}, {Name: "y", Demand: []int64{4, 9}, MoveCost: 5}, {Name: "z", Demand: []int64{1, 1}},
		},
	}
	route := &problem.RouteCost{Domains: []string{"a", "b"}, Costs: [][]float64{{0, 7}, {9, 1}}}
	sum := &problem.Weighted{Terms: []problem.WeightedGoal{{Goal: route, Weight: 2}, {Goal: problem.Hosts, Weight: 0.5}}}
	for goal, want := range map[problem.Goal]float64{
		problem.Overuse{}:                     8 - 5,
		problem.Imbalance{Other: 1, Ratio: 3}: (30 - 20) + (6 - 1),
		problem.MoveCost:                      2 + 5,
		route:                                 7 + 7 + 1,
		sum:                                   2*15 + 0.5,
		&problem.GroupMoves{}:                 1,
		&problem.GroupMoves{Groups: [][]problem.VMID{{0, 1, 2}}}: 2,
	} {
		assert.InDelta(t, want, goal.Value(p, p.Place(hostList{1, 1, 1})), 1e-9, goal.Name())
	}
}

func TestANewVMIsAdmittedBesideAnOldBreachExactlyWhereItAddsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		rule  problem.Rule
		hosts hostList
	}{
		"depends":         {problem.Depends{VMs: vmList{0, 1, 3}, Others: vmList{2}, Per: "zone"}, hostList{2}},
		"is depended on":  {problem.Depends{VMs: vmList{0, 1, 2}, Others: vmList{3}, Per: "zone"}, hostList{0, 2}},
		"spread":          {problem.Spread{VMs: vmList{0, 1, 2, 3}, Min: 4, Per: "zone"}, hostList{1, 3}},
		"spread a little": {problem.Spread{VMs: vmList{0, 1, 3, 4}, Min: 3, Per: "zone"}, hostList{1, 2, 3}},
	} {
		p, _ := zoned([]string{"V", "R", "Q", "S"}, 0, 0, 2, nowhere, 0)
		p.Rules = []problem.Rule{c.rule}
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s := problem.NewState(m)
		s.Assign(m.Homes())
		for h := range problem.HostID(len(p.Hosts)) {
			verdict, err := problem.Check(p, p.Place(hostList{0, 0, 2, h, 0}))
			require.NoError(t, err)
			assert.NotEmpty(t, verdict.Violations, name)
			assert.Equal(t, slices.Contains(c.hosts, h), len(verdict.NewBreaches()) == 0, "%s on %d", name, h)
			assert.Equal(t, slices.Contains(c.hosts, h), s.Admits(3, h), "%s on %d", name, h)
		}
	}
}
