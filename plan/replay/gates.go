package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

func (c *checker) checkGates() {
	c.gated = map[int]bool{}
	for rule := range c.model.Gates {
		if c.gated[rule.Rule] = true; !c.full() {
			c.checkGate(rule)
		}
	}
}

// movesOf returns the steps by which the VMs change host, in an order in which they can run.
func (c *checker) movesOf(vms []problem.VMID) []int {
	var moves []int
	for _, vm := range vms {
		for _, i := range c.stepsOf[vm] {
			if changesHost(&c.steps[i]) {
				moves = append(moves, i)
			}
		}
	}
	slices.SortFunc(moves, func(a, b int) int { return c.order.rank[a] - c.order.rank[b] })
	return moves
}

// checkGate makes sure that the gate's VMs move in one order only, and that it admits each arrival.
func (c *checker) checkGate(rule problem.GatedRule) {
	moves := c.movesOf(rule.VMs)
	if len(moves) == 0 {
		return
	}
	gate := rule.Start()
	for _, vm := range rule.VMs {
		if home := c.p.Home(vm); home != problem.NoHost {
			gate.Apply(vm, problem.NoHost, home)
		}
	}
	for k, i := range moves {
		vm := c.steps[i].VM
		from, to := hostsOf(&c.steps[i])
		switch {
		case k > 0 && !c.order.before(moves[k-1], i):
			c.fault(i, "%s does not wait for %s, but %s judges its VMs one at a time",
				c.describe(i), c.describe(moves[k-1]), c.p.Rules[rule.Rule].Name())
			return
		case to != problem.NoHost && !gate.Admits(vm, from, to):
			c.fault(i, "%s breaks %s, as the other VMs then stand", c.describe(i), c.p.Rules[rule.Rule].Name())
			return
		}
		gate.Apply(vm, from, to)
	}
}
