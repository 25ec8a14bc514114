package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// checkServices makes sure that at no instant a service serves less than its rate, or than it did
// at the start if that is less. A step may both lower and raise the rate, so steps are halved.
func (c *checker) checkServices() {
	services := c.p.Services()
	if len(services) == 0 {
		return
	}
	start := c.p.Start()
	for _, service := range services {
		var losses []change
		for _, vm := range service.VMs {
			c.checkSizes(&service, vm)
			for _, i := range c.stepsOf[vm] {
				before, during, after := c.sharesAround(&service, i)
				if before > during {
					losses = append(losses, change{2 * i, before - during})
				}
				if after > during {
					losses = append(losses, change{2*i + 1, during - after})
				}
			}
		}
		served := service.Served(c.p, start)
		least := min(served, problem.FullRate)
		if len(losses) == 0 || c.full() {
			continue
		}
		if found, over := c.halved().find(question{losses, served - least, noStep, noStep}); over {
			rate := func(share int64) float64 { return float64(share) / float64(problem.FullRate) * service.Rate }
			c.fault(found.step/2, "%s can break %s: it may then serve a rate of %.7g, which is %.3g too little",
				c.describe(found.step/2), service.Name(), rate(least-found.excess), rate(found.excess))
		}
	}
}

// sharesAround returns what a step's VM serves before, during and after it.
func (c *checker) sharesAround(service *problem.Service, i int) (before, during, after int64) {
	before, after = service.Share(c.sizeBefore[i]), service.Share(c.sizeAfter(i))
	switch c.steps[i].Action {
	case plan.Start:
		before = 0
	case plan.Stop:
		after = 0
	case plan.Migrate:
		during = before
	case plan.Resize:
		least := slices.Clone(c.sizeBefore[i])
		for r, quantity := range c.sizeAfter(i) {
			least[r] = min(least[r], quantity)
		}
		during = service.Share(least)
	}
	return before, during, after
}

// checkSizes keeps a VM within its service's range, unless it runs outside it at the start.
func (c *checker) checkSizes(service *problem.Service, vm problem.VMID) {
	if c.p.Home(vm) != problem.NoHost && !service.InRange(c.p.VMs[vm].Demand) {
		return
	}
	for _, i := range c.stepsOf[vm] {
		if !service.InRange(c.sizeAfter(i)) {
			c.fault(i, "%s gives it a size outside the range of %s", c.describe(i), service.Name())
			return
		}
	}
}
