package headroom

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// A few VMs that must restart in their own rack would each take a spare host there. It is cheaper
// to clear just their room in each rack, by moving free VMs to one further host.

// clearer makes such room.
type clearer struct {
	*recruiter
	// model is the problem before any failure, which says what may move.
	model *problem.Model
	// filler takes the VMs that make way.
	filler problem.HostID
}

// clearRoom returns the placement, changed so that the cluster needs fewer spares. It stops when the context ends.
func (k *clearer) clearRoom(ctx context.Context) problem.Placement {
	for _, c := range k.clusters {
		off := k.candidates(c)
		k.filler = problem.NoHost
		losses, _ := k.losses(c)
		for hosts := range losses {
			if ctx.Err() != nil {
				break
			}
			k.clearFor(c, hosts, off)
		}
	}
	return k.s.PlacementOf(problem.Layout{Hosts: k.home, Cells: k.cells})
}

func (k *clearer) clearFor(c *cluster, hosts, off []problem.HostID) {
	all := k.lose(hosts)
	defer k.restore(hosts, all)
	for left := k.firstFit(c.targets, k.needy(all)); len(left) > 0; left = k.firstFit(c.targets, left) {
		spares := k.bestSpares(c, left, off)
		switch worthAHost := len(spares) > 0 && k.size(k.demand(left)) > k.size(k.s.Room(spares[0]))/2; {
		case !worthAHost && k.makeWay(c, left[0], off):
		case len(spares) == 0:
			return
		default:
			k.switchOn(c, spares[0])
		}
	}
}

// makeWay clears room for a unit on a host that the rules admit it to.
func (k *clearer) makeWay(c *cluster, u problem.Unit, off []problem.HostID) bool {
	for _, h := range c.targets {
		if k.lost[h] || !k.s.Admits(u, h) || !k.s.CellsHold(u, h) {
			continue
		}
		going := k.wayFor(u, h)
		if going == nil {
			continue
		}
		for _, v := range going {
			if !k.fill(v, off) && !k.stow(c, v) {
				return false
			}
		}
		return true
	}
	return false
}

// wayFor returns free units whose going lets u fit on a host, those that move anyway first, or nil.
func (k *clearer) wayFor(u problem.Unit, h problem.HostID) []problem.Unit {
	original := func(v problem.Unit) problem.Unit { return k.model.UnitOf(k.s.Members(v)[0]) }
	free := slices.DeleteFunc(slices.Clone(k.s.Residents(h)), func(v problem.Unit) bool {
		vm := &k.model.Problem.VMs[k.s.Members(v)[0]]
		return k.home[v] != h || k.s.Social(v) || k.model.Fixed(original(v)) || vm.Evicted ||
			k.filler != problem.NoHost && !k.s.Allowed(v, k.filler)
	})
	slices.SortStableFunc(free, func(v, w problem.Unit) int {
		moved := cmp.Compare(k.model.Moves(original(w), h), k.model.Moves(original(v), h))
		return cmp.Or(moved, cmp.Compare(k.size(k.s.Demand(v)), k.size(k.s.Demand(w))))
	})
	room := slices.Clone(k.s.Free(h))
	for i, v := range free {
		for r, quantity := range k.s.Demand(v) {
			room[r] += quantity
		}
		if problem.Fits(k.s.Demand(u), room) {
			return free[:i+1]
		}
	}
	return nil
}

// stow moves a unit for good to another host in use, where there is no further host.
func (k *clearer) stow(c *cluster, v problem.Unit) bool {
	i := slices.IndexFunc(c.targets, func(h problem.HostID) bool { return h != k.home[v] && k.takes(h, v) })
	if i >= 0 {
		k.settle(v, c.targets[i])
	}
	return i >= 0
}

// fill moves a unit for good to the filler, or to a new one.
func (k *clearer) fill(v problem.Unit, off []problem.HostID) bool {
	if k.filler == problem.NoHost || !k.s.Accepts(v, k.filler) {
		i := slices.IndexFunc(off, func(h problem.HostID) bool { return !k.on[h] && k.s.Accepts(v, h) })
		if i < 0 {
			return false
		}
		k.filler, k.on[off[i]] = off[i], true
	}
	k.settle(v, k.filler)
	return true
}
