package moldable

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// noVM stands for no VM.
const noVM problem.VMID = -1

// loose reports whether a VM may start, stop and move by itself.
func (c *cluster) loose(vm problem.VMID) bool {
	u := c.state.UnitOf(vm)
	return !c.state.Pinned(u) && len(c.state.Members(u)) == 1
}

// roomFor returns what a running VM could take of its host. It is good until the next call.
func (c *cluster) roomFor(vm problem.VMID) []int64 {
	for r, free := range c.freeOn(c.genes[vm].host) {
		c.trying[r] = c.size(vm)[r] + max(0, free)
	}
	return c.trying
}

// headroom returns how much more a running VM could serve where it is.
func (c *cluster) headroom(vm problem.VMID) int64 {
	if c.isMisplaced(c.genes[vm]) {
		return 0
	}
	return c.serviceOf[vm].Share(c.roomFor(vm)) - c.shares[vm]
}

// resize sizes a running VM for a share, if its host has the room.
func (c *cluster) resize(vm problem.VMID, share int64) {
	size := c.sizing
	if c.serviceOf[vm].SizeFor(size, share); problem.Fits(size, c.roomFor(vm)) {
		c.change(gene{vm, c.genes[vm].host, max(1, share)})
	}
}

// grow makes a running VM serve more, by up to a share.
func (c *cluster) grow(vm problem.VMID, share int64) {
	if share = min(share, c.headroom(vm)); share > 0 {
		c.resize(vm, c.shares[vm]+share)
	}
}

func (c *cluster) stop(vm problem.VMID) { c.change(gene{vm, problem.NoHost, asGiven}) }

// offers returns the most that a new VM of the service could serve on a host.
func (c *cluster) offers(s *service, h problem.HostID) int64 {
	if !problem.Fits(s.Min, c.freeOn(h)) {
		return 0
	}
	for r, free := range c.freeOn(h) {
		c.trying[r] = max(0, free)
	}
	return s.Share(c.trying)
}

// start runs one more VM of a service on a host, sized for up to a share, if it can.
func (c *cluster) start(s *service, h problem.HostID, share int64) bool {
	if share = min(share, c.offers(s, h)); share <= 0 {
		return false
	}
	if s.SizeFor(c.trying, share); !problem.Fits(c.trying, c.freeOn(h)) {
		return false
	}
	vm := c.idleFor(s, h)
	if vm != noVM {
		c.change(gene{vm, h, share})
	}
	return vm != noVM
}

// idleFor picks a VM to run on a host: the one whose home it is, else a new one, else one that migrates.
func (c *cluster) idleFor(s *service, h problem.HostID) problem.VMID {
	if slices.ContainsFunc(s.running, func(vm problem.VMID) bool { return c.genes[vm].host == h }) {
		return noVM
	}
	for _, home := range []problem.HostID{h, problem.NoHost} {
		for _, vm := range s.VMs {
			if c.p.Home(vm) == home && c.mayRun(vm, h) {
				return vm
			}
		}
	}
	if i := slices.IndexFunc(s.VMs, func(vm problem.VMID) bool { return c.mayRun(vm, h) }); i >= 0 {
		return s.VMs[i]
	}
	return noVM
}

// mayRun reports whether a VM is idle, and the rules let it run on a host.
func (c *cluster) mayRun(vm problem.VMID, h problem.HostID) bool {
	if c.genes[vm].host != problem.NoHost || c.p.MaxMoves != nil && c.moved >= *c.p.MaxMoves && c.migrates(vm, h) {
		return false
	}
	return c.loose(vm) && c.state.Admits(c.state.UnitOf(vm), h)
}

// release takes as much of its service's surplus as it can from a VM, and stops one that is not needed.
func (c *cluster) release(vm problem.VMID) {
	switch surplus := -c.serviceOf[vm].lack(); {
	case surplus >= c.shares[vm] && c.loose(vm):
		c.stop(vm)
	case surplus >= 0:
		c.resize(vm, c.shares[vm]-surplus)
	}
}

// provide brings a service up to its rate, and off the hosts that are closed to it, as far as the
// hosts that are on allow. If wake says so, given the size of the next VM, it turns to the others, in order.
func (c *cluster) provide(s *service, order []problem.HostID, wake func(size []int64) bool) {
	mark, before := len(c.journal), min(s.served, problem.FullRate)
	for _, vm := range slices.Clone(s.running) {
		if c.loose(vm) && (c.isMisplaced(c.genes[vm]) || c.state.InBreach(c.state.UnitOf(vm))) {
			c.stop(vm)
		}
	}
	if c.fill(s, order, wake); s.served < before {
		c.undo(mark)
		c.fill(s, order, wake)
	}
}

func (c *cluster) fill(s *service, order []problem.HostID, wake func(size []int64) bool) {
	for _, vm := range s.running {
		if !s.InRange(c.size(vm)) {
			c.resize(vm, c.shares[vm])
		}
		c.grow(vm, s.lack())
	}
	for h := problem.HostID(0); int(h) < c.state.Hosts() && s.lack() > 0; h++ {
		if c.state.On(h) {
			c.start(s, h, s.lack())
		}
	}
	if s.lack() <= 0 {
		return
	}
	size := make([]int64, c.width)
	if s.SizeFor(size, s.lack()); !wake(size) {
		return
	}
	for i := 0; i < len(order) && s.lack() > 0; i++ {
		c.start(s, order[i], s.lack())
	}
	// With no VM left to start, small ones give way to larger ones elsewhere.
	for _, h := range order {
		if s.lack() <= 0 || len(s.running) == 0 {
			return
		}
		least := slices.MinFunc(s.running, func(a, b problem.VMID) int { return int(c.shares[a] - c.shares[b]) })
		if mark, served := len(c.journal), s.served; c.loose(least) && c.offers(s, h) > c.shares[least] {
			c.stop(least)
			if c.start(s, h, s.lack()); s.served <= served {
				c.undo(mark)
			}
		}
	}
}

// spareOfActive returns what each host that is on, and takes VMs, has free.
func (c *cluster) spareOfActive() [][]int64 {
	var spare [][]int64
	for h := range problem.HostID(c.state.Hosts()) {
		if c.state.On(h) && c.p.Hosts[h].State == problem.Active {
			spare = append(spare, c.freeOn(h))
		}
	}
	return spare
}
