package problemtest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/problem/problemtest"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

type vms = []problem.VMID

func fleet() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i := range 4 {
		zone := map[string]string{"zone": fmt.Sprint(i / 2)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{8}, Labels: zone})
	}
	for i := range 6 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{1}})
	}
	return p
}

func TestBuiltinRulesAndGoalsAgreeTogether(t *testing.T) {
	for seed := range uint64(150) {
		if p := solvertest.RandomProblem(seed); len(p.Hosts) > 0 && len(p.VMs) > 0 {
			require.NoError(t, problemtest.Check(p, seed), "seed %d", seed)
		}
	}
}

func TestEachBuiltinRuleAgrees(t *testing.T) {
	first := problem.Selector{Hosts: []problem.HostID{0, 1}}
	for _, per := range []string{"", "zone"} {
		for _, rule := range []problem.Rule{
			problem.Together{VMs: vms{0, 1, 2}, Per: per}, problem.Apart{VMs: vms{0, 1, 2, 3}, Per: per, Max: 2},
			problem.Avoid{VMs: vms{0, 1}, Others: vms{2, 3}, Per: per}, problem.Only{VMs: vms{0, 3}, On: first},
			problem.Never{VMs: vms{0, 3}, On: first}, problem.Budget{VMs: vms{0, 1}, Max: 1}, problem.Budget{VMs: vms{0, 1}},
			problem.Skew{VMs: vms{0, 1, 2, 3, 4}, Per: per}, problem.Near{VMs: vms{0, 1}, Others: vms{2, 3}, Per: per},
			problem.Join{VMs: vms{3, 5}}, problem.Balanced{VMs: vms{0, 1, 2, 5}, Percent: 25},
		} {
			for _, current := range [][]problem.HostID{nil, {0, 0, 0, 2, 3, problem.NoHost}} {
				p := fleet()
				p.Current = current
				assert.NoError(t, problemtest.CheckRule(p, rule, 1), "per %q, from %v", per, current)
			}
		}
	}
}

// misbound is a rule with forms that need not be its own.
type misbound struct {
	problem.Rule
	bind func(f *problem.Forms)
}

func (m misbound) Bind(f *problem.Forms) { m.bind(f) }

// crowding tracks how many VMs have joined another on a host, with the flaws that are set.
type crowding struct {
	count                        map[problem.HostID]int
	weight                       int64
	deltaApplies, forgetsLeaving bool
}

func (c crowding) start() problem.Tracker {
	c.count = map[problem.HostID]int{}
	return c
}

func (c crowding) rule() problem.Rule {
	return misbound{problem.Apart{VMs: vms{0, 1, 2}}, func(f *problem.Forms) { f.Track(vms{0, 1, 2}, c.start) }}
}

func (c crowding) Delta(vm problem.VMID, from, to problem.HostID) (delta int64) {
	if from != problem.NoHost && c.count[from] > 1 {
		delta -= c.weight
	}
	if to != problem.NoHost && c.count[to] > 0 {
		delta += c.weight
	}
	if c.deltaApplies {
		c.Apply(vm, from, to)
	}
	return delta
}

func (c crowding) Apply(_ problem.VMID, from, to problem.HostID) {
	if to != problem.NoHost || !c.forgetsLeaving {
		c.count[from]--
		c.count[to]++
	}
}

func TestBrokenRulesAreCaught(t *testing.T) {
	require.NoError(t, problemtest.CheckRule(fleet(), crowding{weight: 1}.rule(), 1))
	three, two := problem.Apart{VMs: vms{0, 1, 2}}, problem.Apart{VMs: vms{0, 1}}
	for want, rule := range map[string]problem.Rule{
		"allow what Check forbids":     misbound{three, two.Bind},
		"forbid what Check allows":     misbound{two, three.Bind},
		"keep vm-3.vm-4 on one host":   misbound{problem.Together{VMs: vms{3, 4}, Per: "zone"}, problem.Together{VMs: vms{3, 4}}.Bind},
		"the amounts that Check finds": crowding{weight: 2}.rule(),
		"Delta must change nothing":    crowding{weight: 1, deltaApplies: true}.rule(),
		"the forms|deltas add up":      crowding{weight: 1, forgetsLeaving: true}.rule(),
	} {
		assert.Regexp(t, want, problemtest.CheckRule(fleet(), rule, 1))
	}
}

// misformed is a goal with a form that need not be its own.
type misformed struct {
	problem.Goal
	form problem.GoalForm
}

func (m misformed) Bind(*problem.Problem) problem.GoalForm { return m.form }

func TestBrokenGoalsAreCaught(t *testing.T) {
	each := []int64{1, 1, 1, 1}
	require.NoError(t, problemtest.CheckGoal(fleet(), misformed{problem.Hosts, problem.GoalForm{Unit: 1, On: each}}, 1))
	for want, form := range map[string]problem.GoalForm{
		"scores 2, but Value gives 1": {Unit: 2, On: each},
		"but Value gives":             {Unit: 1, On: each, Track: crowding{weight: 1}.start},
		"below the form's Floor":      {Unit: 1, On: each, Floor: 4},
		"Delta must change nothing":   {Unit: 1, On: each, Track: crowding{weight: 1, deltaApplies: true}.start},
	} {
		assert.ErrorContains(t, problemtest.CheckGoal(fleet(), misformed{problem.Hosts, form}, 1), want)
	}
}

func TestAnEmptyProblemProvesNothing(t *testing.T) {
	assert.ErrorContains(t, problemtest.Check(&problem.Problem{}, 1), "nothing to check")
}

func ExampleCheckRule() {
	rule := problem.Apart{VMs: []problem.VMID{0, 1, 2}, Per: "zone", Max: 2}
	fmt.Println(problemtest.CheckRule(fleet(), rule, 1))
	// Output: <nil>
}
