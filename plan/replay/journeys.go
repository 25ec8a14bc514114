package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

func (c *checker) hasHost(host problem.HostID) bool { return host >= 0 && int(host) < len(c.p.Hosts) }

func (c *checker) checkEnd() {
	if len(c.end.Host) != len(c.p.VMs) || len(c.end.On) != len(c.p.Hosts) {
		c.fault(noStep, "the placement has %d VMs and %d hosts, but the problem has %d and %d",
			len(c.end.Host), len(c.end.On), len(c.p.VMs), len(c.p.Hosts))
		return
	}
	if c.end.Cells != nil && len(c.end.Cells) != len(c.p.VMs) {
		c.fault(noStep, "the placement has cells for %d VMs, but the problem has %d", len(c.end.Cells), len(c.p.VMs))
	}
	for vm, host := range c.end.Host {
		if host != problem.NoHost && !c.hasHost(host) {
			c.fault(noStep, "%s is placed on a host that does not exist", c.p.VMs[vm].Name)
		}
	}
}

// checkFields makes sure that all that the steps refer to exists.
func (c *checker) checkFields() {
	outOfRange := func(quantity int64) bool { return quantity < 0 || quantity > problem.MaxTotal }
	for i := range c.steps {
		step := &c.steps[i]
		from, to := hostsOf(step)
		switch {
		case !isPower(step) && !arrives(step) && step.Action != plan.Stop && step.Action != plan.Resize:
			c.fault(i, "the action %q is unknown", step.Action)
		case !isPower(step) && (step.VM < 0 || int(step.VM) >= len(c.p.VMs)):
			c.fault(i, "this %s names no VM of the problem", step.Action)
		case step.Action != plan.Start && !c.hasHost(from), step.Action != plan.Stop && !c.hasHost(to):
			c.fault(i, "this %s lacks a host, or names one that does not exist", step.Action)
		case inPlace(step) && (step.FromCells == step.ToCells || step.Action == plan.Evict):
			c.fault(i, "%s goes nowhere", c.describe(i))
		case step.Action == plan.Migrate && c.p.VMs[step.VM].Evicted:
			c.fault(i, "%s can only be evicted, not migrated", c.p.VMs[step.VM].Name)
		case step.Action == plan.Evict && !c.p.VMs[step.VM].Evicted:
			c.fault(i, "%s is evicted, but nothing would replace it", c.p.VMs[step.VM].Name)
		case setsSize(step) && (len(step.Size) != len(c.p.Resources) || slices.ContainsFunc(step.Size, outOfRange)):
			c.fault(i, "%s needs a size with a quantity for each resource, not negative and small enough to count", c.describe(i))
		case slices.ContainsFunc(step.After, func(j int) bool { return j < 0 || j >= len(c.steps) }):
			c.fault(i, "%s waits for a step that does not exist", c.describe(i))
		case slices.Contains(step.After, i):
			c.fault(i, "%s waits for itself", c.describe(i))
		}
	}
}

func (c *checker) checkOrder() {
	sorted, cycles := sortSteps(c.steps)
	for _, cycle := range cycles {
		c.fault(cycle[0], "%s and %s wait for each other, so neither can begin", c.describe(cycle[0]), c.describe(cycle[1]))
	}
	if len(cycles) == 0 {
		c.order = newOrder(c.steps, sorted)
	}
}

func (c *checker) checkJourneys() {
	c.stepsOf = make([][]int, len(c.p.VMs))
	c.sizeBefore = make([][]int64, len(c.steps))
	for _, i := range c.order.sorted {
		if step := &c.steps[i]; !isPower(step) {
			c.stepsOf[step.VM] = append(c.stepsOf[step.VM], i)
		}
	}
	for vm := 0; vm < len(c.p.VMs) && !c.full(); vm++ {
		c.checkJourney(problem.VMID(vm))
	}
}

// checkJourney follows a VM from its current host, cells and size to those of the end.
func (c *checker) checkJourney(id problem.VMID) {
	vm := &c.p.VMs[id]
	host, cells, size, last := c.p.Home(id), c.p.HomeCells(id), vm.Demand, noStep
	for _, i := range c.stepsOf[id] {
		from, to := hostsOf(&c.steps[i])
		fromCells, toCells := cellsOf(&c.steps[i])
		switch {
		case last != noStep && !c.order.before(last, i):
			c.fault(i, "%s does not wait for %s", c.describe(i), c.describe(last))
			return
		case from != host || fromCells != cells:
			c.fault(i, "%s cannot run: %s is then on %s", c.describe(i), vm.Name, c.seatName(host, cells))
			return
		case vm.Pinned && (from != to || fromCells != toCells):
			c.fault(i, "%s is pinned to %s, but leaves it", vm.Name, c.seatName(host, cells))
			return
		case c.steps[i].Action == plan.Evict && (c.steps[i].Parking || to != c.end.Host[id]):
			c.fault(i, "%s is parked on %s, but the host of an evicted VM is only expected", vm.Name, c.hostName(to))
			return
		case from == problem.NoHost && last != noStep && !vm.Replaceable:
			c.fault(i, "%s is stopped and started again, but is not replaceable", vm.Name)
			return
		}
		c.sizeBefore[i] = size
		host, cells, size, last = to, toCells, c.sizeAfter(i), i
	}
	switch {
	case host != c.end.Host[id] || host != problem.NoHost && cells != c.end.CellsOf(id):
		c.fault(last, "the plan leaves %s on %s, but the placement has it on %s",
			vm.Name, c.seatName(host, cells), c.seatName(c.end.Host[id], c.end.CellsOf(id)))
	case host == problem.NoHost && last != noStep && !c.end.Stopped[id]:
		c.fault(last, "%s is stopped, but the placement does not mark it so", vm.Name)
	case host != problem.NoHost && !slices.Equal(size, c.p.Demand(c.end, id)):
		c.fault(last, "the plan leaves %s with another size than the placement gives it", vm.Name)
	}
}

func (c *checker) checkMoves() {
	if c.p.MaxMoves == nil {
		return
	}
	inOrder := plan.Plan{Steps: make([]plan.Step, len(c.steps))}
	for rank, i := range c.order.sorted {
		inOrder.Steps[rank] = c.steps[i]
	}
	if moves := inOrder.Moves(); moves > *c.p.MaxMoves {
		c.fault(noStep, "the plan makes %d moves, but at most %d are allowed", moves, *c.p.MaxMoves)
	}
}

// checkArrivals finds the VMs that go where they may not be, whatever else is there.
func (c *checker) checkArrivals() {
	for i := 0; i < len(c.steps) && !c.full(); i++ {
		step := &c.steps[i]
		switch {
		case !arrives(step) || inPlace(step):
		case c.p.Hosts[step.To].State == problem.Cordoned:
			c.fault(i, "%s arrives on %s, which is cordoned", c.p.VMs[step.VM].Name, c.hostName(step.To))
		case c.p.Hosts[step.To].State == problem.Drain:
			c.fault(i, "%s arrives on %s, which must be drained", c.p.VMs[step.VM].Name, c.hostName(step.To))
		case !c.isTarget(step.VM, step.To):
			c.checkAlone(i)
		}
	}
}

// isTarget reports whether the model lets a VM arrive on a host. One that may stay may not always return.
func (c *checker) isTarget(vm problem.VMID, host problem.HostID) bool {
	targets, _ := c.model.Targets(c.model.UnitOf(vm))
	return targets.Has(host)
}

// checkAlone asks the rules about one arrival in an empty fleet. The model's ban names no rule, and
// may concern only another VM of the unit.
func (c *checker) checkAlone(i int) {
	step := &c.steps[i]
	hosts := slices.Repeat([]problem.HostID{problem.NoHost}, len(c.p.VMs))
	hosts[step.VM] = step.To
	alone := c.p.Place(hosts)
	// The VM has no other company, and to come home is to arrive too.
	fleet := *c.p
	fleet.Current = slices.Repeat([]problem.HostID{problem.NoHost}, len(c.p.VMs))
	if home := c.p.Home(step.VM); home != step.To {
		fleet.Current[step.VM] = home
	}
	for r, rule := range c.p.Rules {
		switch rule.(type) {
		case problem.Budget, problem.Service, problem.Avoid, problem.Depends, problem.Transient:
			// These are judged in the company that the VM has.
			continue
		}
		if c.gated[r] {
			continue
		}
		if breaches := rule.Check(&fleet, alone); len(breaches) > 0 {
			c.fault(i, "%s breaks %s: %s", c.describe(i), rule.Name(), breaches[0].Message)
			return
		}
	}
}

// stay is a VM's time in one domain, from the beginning of one step to the end of another.
// It has noStep for enter if the VM is there at the start, and for leave if it remains.
type stay struct {
	vm           problem.VMID
	domain       int
	enter, leave int
}

func (c *checker) appendStays(stays []stay, vms []problem.VMID, per *problem.Domains) []stay {
	for _, vm := range vms {
		if home := c.p.Home(vm); home != problem.NoHost {
			stays = append(stays, stay{vm, per.Of(home), noStep, noStep})
		}
		for _, i := range c.stepsOf[vm] {
			from, to := hostsOf(&c.steps[i])
			if from != problem.NoHost && to != problem.NoHost && per.Of(from) == per.Of(to) {
				continue
			}
			if from != problem.NoHost {
				stays[len(stays)-1].leave = i
			}
			if to != problem.NoHost {
				stays = append(stays, stay{vm, per.Of(to), i, noStep})
			}
		}
	}
	return stays
}
