package online

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

// Cells returns the cells of its host that a VM runs or is reserved in. It is empty if the VM is
// unknown, or takes none.
func (c *Cluster) Cells(vm string) problem.CellSet {
	c.lock()
	defer c.mutex.Unlock()
	u, known := c.byName[vm]
	if !known {
		return 0
	}
	if c.lacksCells(u) {
		c.refresh()
	}
	return c.tenants[u].cells
}

// AddIn is [Cluster.Add] for a VM whose cells are known.
func (c *Cluster) AddIn(vm VM, host string, cells problem.CellSet) error {
	return c.add(vm, host, &cells)
}

// cellsTaken returns how many cells of a host a slot's VM takes.
func (s *slots) cellsTaken(u problem.Unit, host *problem.Host) int {
	if len(host.Cells) == 0 {
		return 0
	}
	alone := problem.Problem{Hosts: []problem.Host{*host}, VMs: []problem.VM{{Demand: s.demandOf(u), Cells: int(s.tenants[u].span)}}}
	return alone.CellsTaken(0, 0)
}

// checkCells says why a slot's VM cannot be in those cells of a host, or with nil in any, whatever their room.
func (s *slots) checkCells(u problem.Unit, host *problem.Host, cells *problem.CellSet) error {
	switch name, taken := s.tenants[u].name, s.cellsTaken(u, host); {
	case taken > len(host.Cells):
		return fmt.Errorf("VM %q spreads over %d cells, but host %q has %d", name, taken, host.Name, len(host.Cells))
	case cells == nil:
	case *cells>>len(host.Cells) != 0:
		return fmt.Errorf("VM %q is given a cell that host %q lacks: it has %d, counted from 0", name, host.Name, len(host.Cells))
	case cells.Len() != taken:
		return fmt.Errorf("VM %q takes %d of the cells of host %q, but is given %d", name, taken, host.Name, cells.Len())
	}
	return nil
}

// lacksCells reports whether a VM is on a host whose cells the next compilation must choose for it.
func (c *Cluster) lacksCells(u problem.Unit) bool {
	t := &c.tenants[u]
	return t.host != problem.NoHost && t.cells == 0 && c.cellsTaken(u, &c.hosts[t.host]) > 0
}

// redivide prepares the VMs of a host for its replacement. Those whose cells it lacks get others.
func (c *Cluster) redivide(h problem.HostID, host *problem.Host) error {
	if len(host.Cells)+len(c.hosts[h].Cells) == 0 {
		return nil
	}
	var displaced []problem.Unit
	for u := range problem.Unit(len(c.tenants)) {
		if c.tenants[u].host != h || c.checkCells(u, host, &c.tenants[u].cells) == nil {
			continue
		}
		if err := c.checkCells(u, host, nil); err != nil {
			return err
		}
		displaced = append(displaced, u)
	}
	for _, u := range displaced {
		c.tenants[u].cells = 0
	}
	return nil
}

// seatAll puts the VMs into a new state: first those whose cells are known, and then the others,
// packed together.
func (c *Cluster) seatAll() {
	s, lacking := c.state, map[problem.HostID][]problem.Unit{}
	for u := range problem.Unit(len(c.tenants)) {
		if t := &c.tenants[u]; s.Divided() && c.lacksCells(u) {
			lacking[t.host] = append(lacking[t.host], u)
		} else {
			s.MoveIn(u, t.host, t.cells)
		}
	}
	if len(lacking) == 0 {
		return
	}
	packed := make([]problem.CellSet, len(c.tenants))
	for h := range problem.HostID(len(c.hosts)) {
		fits := len(lacking[h]) > 0 && s.PackCells(h, lacking[h], packed)
		for _, u := range lacking[h] {
			if fits {
				s.MoveWith(u, h, packed)
			} else {
				s.Move(u, h)
			}
			c.tenants[u].cells = s.Cells(problem.VMID(u))
		}
	}
}
