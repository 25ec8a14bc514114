package replay_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

const none = problem.NoHost

type (
	steps = []plan.Step
	vms   = []problem.VMID
)

func migrate(vm problem.VMID, from, to problem.HostID, after ...int) plan.Step {
	return plan.Step{Action: plan.Migrate, VM: vm, From: from, To: to, Host: none, After: after}
}

func start(vm problem.VMID, to problem.HostID, after ...int) plan.Step {
	return plan.Step{Action: plan.Start, VM: vm, From: none, To: to, Host: none, After: after}
}

func stop(vm problem.VMID, from problem.HostID, after ...int) plan.Step {
	return plan.Step{Action: plan.Stop, VM: vm, From: from, To: none, Host: none, After: after}
}

func resize(vm problem.VMID, host problem.HostID, size []int64, after ...int) plan.Step {
	return plan.Step{Action: plan.Resize, VM: vm, From: none, To: none, Host: host, Size: size, After: after}
}

func power(action plan.Action, host problem.HostID, after ...int) plan.Step {
	return plan.Step{Action: action, VM: plan.NoVM, From: none, To: none, Host: host, After: after}
}

func timed(step plan.Step, from, to float64) plan.Step {
	step.Start, step.End = from, to
	return step
}

// endOf returns where the steps lead if they run as listed.
func endOf(p *problem.Problem, list steps) problem.Placement {
	hosts, sizes, stopped := p.Start().Host, map[problem.VMID][]int64{}, map[problem.VMID]bool{}
	for _, step := range list {
		switch step.Action {
		case plan.Resize:
			sizes[step.VM] = step.Size
		case plan.Migrate, plan.Evict, plan.Start, plan.Stop:
			hosts[step.VM], stopped[step.VM] = step.To, step.To == none
		}
	}
	end := p.Place(hosts)
	end.Size, end.Stopped = sizes, stopped
	return end
}

// fleet has hosts h0, h1 and so on of one capacity, two to a zone, and VMs v0, v1 and so on of size 1.
func fleet(hosts int, capacity int64, current ...problem.HostID) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Current: current}
	for h := range hosts {
		labels := map[string]string{"zone": fmt.Sprint(h / 2)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{capacity}, Labels: labels})
	}
	for vm := range current {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{1}})
	}
	return p
}

// follows is a rule with no form: v1 may be on h3 only if v0 is.
type follows struct{}

func (follows) Name() string { return "follows" }

func (follows) Check(_ *problem.Problem, pl problem.Placement) []problem.Violation {
	if pl.Host[1] == 3 && pl.Host[0] != 3 {
		return []problem.Violation{{VMs: vms{1}, Amount: 1, Message: "v1 is ahead"}}
	}
	return nil
}

func TestHandMadePlans(t *testing.T) {
	type edit = func(p *problem.Problem)
	rule := func(r problem.Rule) edit { return func(p *problem.Problem) { p.Rules = []problem.Rule{r} } }
	room := func(h int, n int64) edit { return func(p *problem.Problem) { p.Hosts[h].Capacity = []int64{n} } }
	state := func(s problem.HostState) edit { return func(p *problem.Problem) { p.Hosts[3].State = s } }
	notOnH3 := rule(problem.Never{VMs: vms{0}, On: problem.Selector{Hosts: []problem.HostID{3}}})
	twoAtOnce := steps{timed(migrate(0, 0, 1), 0, 2), timed(migrate(1, 0, 1), 0, 3)}
	pair, big := rule(problem.Together{VMs: vms{0, 1}}), []int64{2}
	// v0 and v1 are on h0, v2 on h1 and v3 on h2. h3 is off and v4 is new.
	for name, c := range map[string]struct {
		edit  edit
		steps steps
		want  string
	}{
		"no steps":             {},
		"waits for room":       {room(1, 1), steps{migrate(2, 1, 3), migrate(0, 0, 1, 0)}, ""},
		"waits indirectly":     {room(1, 1), steps{migrate(2, 1, 3), migrate(3, 2, 3, 0), migrate(0, 0, 1, 1)}, ""},
		"waits forwards":       {room(1, 1), steps{migrate(0, 0, 1, 1), migrate(2, 1, 3)}, ""},
		"does not wait":        {room(1, 1), steps{migrate(2, 1, 3), migrate(0, 0, 1)}, "v0 from h0 to h1 can overload h1"},
		"a token each":         {room(0, 2), steps{migrate(0, 0, 3), migrate(1, 0, 3), migrate(2, 1, 0, 0), start(4, 0, 1)}, ""},
		"one token twice":      {room(0, 2), steps{migrate(0, 0, 3), migrate(1, 0, 3), migrate(2, 1, 0, 0), start(4, 0, 0)}, "overload h0"},
		"stays overloaded":     {room(0, 0), steps{migrate(0, 0, 3)}, ""},
		"joins an overload":    {room(0, 1), steps{migrate(0, 0, 3), start(4, 0, 0)}, "overload h0"},
		"grows early":          {room(0, 2), steps{migrate(0, 0, 3), resize(1, 0, big)}, "resize of v1 on h0 can overload"},
		"grows in turn":        {room(0, 2), steps{migrate(0, 0, 3), resize(1, 0, big, 0)}, ""},
		"cycle":                {nil, steps{migrate(0, 0, 3, 1), migrate(1, 0, 3, 0)}, "wait for each other"},
		"loop":                 {nil, steps{migrate(0, 0, 3, 0)}, "waits for itself"},
		"missing step":         {nil, steps{migrate(0, 0, 3, 7)}, "does not exist"},
		"unordered VM":         {nil, steps{migrate(0, 0, 3), migrate(0, 3, 2)}, "does not wait for the migration of v0"},
		"wrong source":         {nil, steps{migrate(0, 1, 3)}, "v0 is then on h0"},
		"pinned":               {func(p *problem.Problem) { p.VMs[0].Pinned = true }, steps{migrate(0, 0, 3)}, "pinned"},
		"parks on cordoned":    {state(problem.Cordoned), steps{migrate(0, 0, 3), migrate(0, 3, 2, 0)}, "cordoned"},
		"draining":             {state(problem.Drain), steps{start(4, 3)}, "must be drained"},
		"never":                {notOnH3, steps{migrate(0, 0, 3)}, "never"},
		"recreated":            {func(p *problem.Problem) { p.VMs[0].Replaceable = true }, steps{stop(0, 0), start(0, 3, 0)}, ""},
		"not replaceable":      {nil, steps{stop(0, 0), start(0, 3, 0)}, "not replaceable"},
		"parking is a move":    {func(p *problem.Problem) { p.MaxMoves = new(1) }, steps{migrate(0, 0, 3), migrate(0, 3, 2, 0)}, "2 moves"},
		"inside its zone":      {rule(problem.Apart{VMs: vms{0, 3}, Per: "zone"}), steps{migrate(0, 0, 1)}, ""},
		"trades zones":         {rule(problem.Apart{VMs: vms{0, 3}, Per: "zone"}), steps{migrate(0, 0, 3), migrate(3, 2, 1, 0)}, "meet v3"},
		"guard left":           {rule(problem.Avoid{VMs: vms{2}, Others: vms{0}}), steps{migrate(2, 1, 3), migrate(0, 0, 1, 0)}, ""},
		"guard still there":    {rule(problem.Avoid{VMs: vms{2}, Others: vms{0}}), steps{migrate(2, 1, 3), migrate(0, 0, 1)}, "break avoid"},
		"joint move":           {pair, steps{migrate(2, 1, 3), migrate(0, 0, 1, 0), migrate(1, 0, 1, 1)}, ""},
		"left behind":          {pair, steps{migrate(2, 1, 3), migrate(0, 0, 1), migrate(1, 0, 1, 0)}, "can leave v0, v1 split"},
		"starts ahead":         {rule(problem.Together{VMs: vms{2, 4}}), steps{migrate(2, 1, 3), start(4, 3)}, "v2 is elsewhere"},
		"own rule kept":        {rule(follows{}), steps{migrate(0, 0, 3), migrate(1, 0, 3, 0)}, ""},
		"own rule broken":      {rule(follows{}), steps{migrate(1, 0, 3), migrate(0, 0, 3, 0)}, "v1 is ahead"},
		"power":                {nil, steps{power(plan.PowerOn, 3), migrate(2, 1, 3, 0), power(plan.PowerOff, 1, 1)}, ""},
		"arrives in the dark":  {nil, steps{power(plan.PowerOn, 3), migrate(2, 1, 3)}, "power_on of h3"},
		"off too early":        {nil, steps{migrate(2, 1, 3), power(plan.PowerOff, 1)}, "power_off of h1 does not wait"},
		"off with a VM":        {nil, steps{power(plan.PowerOff, 1)}, "must be on"},
		"ends before it began": {nil, steps{timed(migrate(0, 0, 3), 2, 1)}, "cannot run from"},
		"no number":            {nil, steps{timed(migrate(0, 0, 3), 0, math.NaN())}, "cannot run from"},
		"starts too early":     {nil, steps{timed(migrate(0, 0, 3), 0, 2), timed(migrate(1, 0, 3, 0), 1, 3)}, "ends at 2 s"},
		"takes turns":          {nil, append(twoAtOnce, timed(migrate(2, 1, 3), 2, 4)), ""},
		"three at once":        {nil, append(twoAtOnce, timed(migrate(2, 1, 3), 1, 4)), "h1 runs 3"},
	} {
		t.Run(name, func(t *testing.T) {
			p := fleet(4, 9, 0, 0, 1, 2, none)
			if c.edit != nil {
				c.edit(p)
			}
			faults := replay.Check(p, &plan.Plan{Steps: c.steps}, endOf(p, c.steps))
			if c.want == "" {
				assert.Empty(t, faults)
				return
			}
			require.Len(t, faults, 1)
			assert.Contains(t, faults[0].Message, c.want)
		})
	}
}

func TestPlanMustReachTheEnd(t *testing.T) {
	p := fleet(2, 9, 0)
	check := func(list steps, end problem.Placement) string {
		return fmt.Sprint(replay.Check(p, &plan.Plan{Steps: list}, end))
	}
	assert.Empty(t, replay.Check(p, nil, p.Start()))
	assert.Contains(t, check(nil, endOf(p, steps{migrate(0, 0, 1)})), "leaves v0 on h0, but the placement has it on h1")
	assert.Contains(t, check(nil, endOf(p, steps{resize(0, 0, []int64{2})})), "another size")
	assert.Contains(t, check(steps{stop(0, 0)}, p.Place([]problem.HostID{none})), "does not mark it")
	assert.Contains(t, check(nil, problem.Placement{}), "has 0 VMs")
}

// Two failures together split this group further, though neither does alone.
func TestTwoFailuresSplitAGroup(t *testing.T) {
	p := fleet(4, 9, 0, 0, 1, 1, 3, 3)
	p.Rules = []problem.Rule{problem.Together{VMs: vms{0, 1, 2, 3}}}
	list := steps{stop(4, 3), stop(5, 3), migrate(0, 0, 2, 0), migrate(1, 0, 2), migrate(2, 1, 2, 1), migrate(3, 1, 2, 1)}
	assert.Contains(t, fmt.Sprint(replay.Check(p, &plan.Plan{Steps: list}, endOf(p, list))), "split")
	list[3].After = []int{0}
	assert.Empty(t, replay.Check(p, &plan.Plan{Steps: list}, endOf(p, list)))
}

func TestFaultsAreCapped(t *testing.T) {
	p := fleet(1, 9, 0)
	assert.Len(t, replay.Check(p, &plan.Plan{Steps: make(steps, 500)}, p.Start()), 100)
}

func TestGarbledStepsDoNotPanic(t *testing.T) {
	actions := []plan.Action{plan.Migrate, plan.Start, plan.Stop, plan.Resize, plan.PowerOn, plan.PowerOff, ""}
	for seed := range uint64(5000) {
		p, list := wander(seed)
		end, dice := endOf(p, list), rand.New(rand.NewPCG(seed, 3))
		step, number := &list[dice.IntN(len(list))], dice.IntN(12)-3
		[]func(){
			func() { step.Action = actions[dice.IntN(len(actions))] },
			func() { step.VM = problem.VMID(number) },
			func() { step.From = problem.HostID(number) },
			func() { step.To = problem.HostID(number) },
			func() { step.Host = problem.HostID(number) },
			func() { step.After = append(step.After, number, number) },
			func() { step.Size = slices.Repeat([]int64{int64(number) << 59}, dice.IntN(4)) },
			func() { end.Host[0] = problem.HostID(number) },
			func() { end.Size[problem.VMID(number)] = nil },
		}[dice.IntN(9)]()
		assert.NotPanics(t, func() { replay.Check(p, &plan.Plan{Steps: list}, end) }, "seed %d", seed)
	}
}

func ExampleCheck() {
	p := fleet(3, 1, 0, 1)
	hasty := &plan.Plan{Steps: []plan.Step{
		{Action: plan.Migrate, VM: 1, From: 1, To: 2},
		{Action: plan.Migrate, VM: 0, From: 0, To: 1},
	}}
	end := p.Place([]problem.HostID{1, 2})
	fmt.Println(replay.Check(p, hasty, end))
	hasty.Steps[1].After = []int{0}
	fmt.Println(replay.Check(p, hasty, end))
	// Output:
	// [{1 the migration of v0 from h0 to h1 can overload h1: it has 1 cpu for VMs and would need 1 more}]
	// []
}

// BenchmarkCheck moves every VM of a full fleet to the next host, and each arrival needs a departure.
func BenchmarkCheck(b *testing.B) {
	const perHost = 6
	for _, hosts := range []int{5000, 25000} {
		for _, shape := range []string{"tokens", "one-by-one", "shuffled"} {
			n := hosts * perHost
			wait := perHost
			if shape == "one-by-one" {
				wait = 1
			}
			current, list := make([]problem.HostID, n), make(steps, n)
			for vm := range n {
				current[vm] = problem.HostID(1 + vm/perHost)
				list[vm] = migrate(problem.VMID(vm), current[vm], current[vm]-1)
				if vm >= wait {
					list[vm].After = []int{vm - wait}
				}
			}
			p := fleet(hosts+1, perHost, current...)
			for vm := problem.VMID(0); int(vm)+perHost < n; vm += 3 {
				p.Rules = append(p.Rules, problem.Apart{VMs: vms{vm, vm + perHost}})
			}
			end := endOf(p, list)
			if shape == "shuffled" {
				list = shuffled(list, 1)
			}
			b.Run(fmt.Sprintf("%s/%d", shape, n), func(b *testing.B) {
				for b.Loop() {
					require.Empty(b, replay.Check(p, &plan.Plan{Steps: list}, end))
				}
			})
		}
	}
}
