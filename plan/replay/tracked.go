package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// trackedRules returns the rules that no form but a tracker states in full.
func (c *checker) trackedRules() []problem.Rule {
	if !c.model.Tracked() {
		return nil
	}
	var ungated []problem.Rule
	for r, rule := range c.p.Rules {
		if !c.gated[r] {
			ungated = append(ungated, rule)
		}
	}
	return slices.DeleteFunc(ungated, func(rule problem.Rule) bool {
		switch rule.(type) {
		case problem.Apart, problem.Avoid, problem.Together, problem.Only, problem.Never, problem.Budget, problem.Skew, problem.Service,
			problem.Spread, problem.Depends, problem.Transient:
			return true
		case problem.RuleBinder:
			alone := *c.p
			alone.Rules = []problem.Rule{rule}
			model, err := problem.Compile(&alone)
			return err == nil && !model.Tracked()
		}
		return false
	})
}

// checkTrackedRules judges those rules after each step, and reports the first new breach of each.
func (c *checker) checkTrackedRules() {
	for _, rule := range c.trackedRules() {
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
			c.apply(i, now, residents)
			breaches := rule.Check(c.p, now)
			if at := slices.IndexFunc(breaches, isNew); at >= 0 {
				c.fault(i, "%s breaks %s: %s", c.describe(i), rule.Name(), breaches[at].Message)
				break
			}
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
