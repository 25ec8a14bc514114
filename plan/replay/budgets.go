package replay

import (
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// checkBudgets makes sure that no instant has more of a budget's VMs on the move than it allows.
// A step both takes from a budget and gives back, so steps are halved.
func (c *checker) checkBudgets() {
	check := func(rule int, budget problem.Budget) {
		flights := c.flights(budget.VMs)
		if len(flights) <= 2*budget.Max || c.full() {
			return
		}
		if found, over := c.halved().find(question{flights, int64(budget.Max), noStep, noStep}); over {
			c.fault(found.step/2, "%s can break %s: %d of its VMs may then be on the move, but at most %d at once are allowed",
				c.describe(found.step/2), c.p.Rules[rule].Name(), int64(budget.Max)+found.excess, budget.Max)
		}
	}
	for rule, budget := range c.model.Budgets {
		check(rule, budget)
	}
	// The model states a budget of none as a restriction.
	for r, rule := range c.p.Rules {
		if budget, is := rule.(problem.Budget); is && budget.Max == 0 {
			check(r, budget)
		}
	}
}

// flights returns a rise and a fall, in halved steps, for each move of the VMs. One that is stopped
// and started again is on the move until the start ends.
func (c *checker) flights(vms []problem.VMID) (changes []change) {
	for _, vm := range vms {
		steps := c.stepsOf[vm]
		for k, i := range steps {
			switch action := c.steps[i].Action; {
			case action.Transfers():
				changes = append(changes, change{2 * i, 1}, change{2*i + 1, -1})
			case action == plan.Stop && k+1 < len(steps):
				changes = append(changes, change{2 * i, 1}, change{2*steps[k+1] + 1, -1})
			}
		}
	}
	return changes
}

// halved answers questions about the graph in which step i is two: its beginning 2i and its end 2i+1.
func (c *checker) halved() *closures {
	if c.worstHalved != nil {
		return c.worstHalved
	}
	halves, sorted := make([]plan.Step, 2*len(c.steps)), make([]int, 0, 2*len(c.steps))
	for _, i := range c.order.sorted {
		after := make([]int, len(c.order.after[i]))
		for k, earlier := range c.order.after[i] {
			after[k] = 2*earlier + 1
		}
		halves[2*i].After, halves[2*i+1].After = after, []int{2 * i}
		sorted = append(sorted, 2*i, 2*i+1)
	}
	c.worstHalved = newClosures(newOrder(halves, sorted))
	return c.worstHalved
}
