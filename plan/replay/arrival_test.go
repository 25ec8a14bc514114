package replay_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

func evict(vm problem.VMID, from, to problem.HostID, after ...int) plan.Step {
	step := migrate(vm, from, to, after...)
	step.Action = plan.Evict
	return step
}

func TestEvictionsBudgetsAndGates(t *testing.T) {
	const pods, guests = true, false
	two, three := vms{0, 1}, vms{0, 1, 2}
	notHome := problem.Never{VMs: vms{0}, On: problem.Selector{Hosts: []problem.HostID{0}}, OnArrival: true}
	apart := problem.Apart{VMs: two, Per: "zone", OnArrival: true}
	skew, near := problem.Skew{VMs: three, Per: "zone"}, problem.Near{VMs: vms{0}, Others: vms{1}}
	// v0 and v1 are on h0 and h1 in one zone, and v2 on h2 in the other. A host holds two.
	for name, c := range map[string]struct {
		evicted bool
		rule    problem.Rule
		steps   steps
		fault   string
	}{
		"eviction":               {pods, nil, steps{evict(0, 0, 1)}, ""},
		"pod migrated":           {pods, nil, steps{migrate(0, 0, 1)}, "can only be evicted"},
		"VM evicted":             {guests, nil, steps{evict(0, 0, 1)}, "nothing would replace it"},
		"pod parked":             {pods, nil, steps{evict(0, 0, 3), evict(0, 3, 1, 0)}, "parked on h3"},
		"pod on both hosts":      {pods, nil, steps{evict(0, 0, 1), evict(2, 2, 1), evict(1, 1, 3)}, "can overload h1"},
		"leaves a banned home":   {guests, notHome, steps{migrate(0, 0, 3)}, ""},
		"returns to it":          {guests, notHome, steps{migrate(0, 0, 3), migrate(0, 3, 0, 0)}, "breaks never"},
		"moves in a full zone":   {pods, apart, steps{evict(0, 0, 1)}, "can break apart"},
		"once the other is gone": {pods, apart, steps{evict(1, 1, 3), evict(0, 0, 1, 0)}, ""},
		"within a budget":        {pods, problem.Budget{VMs: three, Max: 2}, steps{evict(0, 0, 3), evict(1, 1, 3), evict(2, 2, 0, 0)}, ""},
		"over a budget":          {pods, problem.Budget{VMs: three, Max: 1}, steps{evict(0, 0, 3), evict(1, 1, 3)}, "2 of its VMs"},
		"a budget of none":       {pods, problem.Budget{VMs: two}, steps{evict(0, 0, 3)}, "at most 0"},
		"down until started":     {guests, problem.Budget{VMs: two, Max: 1}, steps{stop(0, 0), migrate(1, 1, 3, 0), start(0, 3, 1)}, "2 of its"},
		"skew in turn":           {pods, skew, steps{evict(0, 0, 3), evict(2, 2, 0, 0)}, ""},
		"skew in the other turn": {pods, skew, steps{evict(2, 2, 0), evict(0, 0, 3, 0)}, "breaks skew"},
		"skew in any order":      {pods, skew, steps{evict(0, 0, 3), evict(2, 2, 0)}, "one at a time"},
		"follows":                {pods, near, steps{evict(1, 1, 3), evict(0, 0, 3, 0)}, ""},
		"goes ahead":             {pods, near, steps{evict(0, 0, 3), evict(1, 1, 3, 0)}, "breaks near"},
	} {
		t.Run(name, func(t *testing.T) {
			p := fleet(4, 2, 0, 1, 2)
			for vm := range p.VMs {
				p.VMs[vm].Evicted, p.VMs[vm].Replaceable = c.evicted, !c.evicted
			}
			if c.rule != nil {
				p.Rules = []problem.Rule{c.rule}
			}
			faults := replay.Check(p, &plan.Plan{Steps: c.steps}, endOf(p, c.steps))
			if c.fault == "" {
				assert.Empty(t, faults)
				return
			}
			require.Len(t, faults, 1)
			assert.Contains(t, faults[0].Message, c.fault)
		})
	}
}

// BenchmarkEvictions replays 60,000 evictions of 6,000 workloads, each with a budget and a spread.
// They run in chains that cross the workloads, so most of each budget's order is indirect.
func BenchmarkEvictions(b *testing.B) {
	const pods, replicas, nodes = 60_000, 10, 4000
	homes, list := make([]problem.HostID, pods), make(steps, pods)
	for vm := range problem.VMID(pods) {
		homes[vm] = problem.HostID(vm % (nodes / 2))
		list[vm] = evict(vm, homes[vm], homes[vm]+nodes/2)
		if vm%(2*replicas) > 0 {
			list[vm].After = []int{int(vm) - 1}
		}
	}
	p := fleet(nodes, 110, homes...)
	groups := make([]vms, pods/replicas)
	for vm := range problem.VMID(pods) {
		group := vm/(2*replicas)*2 + vm%2
		p.VMs[vm].Evicted, groups[group] = true, append(groups[group], vm)
	}
	for _, group := range groups {
		p.Rules = append(p.Rules, problem.Budget{VMs: group, Max: 1}, problem.Skew{VMs: group, Per: "zone"})
	}
	end := endOf(p, list)
	for b.Loop() {
		require.Empty(b, replay.Check(p, &plan.Plan{Steps: list}, end))
	}
}

func TestATrackedRuleIsJudgedInALargePlanToo(t *testing.T) {
	const moves = 1500
	homes, list := make([]problem.HostID, moves), make(steps, moves)
	for vm := range problem.VMID(moves) {
		homes[vm], list[vm] = problem.HostID(vm), migrate(vm, problem.HostID(vm), problem.HostID(vm)+moves)
	}
	p := fleet(2*moves, 2, homes...)
	p.Rules = []problem.Rule{problem.Balanced{VMs: vms{0, 1}}}
	require.Empty(t, replay.Check(p, &plan.Plan{Steps: list}, endOf(p, list)))

	// v0 stops over beside v1, and the end is the same.
	list[0] = migrate(0, 0, 1)
	list = append(list, migrate(0, 1, moves, 0))
	faults := replay.Check(p, &plan.Plan{Steps: list}, endOf(p, list))
	require.Len(t, faults, 1)
	assert.Contains(t, faults[0].Message, "breaks balanced")
}
