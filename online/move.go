package online

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Move moves a VM to a host that accepts it as things stand. Use it to apply a step of a plan for a
// [Cluster.Snapshot], which may no longer hold. The cluster chooses its cells: see [Cluster.MoveIn].
func (c *Cluster) Move(name, host string) error {
	c.lock()
	defer c.mutex.Unlock()
	u, h, err := c.named(name, host)
	if err != nil || c.tenants[u].host == h {
		return err
	}
	c.refresh()
	return c.moveIfAccepted(u, h)
}

// MoveGroup moves all of some VMs or none, each to the host given for its name. It is for VMs that must
// stay together, as [Cluster.Move] lets none of them go first. They are judged as if all had left.
func (c *Cluster) MoveGroup(hosts map[string]string) error {
	c.lock()
	defer c.mutex.Unlock()
	type journey struct {
		unit     problem.Unit
		from, to problem.HostID
		cells    problem.CellSet
	}
	c.refresh()
	var journeys []journey
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		u, h, err := c.named(name, hosts[name])
		if err != nil {
			return err
		}
		if t := &c.tenants[u]; t.host != h {
			journeys = append(journeys, journey{u, t.host, h, t.cells})
		}
	}
	for _, j := range journeys {
		c.move(j.unit, problem.NoHost)
	}
	for _, j := range journeys {
		if err := c.moveIfAccepted(j.unit, j.to); err != nil {
			for _, back := range journeys {
				c.moveIn(back.unit, back.from, back.cells)
			}
			return err
		}
	}
	return nil
}

// MoveIn is [Cluster.Move] to given cells, which may be on the VM's own host. Use it with the ToCells
// of a plan's step.
func (c *Cluster) MoveIn(name, host string, cells problem.CellSet) error {
	c.lock()
	defer c.mutex.Unlock()
	u, h, err := c.named(name, host)
	if err != nil {
		return err
	}
	if err := c.checkCells(u, &c.hosts[h], &cells); err != nil {
		return err
	}
	c.refresh()
	entered, reason := cells&^c.tenants[u].cells, ""
	if c.tenants[u].host != h {
		entered, reason = cells, c.state.Refusal(u, h)
	}
	for cell := range entered.All() {
		share, _ := c.state.CellNeed(problem.VMID(u))
		for _, r := range c.state.DividedResources(h) {
			if reason == "" && share[r] > max(0, c.state.CellFree(h, cell)[r]) {
				reason = fmt.Sprintf("has too little %s in cell %d", c.resources[r].Name, cell)
			}
		}
	}
	if reason != "" {
		return c.refusal(u, h, reason)
	}
	c.moveIn(u, h, cells)
	return nil
}

func (c *Cluster) named(vm, host string) (problem.Unit, problem.HostID, error) {
	u, noVM := c.vmNamed(vm)
	h, noHost := c.hostNamed(host)
	return u, h, cmp.Or(noVM, noHost)
}

func (c *Cluster) moveIfAccepted(u problem.Unit, h problem.HostID) error {
	if reason := c.state.Refusal(u, h); reason != "" {
		return c.refusal(u, h, reason)
	}
	c.move(u, h)
	return nil
}

func (c *Cluster) refusal(u problem.Unit, h problem.HostID, reason string) error {
	return fmt.Errorf("VM %q %w by host %q: %s", c.tenants[u].name, ErrRefused, c.hosts[h].Name, reason)
}
