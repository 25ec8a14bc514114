package replay

import (
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// thoroughLooks is how many VMs may be looked at to judge the tracked rules from scratch after every
// step. A larger plan has each judged so only after the steps that leave its tracker above 0.
const thoroughLooks = 2_000_000

// trackedRules counts the trackers of each rule that no other form states in full.
func (c *checker) trackedRules() map[int]int {
	rules := map[int]int{}
	for r := range c.model.LinearRules {
		switch c.p.Rules[r].(type) {
		case problem.Spread, problem.Depends, problem.Transient:
		default:
			if !c.gated[r] {
				rules[r]++
			}
		}
	}
	return rules
}

// checkTrackedRules judges those rules after each step, and reports the first new breach of each.
func (c *checker) checkTrackedRules() {
	rules, trackers := c.trackedRules(), map[int][]problem.TrackedRule{}
	// A tracker does not see sizes.
	resizes := slices.ContainsFunc(c.steps, func(step plan.Step) bool { return setsSize(&step) })
	if !resizes && float64(len(rules))*float64(len(c.steps))*float64(len(c.p.VMs)) > thoroughLooks {
		for tracked := range c.model.Trackers {
			trackers[tracked.Rule] = append(trackers[tracked.Rule], tracked)
		}
	}
	for _, r := range slices.Sorted(maps.Keys(rules)) {
		var suspects map[int]bool
		if _, binds := c.p.Rules[r].(problem.RuleBinder); binds && rules[r] == 1 && len(trackers[r]) == 1 {
			if suspects = c.suspects(trackers[r][0]); len(suspects) == 0 {
				continue
			}
		}
		if !c.full() {
			c.checkTrackedRule(c.p.Rules[r], suspects)
		}
	}
}

// suspects returns the steps of a tracker's VMs after which its value is above 0.
func (c *checker) suspects(rule problem.TrackedRule) map[int]bool {
	var moves []int
	if len(rule.VMs) == len(c.p.VMs) {
		moves = slices.DeleteFunc(slices.Clone(c.order.sorted), func(i int) bool { return !changesHost(&c.steps[i]) })
	} else {
		moves = c.movesOf(rule.VMs)
	}
	if len(moves) == 0 {
		return nil
	}
	tracker, value := rule.Start(), int64(0)
	move := func(vm problem.VMID, from, to problem.HostID) {
		value += tracker.Delta(vm, from, to)
		tracker.Apply(vm, from, to)
	}
	for _, vm := range rule.VMs {
		if home := c.p.Home(vm); home != problem.NoHost {
			move(vm, problem.NoHost, home)
		}
	}
	suspects := map[int]bool{}
	for _, i := range moves {
		from, to := hostsOf(&c.steps[i])
		if move(c.steps[i].VM, from, to); value > 0 {
			suspects[i] = true
		}
	}
	return suspects
}

// checkTrackedRule judges a rule after each of the suspect steps, or with nil after all.
func (c *checker) checkTrackedRule(rule problem.Rule, suspects map[int]bool) {
	now := c.p.Start()
	now.Size, now.Stopped = map[problem.VMID][]int64{}, map[problem.VMID]bool{}
	residents := make([]int, len(c.p.Hosts))
	for _, host := range now.Host {
		if host != problem.NoHost {
			residents[host]++
		}
	}
	old := map[string][]problem.Violation{}
	for _, breach := range rule.Check(c.p, now) {
		breach.VMs = slices.Sorted(slices.Values(breach.VMs))
		old[breach.Where] = append(old[breach.Where], breach)
	}
	isNew := func(breach problem.Violation) bool {
		return !slices.ContainsFunc(old[breach.Where], func(was problem.Violation) bool { return covers(was, breach) })
	}
	for _, i := range c.order.sorted {
		if isPower(&c.steps[i]) {
			continue
		}
		if c.apply(i, now, residents); suspects != nil && !suspects[i] {
			continue
		}
		breaches := rule.Check(c.p, now)
		if at := slices.IndexFunc(breaches, isNew); at >= 0 {
			c.fault(i, "%s breaks %s: %s", c.describe(i), rule.Name(), breaches[at].Message)
			return
		}
	}
}

// apply does a VM's step to a placement, in which only the hosts that are needed are on.
func (c *checker) apply(i int, now problem.Placement, residents []int) {
	step := &c.steps[i]
	from, to := hostsOf(step)
	if now.Host[step.VM] = to; now.Cells != nil {
		_, now.Cells[step.VM] = cellsOf(step)
	}
	if from != problem.NoHost {
		residents[from]--
		now.On[from] = residents[from] > 0 || c.p.Hosts[from].KeepOn
	}
	if to == problem.NoHost {
		now.Stopped[step.VM] = true
		return
	}
	residents[to]++
	now.On[to] = true
	delete(now.Stopped, step.VM)
	if setsSize(step) {
		now.Size[step.VM] = step.Size
	}
}

// covers reports whether a breach is no worse than an old one, whose VMs are in order.
func covers(old, breach problem.Violation) bool {
	return breach.Amount <= old.Amount && !slices.ContainsFunc(breach.VMs, func(vm problem.VMID) bool {
		_, tookPart := slices.BinarySearch(old.VMs, vm)
		return !tookPart
	})
}
