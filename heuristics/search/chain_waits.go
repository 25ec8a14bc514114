package search

import "github.com/stowage-solver/stowage/problem"

// waits finds out whether moves can be made one after another, with no VM parked on the way.
//
// A migrating VM holds both its places. It is counted as able to go once enough of the VMs that
// leave its target can go for all that ever arrive there to fit. No order of the other moves can then
// take its room.
type waits struct {
	// asked is, by unit, the last inquiry in which it was looked at, and goes what was found.
	asked   []uint64
	goes    []bool
	inquiry uint64
	// lingering is a stack with the units that have yet to leave each host being looked at.
	lingering []problem.Unit
}

func newWaits(m *problem.Model) waits {
	return waits{asked: make([]uint64, m.Units()), goes: make([]bool, m.Units())}
}

// deadlocked reports whether the chain may have made moves wait for each other. Any such cycle passes
// through a host that a unit was set down on.
func (c *chainer) deadlocked() bool {
	c.inquiry++
	for _, l := range c.links {
		if setDown := l.host == problem.NoHost; !setDown {
			continue
		}
		for _, u := range c.s.Residents(c.s.Host(l.unit)) {
			if c.spent += 8; c.isAway(u) && !c.canGo(u) {
				return true
			}
		}
	}
	return false
}

// canGo reports whether a unit that is away can make its move. One that waits for itself cannot.
func (c *chainer) canGo(u problem.Unit) bool {
	if c.asked[u] == c.inquiry {
		return c.goes[u]
	}
	c.asked[u], c.goes[u] = c.inquiry, false
	first, natives := len(c.lingering), c.natives[c.s.Host(u)]
	for _, v := range natives {
		if c.isAway(v) {
			c.lingering = append(c.lingering, v)
		}
	}
	c.spent += int64(40 + 8*len(natives))
	goes := c.hasRoomBeside(u, c.lingering[first:])
	for i := len(c.lingering) - 1; i >= first && !goes; i-- {
		if c.canGo(c.lingering[i]) {
			last := len(c.lingering) - 1
			c.lingering[i], c.lingering = c.lingering[last], c.lingering[:last]
			goes = c.hasRoomBeside(u, c.lingering[first:])
		}
	}
	c.goes[u], c.lingering = goes, c.lingering[:first]
	return goes
}

// hasRoomBeside reports whether a unit's host, and its cells there, could also hold some units that
// started on that host.
func (c *chainer) hasRoomBeside(u problem.Unit, others []problem.Unit) bool {
	s, h := c.s, c.s.Host(u)
	c.spent += int64(20 * len(others))
	for r, free := range s.Free(h) {
		for _, v := range others {
			free -= s.Demand(v)[r]
		}
		if free < 0 && s.Demand(u)[r] > 0 {
			return false
		}
	}
	for _, vm := range s.Members(u) {
		for cell := range s.Cells(vm).All() {
			for _, r := range s.DividedResources(h) {
				if c.homeLoad(others, cell, r) > s.CellFree(h, cell)[r] {
					return false
				}
			}
		}
	}
	return true
}

// homeLoad returns how much of a resource some units take, at the start, in one cell of their host.
func (c *chainer) homeLoad(units []problem.Unit, cell, r int) (load int64) {
	for _, u := range units {
		for _, vm := range c.s.Members(u) {
			if c.s.Problem.HomeCells(vm).Has(cell) {
				share, _ := c.s.CellNeed(vm)
				load += share[r]
			}
		}
	}
	return load
}
