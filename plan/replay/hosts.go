package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// stepsByHost lists the steps that touch each host, in an order in which they can run.
func (c *checker) stepsByHost() [][]int {
	stepsOn := make([][]int, len(c.p.Hosts))
	for _, i := range c.order.sorted {
		from, to := hostsOf(&c.steps[i])
		if from != problem.NoHost {
			stepsOn[from] = append(stepsOn[from], i)
		}
		if to != problem.NoHost && to != from {
			stepsOn[to] = append(stepsOn[to], i)
		}
	}
	return stepsOn
}

func (c *checker) checkHosts() {
	start, width := c.p.Start(), len(c.p.Resources)
	used := make([]int64, len(c.p.Hosts)*width)
	occupied := make([]bool, len(c.p.Hosts))
	for vm, host := range start.Host {
		if host != problem.NoHost {
			for r, quantity := range c.p.VMs[vm].Demand {
				used[int(host)*width+r] += quantity
			}
		}
		if last := c.end.Host[vm]; last != problem.NoHost {
			occupied[last] = true
		}
	}
	cellLoads, rations := c.p.CellLoads(start), slices.Collect(c.model.Rations)
	for h, steps := range c.stepsByHost() {
		if c.full() {
			return
		}
		host := problem.HostID(h)
		c.checkCapacity(host, steps, used[h*width:][:width])
		if len(steps) > 0 {
			c.checkCells(host, steps, cellLoads[h])
			c.checkRations(host, steps, rations)
		}
		if !start.On[h] {
			c.checkPowerOn(steps)
		}
		c.checkPowerOff(steps, occupied[h] || c.end.On[h] || c.p.Hosts[h].KeepOn)
		c.checkTurns(host, steps)
	}
}

func (c *checker) checkCapacity(host problem.HostID, steps []int, used []int64) {
	for r := range c.p.Resources {
		c.checkRoom(steps, r, c.p.Hosts[host].Room(r), used[r], c.hostName(host), func(i int) int64 { return c.changeOn(host, i, r) })
	}
}

// checkRations takes the steps of a host, and counts what they bring to it from elsewhere.
func (c *checker) checkRations(host problem.HostID, steps []int, rations []problem.Ration) {
	for _, ration := range rations {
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

// checkRoom makes sure that no order of the steps raises the use of a resource in a place beyond its room.
func (c *checker) checkRoom(steps []int, r int, room, used int64, place string, changeOf func(step int) int64) {
	resource, changes := c.p.Resources[r], c.changes[:0]
	var rises int64
	for _, i := range steps {
		by := changeOf(i)
		if by > problem.MaxTotal-rises {
			c.fault(i, "the plan brings more %s to %s than can be counted", resource.Name, place)
			return
		}
		if by != 0 {
			changes = append(changes, change{i, by})
			rises += max(by, 0)
		}
	}
	c.changes = changes
	if found, over := c.worst.find(question{changes, room - used, noStep, noStep}); over {
		c.fault(found.step, "%s can overload %s: it has %s %s for VMs and would need %s more",
			c.describe(found.step), place, resource.Format(room), resource.Name, resource.Format(found.excess))
	}
}

// changeOn returns what a step does to a host's use of a resource.
func (c *checker) changeOn(host problem.HostID, i, r int) (by int64) {
	if isPower(&c.steps[i]) {
		return 0
	}
	from, to := hostsOf(&c.steps[i])
	if from == host {
		by -= c.sizeBefore[i][r]
	}
	if to == host {
		by += c.sizeAfter(i)[r]
	}
	return by
}

// checkPowerOn takes the steps of a host that starts off. A plan that never switches it leaves that to others.
func (c *checker) checkPowerOn(steps []int) {
	switches := slices.DeleteFunc(slices.Clone(steps), func(i int) bool { return !isPower(&c.steps[i]) })
	if len(switches) == 0 {
		return
	}
	for _, i := range steps {
		precedes := func(on int) bool { return c.steps[on].Action == plan.PowerOn && c.order.before(on, i) }
		if arrives(&c.steps[i]) && !slices.ContainsFunc(switches, precedes) {
			c.fault(i, "%s does not wait for the power_on of %s", c.describe(i), c.hostName(c.steps[switches[0]].Host))
			return
		}
	}
}

func (c *checker) checkPowerOff(steps []int, staysOn bool) {
	first := slices.IndexFunc(steps, func(i int) bool { return c.steps[i].Action == plan.PowerOff })
	if first < 0 {
		return
	}
	off := steps[first]
	if staysOn {
		c.fault(off, "%s is switched off, but must be on at the end", c.hostName(c.steps[off].Host))
		return
	}
	for _, i := range steps {
		switch {
		case i == off:
		case c.steps[i].Action == plan.PowerOff:
			c.fault(i, "%s is switched off twice", c.hostName(c.steps[off].Host))
			return
		case !c.order.before(i, off):
			c.fault(off, "%s does not wait for %s", c.describe(off), c.describe(i))
			return
		}
	}
}

// tolerance, in seconds, allows for times that were rounded when they were written.
const tolerance = 1e-3

func (c *checker) checkTimes() {
	for i := 0; i < len(c.steps) && !c.full(); i++ {
		step := &c.steps[i]
		if sum := step.Start + step.End; math.IsNaN(sum) || math.IsInf(sum, 0) || step.Start < 0 || step.End < step.Start-tolerance {
			c.fault(i, "%s cannot run from %g s to %g s", c.describe(i), step.Start, step.End)
			continue
		}
		for _, earlier := range step.After {
			if ends := c.steps[earlier].End; step.Start < ends-tolerance {
				c.fault(i, "%s starts at %g s, but waits for %s, which ends at %g s", c.describe(i), step.Start, c.describe(earlier), ends)
				break
			}
		}
	}
}

// checkTurns makes sure that the times give a host no more migrations at once than it runs.
func (c *checker) checkTurns(host problem.HostID, steps []int) {
	most := c.p.Migration.WithDefaults().PerHost
	if len(steps) <= most {
		return
	}
	type event struct {
		at       float64
		by, step int
	}
	events := make([]event, 0, 2*len(steps))
	for _, i := range steps {
		if step := &c.steps[i]; step.Action.Transfers() && step.End-tolerance > step.Start {
			events = append(events, event{step.Start, 1, i}, event{step.End - tolerance, -1, i})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.by-b.by, a.step-b.step) })
	running := 0
	for _, e := range events {
		if running += e.by; running > most {
			c.fault(e.step, "%s runs %d migrations at %g s, but at most %d at once are allowed", c.hostName(host), running, e.at, most)
			return
		}
	}
}
