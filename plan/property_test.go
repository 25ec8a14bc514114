package plan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// rehearsal runs a plan once, and counts everything afresh whenever a step begins.
type rehearsal struct {
	p *problem.Problem
	// now has each VM as its last finished step left it.
	now problem.Placement
	// busy has each VM's step that is under way.
	busy []*plan.Step
}

func (r *rehearsal) holds(vm problem.VMID, wanted func(problem.HostID) bool) bool {
	host, step := r.now.Host[vm], r.busy[vm]
	return host != problem.NoHost && wanted(host) || step != nil && step.To != problem.NoHost && wanted(step.To)
}

func (r *rehearsal) load(host problem.HostID, resource int) (load int64) {
	for vm, step := range r.busy {
		if r.holds(problem.VMID(vm), func(h problem.HostID) bool { return h == host }) {
			size := r.p.Demand(r.now, problem.VMID(vm))[resource]
			if step != nil && step.Action == plan.Resize {
				size = max(size, step.Size[resource])
			}
			load += size
		}
	}
	return load
}

func (r *rehearsal) begin(step *plan.Step) error {
	switch step.Action {
	case plan.PowerOn:
		return nil
	case plan.PowerOff:
		r.now.On[step.Host] = false
		for vm := range r.p.VMs {
			if r.holds(problem.VMID(vm), func(h problem.HostID) bool { return h == step.Host }) {
				return errors.New("the host is not empty")
			}
		}
		return nil
	}
	if r.busy[step.VM] != nil || r.now.Host[step.VM] != max(step.From, step.Host) {
		return errors.New("the VM is busy or elsewhere")
	}
	host := max(step.To, step.Host)
	if host == problem.NoHost {
		r.busy[step.VM] = step
		return nil
	}
	if step.Action == plan.Start && step.Size != nil {
		r.now.Size[step.VM] = step.Size
	}
	before := make([]int64, len(r.p.Resources))
	for resource := range before {
		before[resource] = r.load(host, resource)
	}
	r.busy[step.VM] = step
	for resource, was := range before {
		if load := r.load(host, resource); load > was && load > r.p.Hosts[host].Room(resource) {
			return errors.New("the host is overloaded")
		}
	}
	if step.Action == plan.Resize {
		return nil
	}
	if !r.now.On[host] || r.p.Hosts[host].State != problem.Active {
		return errors.New("the host takes no VMs")
	}
	if i := slices.IndexFunc(r.p.Rules, func(rule problem.Rule) bool { return r.breaks(rule, step) }); i >= 0 {
		return fmt.Errorf("it breaks %+v", r.p.Rules[i])
	}
	return nil
}

func (r *rehearsal) breaks(rule problem.Rule, arrival *plan.Step) bool {
	exceeds := func(guards, counted []problem.VMID, most int, per string) bool {
		here := func(h problem.HostID) bool {
			return h == arrival.To || h != problem.NoHost && per != "" && r.p.Hosts[h].Labels[per] == r.p.Hosts[arrival.To].Labels[per]
		}
		count := func(vms []problem.VMID) int {
			return len(slices.DeleteFunc(slices.Clone(vms), func(vm problem.VMID) bool { return !r.holds(vm, here) }))
		}
		bound := slices.Contains(guards, arrival.VM) || slices.Contains(counted, arrival.VM)
		return bound && !here(arrival.From) && count(guards) > 0 && count(counted) > most
	}
	switch rule := rule.(type) {
	case problem.Apart:
		return exceeds(rule.VMs, rule.VMs, max(rule.Max, 1), rule.Per)
	case problem.Avoid:
		return exceeds(rule.VMs, rule.Others, rule.Max, rule.Per)
	case problem.Only:
		return slices.Contains(rule.VMs, arrival.VM) && !rule.On.Matches(r.p, arrival.To)
	case problem.Never:
		return slices.Contains(rule.VMs, arrival.VM) && rule.On.Matches(r.p, arrival.To)
	}
	return false
}

func (r *rehearsal) finish(step *plan.Step) {
	switch step.Action {
	case plan.PowerOn:
		r.now.On[step.Host] = true
	case plan.PowerOff:
	case plan.Resize:
		r.now.Size[step.VM], r.busy[step.VM] = step.Size, nil
	default:
		r.now.Host[step.VM], r.busy[step.VM] = step.To, nil
	}
}

// rehearse runs the steps with random delays and durations. A step that fails holds both its hosts for good.
func rehearse(p *problem.Problem, steps []plan.Step, end problem.Placement, dice *rand.Rand, failureRate float64) error {
	r := rehearsal{p: p, now: p.Start(), busy: make([]*plan.Step, len(p.VMs))}
	r.now.Size = map[problem.VMID][]int64{}
	var ready, running []int
	waits, waiters, failed := make([]int, len(steps)), make([][]int, len(steps)), map[problem.VMID]bool{}
	for i, step := range steps {
		if waits[i] = len(step.After); waits[i] == 0 {
			ready = append(ready, i)
		}
		for _, j := range step.After {
			waiters[j] = append(waiters[j], i)
		}
	}
	draw := func(from *[]int) int {
		at := dice.IntN(len(*from))
		i := (*from)[at]
		*from = slices.Delete(*from, at, at+1)
		return i
	}
	for haste := dice.Float64() * 1.5; len(ready)+len(running) > 0; {
		if len(running) == 0 || len(ready) > 0 && dice.Float64() < haste {
			i := draw(&ready)
			if err := r.begin(&steps[i]); err != nil {
				return fmt.Errorf("step %d, %+v: %w", i, steps[i], err)
			}
			running = append(running, i)
			continue
		}
		i := draw(&running)
		if dice.Float64() < failureRate {
			failed[steps[i].VM] = true
			continue
		}
		r.finish(&steps[i])
		for _, j := range waiters[i] {
			if waits[j]--; waits[j] == 0 {
				ready = append(ready, j)
			}
		}
	}
	return r.judgeRest(end, failed)
}

// judgeRest judges the placement in which the run came to rest.
func (r *rehearsal) judgeRest(end problem.Placement, failed map[problem.VMID]bool) error {
	for vm, host := range end.Host {
		resized := host == problem.NoHost || slices.Equal(r.p.Demand(r.now, problem.VMID(vm)), r.p.Demand(end, problem.VMID(vm)))
		if len(failed) == 0 && (r.now.Host[vm] != host || !resized) {
			return fmt.Errorf("%s does not end as it should", r.p.VMs[vm].Name)
		}
	}
	for _, rule := range r.p.Rules {
		group, ok := rule.(problem.Together)
		if !ok || slices.ContainsFunc(group.VMs, func(vm problem.VMID) bool { return failed[vm] }) {
			continue
		}
		now, was := group.Check(r.p, r.now), group.Check(r.p, r.p.Start())
		if len(now) > 0 && (len(was) == 0 || now[0].Amount > was[0].Amount) {
			return fmt.Errorf("after failures of %v: %s", failed, now[0].Message)
		}
	}
	return nil
}

// stir returns a placement with no new breach that lies so many random changes from the current
// one. Swaps among them make cycles. It marks some VMs as replaceable.
func stir(p *problem.Problem, dice *rand.Rand, changes int) problem.Placement {
	for vm := range p.VMs {
		p.VMs[vm].Replaceable = dice.IntN(5) == 0
	}
	end := p.Start()
	end.Size, end.Stopped = map[problem.VMID][]int64{}, map[problem.VMID]bool{}
	for range changes {
		next := end.Clone()
		vm, other := problem.VMID(dice.IntN(len(p.VMs))), problem.VMID(dice.IntN(len(p.VMs)))
		switch kind := dice.IntN(20); {
		case kind == 0:
			next.Host[vm], next.Stopped[vm] = problem.NoHost, true
		case kind < 3:
			next.Size[vm] = p.VMs[other].Demand
		case kind < 12:
			next.Host[vm], next.Host[other] = end.Host[other], end.Host[vm]
		default:
			host := problem.HostID(dice.IntN(len(p.Hosts)))
			next.Host[vm] = host
			for _, rule := range p.Rules {
				if group, ok := rule.(problem.Together); ok && slices.Contains(group.VMs, vm) {
					for _, member := range group.VMs {
						next.Host[member] = host
					}
				}
			}
		}
		next.On = p.Place(next.Host).On
		if verdict, err := problem.Check(p, next); err == nil && len(verdict.NewBreaches()) == 0 {
			end = next
		}
	}
	return end
}

// rehearsePlan plans the way to a placement and tries the plan. It tallies what it saw.
func rehearsePlan(t *testing.T, name string, p *problem.Problem, end problem.Placement, dice *rand.Rand, seen map[string]int) {
	t.Helper()
	model, err := problem.Compile(p)
	require.NoError(t, err, name)
	made, err := plan.Make(t.Context(), model, end, plan.Options{})
	if _, stuck := errors.AsType[*plan.Stuck](err); stuck || p.MaxMoves != nil && errors.Is(err, plan.ErrTarget) {
		seen["stuck"]++
		return
	}
	if !assert.NoError(t, err, name) {
		return
	}
	seen["planned"]++
	for _, step := range made.Steps {
		seen[string(step.Action)]++
		if step.Parking {
			seen["parking"]++
		}
	}
	assert.Empty(t, replay.Check(p, made, end), name)
	for _, failureRate := range []float64{0, 0, 0, 0.02, 0.1, 0.1, 0.3, 0.3} {
		if !assert.NoError(t, rehearse(p, made.Steps, end, dice, failureRate), name) {
			return
		}
	}
	// What a run finds wrong with a damaged plan, the replay must find too.
	if len(made.Steps) > 0 {
		made.Steps[dice.IntN(len(made.Steps))].After = nil
		if err := rehearse(p, made.Steps, end, dice, 0); err != nil {
			seen["damaged"]++
			assert.NotEmpty(t, replay.Check(p, made, end), "%s: %v", name, err)
		}
	}
}

func TestTinyPlansSurviveAnyRun(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(6000) {
		p, dice := solvertest.RandomProblem(seed), rand.New(rand.NewPCG(seed, 0))
		rehearsePlan(t, fmt.Sprint("seed ", seed), p, stir(p, dice, 25), dice, seen)
	}
	t.Log(seen)
	for _, kind := range []string{"migrate", "start", "stop", "resize", "power_on", "power_off", "parking", "stuck", "damaged"} {
		assert.Positive(t, seen[kind], kind)
	}
	assert.Greater(t, seen["planned"], 10*seen["stuck"])
}

func TestClusterPlansSurviveAnyRun(t *testing.T) {
	seen := map[string]int{}
	for _, family := range []string{"running", "running-full"} {
		for seed := range uint64(15) {
			instance, err := generate.New(family, generate.Options{Seed: seed, Hosts: 6 + int(seed%10)})
			require.NoError(t, err)
			p, dice := instance.Problem, rand.New(rand.NewPCG(seed, 0))
			rehearsePlan(t, fmt.Sprint(family, " seed ", seed), p, stir(p, dice, len(p.VMs)*int(1+seed%3)), dice, seen)
		}
	}
	t.Log(seen)
	assert.Positive(t, seen["parking"])
	assert.Positive(t, seen["damaged"])
	assert.Greater(t, seen["planned"], seen["stuck"])
}

// crowded returns a tight fleet with many rules. Most groups start whole, and some hosts and limits in breach.
func crowded(dice *rand.Rand) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h := range 4 + dice.IntN(4) {
		labels := map[string]string{"zone": fmt.Sprint(h % 3)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{8, 8}, Labels: labels})
	}
	for vm := range 2*len(p.Hosts) + dice.IntN(5) {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{1 + dice.Int64N(4), dice.Int64N(4)}})
		p.Current = append(p.Current, problem.HostID(vm%len(p.Hosts)))
	}
	some := func(n int) (vms []problem.VMID) {
		for _, vm := range dice.Perm(len(p.VMs))[:n] {
			vms = append(vms, problem.VMID(vm))
		}
		return vms
	}
	for range 1 + dice.IntN(5) {
		per, vms := []string{"", "zone"}[dice.IntN(2)], some(2+dice.IntN(2))
		switch dice.IntN(3) {
		case 0:
			p.Rules = append(p.Rules, problem.Apart{VMs: vms, Max: 1 + dice.IntN(len(vms)-1), Per: per})
		case 1:
			p.Rules = append(p.Rules, problem.Avoid{VMs: some(1 + dice.IntN(2)), Others: vms, Max: dice.IntN(2), Per: per})
		default:
			p.Rules = append(p.Rules, problem.Together{VMs: vms, Per: per})
			for _, vm := range vms[dice.IntN(len(vms)):] {
				p.Current[vm] = p.Current[vms[0]]
			}
		}
	}
	for _, vm := range some(dice.IntN(3)) {
		p.Current[vm] = problem.NoHost
	}
	return p
}

func TestCrowdedPlansSurviveAnyRun(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1000) {
		dice := rand.New(rand.NewPCG(seed, 0))
		p := crowded(dice)
		rehearsePlan(t, fmt.Sprint("seed ", seed), p, stir(p, dice, 40), dice, seen)
	}
	t.Log(seen)
	assert.Positive(t, seen["parking"])
	assert.Greater(t, seen["planned"], seen["stuck"])
}

func TestSolvedPlansSurviveAnyRun(t *testing.T) {
	seen := map[string]int{}
	for _, family := range []string{"running", "running-full"} {
		for seed, goal := range []problem.Goal{problem.Hosts, problem.Balance} {
			instance, err := generate.New(family, generate.Options{Seed: uint64(seed), Hosts: 10})
			require.NoError(t, err)
			p := instance.Problem
			p.Goals = []problem.Goal{goal}
			result, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{Threads: 1})
			require.NoError(t, err)
			rehearsePlan(t, fmt.Sprint(family, " seed ", seed), p, result.Placement, rand.New(rand.NewPCG(uint64(seed), 0)), seen)
		}
	}
	assert.Zero(t, seen["stuck"])
	assert.Positive(t, seen["migrate"])
}
