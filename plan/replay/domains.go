package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// checkRations takes the steps of a host, and counts what they bring to it from elsewhere.
func (c *checker) checkRations(host problem.HostID, steps []int) {
	for ration := range c.model.Rations {
		c.checkRoom(steps, ration.Resource, ration.Most[host], 0, "the room for arrivals on "+c.hostName(host), func(i int) int64 {
			step := &c.steps[i]
			from, to := hostsOf(step)
			switch {
			case from == to || c.p.Home(step.VM) == host:
				return 0
			case to == host:
				return c.p.VMs[step.VM].Demand[ration.Resource]
			}
			return -c.p.VMs[step.VM].Demand[ration.Resource]
		})
	}
}

// checkPresences judges the rules that mind only which domains hold some of their VMs.
func (c *checker) checkPresences() {
	now := c.p.Start()
	for _, rule := range c.p.Rules {
		switch rule := rule.(type) {
		case problem.Spread:
			// One that asks for a domain each is a limit.
			if 1 < rule.Min && rule.Min < len(rule.VMs) {
				c.checkPresence(rule, now, c.crossings(rule.VMs, rule.Per, true))
			}
		case problem.Depends:
			if len(rule.VMs) > 0 && !slices.Equal(rule.VMs, rule.Others) {
				c.checkPresence(rule, now, c.crossings(slices.Concat(rule.VMs, rule.Others), rule.Per, false))
			}
		}
	}
}

// crossings returns, in the plan's order, the steps by which the VMs enter or leave a domain.
func (c *checker) crossings(vms []problem.VMID, per string, unlabelledShare bool) []int {
	var steps []int
	for _, vm := range vms {
		for _, i := range c.stepsOf[vm] {
			from, to := hostsOf(&c.steps[i])
			within := from == to
			if per != "" && from != problem.NoHost && to != problem.NoHost {
				value := c.p.Hosts[from].Labels[per]
				within = within || value == c.p.Hosts[to].Labels[per] && (value != "" || unlabelledShare)
			}
			if !within {
				steps = append(steps, i)
			}
		}
	}
	slices.SortFunc(steps, func(a, b int) int { return c.order.rank[a] - c.order.rank[b] })
	return slices.Compact(steps)
}

// checkPresence makes sure that the steps have one order only, and that none leaves the rule more
// broken than at the start. It leaves now, which is the start, as it was.
func (c *checker) checkPresence(rule problem.Rule, now problem.Placement, steps []int) {
	if len(steps) == 0 || c.full() {
		return
	}
	var atStart int64
	for _, breach := range rule.Check(c.p, now) {
		atStart = breach.Amount
	}
	for k, i := range steps {
		if k > 0 && !c.order.before(steps[k-1], i) {
			c.fault(i, "%s does not wait for %s, but under %s VMs change domain one at a time", c.describe(i), c.describe(steps[k-1]), rule.Name())
			break
		}
		_, now.Host[c.steps[i].VM] = hostsOf(&c.steps[i])
		if breaches := rule.Check(c.p, now); len(breaches) > 0 && breaches[0].Amount > atStart {
			c.fault(i, "%s breaks %s: %s", c.describe(i), rule.Name(), breaches[0].Message)
			break
		}
	}
	for _, i := range steps {
		now.Host[c.steps[i].VM] = c.p.Home(c.steps[i].VM)
	}
}
