package plan

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// parcel is migrations of a blocked job that can be parked together: those of one unit.
type parcel struct {
	legs    []legID
	seconds float64
	// frees says that some other job can run as soon as the parcel has left.
	frees bool
}

// parkOne breaks a deadlock by moving the cheapest VM that is in the way to a host where it can wait.
func (q *sequencer) parkOne(blocked []jobID) bool {
	// Looking at a few dozen jobs finds a cheap one, and keeps a knot of thousands linear.
	const window = 48
	for ; len(blocked) > 0 && q.looks > 0; blocked = blocked[min(len(blocked), window):] {
		var parcels []parcel
		for _, j := range blocked[:min(len(blocked), window)] {
			parcels = q.appendParcels(parcels, j)
		}
		slices.SortStableFunc(parcels, func(a, b parcel) int {
			return cmp.Or(-compareFlags(a.frees, b.frees), cmp.Compare(len(a.legs), len(b.legs)), cmp.Compare(a.seconds, b.seconds))
		})
		for _, p := range parcels {
			if spot, cells := q.findSpot(p.legs); spot != problem.NoHost {
				q.chose = q.chose || q.parked > 0
				q.park(p.legs, spot, cells)
				return true
			}
		}
	}
	return false
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (q *sequencer) appendParcels(parcels []parcel, j jobID) []parcel {
	if !q.mayStart(j) {
		return parcels
	}
	first := len(parcels)
	for _, id := range q.jobs[j].legs {
		l := &q.legs[id]
		if _, parked := q.parkedOn[l.VM]; parked || l.Action != Migrate {
			continue
		}
		i := slices.IndexFunc(parcels[first:], func(p parcel) bool {
			return q.model.UnitOf(q.legs[p.legs[0]].VM) == q.model.UnitOf(l.VM)
		})
		if i < 0 {
			i, parcels = len(parcels)-first, append(parcels, parcel{})
		}
		p := &parcels[first+i]
		p.legs, p.seconds = append(p.legs, id), p.seconds+l.End
	}
	kept := parcels[:first]
	for _, p := range parcels[first:] {
		var gives []claim
		for _, id := range p.legs {
			gives = append(gives, q.legs[id].gives...)
		}
		if slices.ContainsFunc(gives, q.contended) || len(q.rulesOf[q.legs[p.legs[0]].VM]) > 0 {
			p.frees = q.frees(gives, j)
			kept = append(kept, p)
		}
	}
	return kept
}

// frees reports whether giving the claims back would let a job other than the giver run.
func (q *sequencer) frees(gives []claim, giver jobID) bool {
	for _, c := range gives {
		q.levels[c.ledger] = q.levels[c.ledger].give(c.level)
	}
	frees := slices.ContainsFunc(gives, func(c claim) bool {
		return slices.ContainsFunc(q.ledgers[c.ledger].takers, func(j jobID) bool {
			return j != giver && q.inKnot[j] && !q.done[j] && q.affords(q.levels, q.jobs[j].takes)
		})
	})
	for _, c := range gives {
		q.levels[c.ledger] = q.levels[c.ledger].take(c.level)
	}
	return frees
}

// findSpot returns a host on which the legs' VMs can wait, and the cells of each. It prefers one that
// is on, and where they take no room that another job needs. A single VM may also wait in other cells
// of the host that it leaves, or of the one that it goes to.
func (q *sequencer) findSpot(legs []legID) (problem.HostID, []problem.CellSet) {
	head := &q.legs[legs[0]]
	unit, hosts := q.model.UnitOf(head.VM), q.model.Hosts()
	size := make([]int64, q.model.Width())
	for _, id := range legs {
		for r, quantity := range q.legs[id].size {
			size[r] += quantity
		}
	}
	var takes []claim
	var rulesAllow func(problem.HostID) bool
	var cells, bestCells []problem.CellSet
	best, bestFaults := problem.NoHost, 4
	mayLeave := head.From != head.To || mayReturn(q.model, head.VM)
	for i := 0; i < hosts && bestFaults > 0; i++ {
		h := problem.HostID((q.nextSpot + i) % hosts)
		q.looks--
		if (h == head.From || h == head.To) && (len(legs) > 1 || q.model.Problem.CellsTaken(head.VM, h) == 0) {
			continue
		}
		if h != head.From && (!mayLeave || !q.hasRoom(h, size) || !q.model.Allowed(unit, h)) {
			continue
		}
		if takes, cells = q.priceWait(takes[:0], cells[:0], legs, h); len(cells) < len(legs) {
			continue
		}
		faults := 0
		if !q.from.On[h] && !q.to.On[h] {
			faults++
		}
		if slices.ContainsFunc(takes, q.wouldContend) {
			faults += 2
		}
		if faults >= bestFaults || !q.affords(q.levels, takes) {
			continue
		}
		if rulesAllow == nil {
			rulesAllow = q.parkingRules(legs)
		}
		if rulesAllow(h) && q.objection(legs, func(*leg) problem.HostID { return h }) < 0 {
			best, bestFaults, bestCells = h, faults, slices.Clone(cells)
		}
	}
	if best != problem.NoHost {
		q.nextSpot = int(best) + 1
	}
	return best, bestCells
}

// priceWait appends what the legs' VMs take to wait on a host, and the cells of each. It stops at one
// that finds no cells.
func (q *sequencer) priceWait(takes []claim, cells []problem.CellSet, legs []legID, h problem.HostID) ([]claim, []problem.CellSet) {
	for _, id := range legs {
		l := &q.legs[id]
		chosen, found := q.waitingCells(l, h, takes)
		if !found {
			break
		}
		_, entered := (&Step{From: l.From, To: h, FromCells: l.FromCells, ToCells: chosen}).cellsCrossed()
		takes, cells = q.lodging(q.arrival(takes, l.VM, l.size, h, l.From), l.VM, h, entered), append(cells, chosen)
	}
	return mergeClaims(takes), cells
}

func (q *sequencer) hasRoom(h problem.HostID, size []int64) bool {
	for r, quantity := range size {
		if quantity > 0 && quantity > q.levels[q.ofHost(h, r)].free {
			return false
		}
	}
	return true
}

func (q *sequencer) wouldContend(c claim) bool {
	return !q.ledgers[c.ledger].holds(q.levels[c.ledger].take(q.pending[c.ledger]).take(c.level))
}

// parkingRules returns a test of whether gatherings, and limits that have no ledger there, let the
// legs' VMs wait on a host. Such a limit must hold with every VM that is ever in the domain.
func (q *sequencer) parkingRules(legs []legID) func(problem.HostID) bool {
	from, to := q.legs[legs[0]].From, q.legs[legs[0]].To
	inParcel := func(vm problem.VMID) bool {
		return slices.ContainsFunc(legs, func(id legID) bool { return q.legs[id].VM == vm })
	}
	var stayWithin []*problem.Domains
	ever := map[limitDomain]level{}
	own := map[int32]level{}
	for _, id := range legs {
		for _, g := range q.gatherings[q.legs[id].VM] {
			// Members start and stop without waiting for one that ends in the domain where it began.
			minds := func(vm problem.VMID) bool {
				runs := max(q.from.Host[vm], q.to.Host[vm]) != problem.NoHost
				return !inParcel(vm) && (q.at[vm] != problem.NoHost || runs && sameDomain(g.per, from, to))
			}
			if slices.ContainsFunc(g.vms, minds) {
				stayWithin = append(stayWithin, g.per)
			}
		}
		for _, bound := range q.bound[q.legs[id].VM] {
			own[bound.limit] = own[bound.limit].plus(bound.level)
		}
	}
	for id := range own {
		limit := &q.limits[id]
		q.looks -= 10 * (len(limit.If) + len(limit.Of))
		limit.each(func(vm problem.VMID, counts level) {
			if inParcel(vm) {
				return
			}
			visits := []problem.HostID{q.from.Host[vm], q.to.Host[vm]}
			if spot, parked := q.parkedOn[vm]; parked {
				visits = append(visits, spot)
			}
			for i, h := range visits {
				again := slices.ContainsFunc(visits[:i], func(other problem.HostID) bool { return sameDomain(limit.Per, h, other) })
				if h != problem.NoHost && !again {
					key := limitDomain{id, int32(limit.Per.Of(h))}
					ever[key] = ever[key].plus(counts)
				}
			}
		})
	}
	return func(h problem.HostID) bool {
		for id, counts := range own {
			limit := &q.limits[id]
			key := limitDomain{id, int32(limit.Per.Of(h))}
			if sameDomain(limit.Per, h, from) {
				continue
			}
			// A VM that leaves a domain where the limit is broken cannot come back.
			home, booked := q.ofDomain[limitDomain{id, int32(limit.Per.Of(from))}]
			if booked && sameDomain(limit.Per, from, to) && !q.ledgers[home].holds(q.ledgers[home].start) {
				return false
			}
			if _, booked := q.ofDomain[key]; booked {
				continue
			}
			l := ledger{guarded: !limit.spreads}
			if !l.holds(level{free: int64(limit.Max)}.take(ever[key]).take(counts)) {
				return false
			}
		}
		return !slices.ContainsFunc(stayWithin, func(per *problem.Domains) bool { return !sameDomain(per, h, from) })
	}
}

// park runs a new job that takes the legs' VMs to a spot, and makes the legs start from there.
func (q *sequencer) park(legs []legID, spot problem.HostID, cells []problem.CellSet) {
	blocked := q.legs[legs[0]].job
	j := q.newJob(slices.Clone(q.jobs[blocked].after)...)
	for i, id := range legs {
		l := q.legs[id]
		detour := q.addLeg(j, Migrate, l.VM, l.From, spot, l.size)
		q.legs[detour].Parking, q.parkedOn[l.VM] = true, spot
		q.legs[detour].ToCells, q.legs[id].From, q.legs[id].FromCells = cells[i], spot, cells[i]
		q.jobs[blocked].after = append(q.jobs[blocked].after, detour)
		q.parked++
	}
	q.rebook(blocked)
	q.enlist(j)
	q.run(j)
	q.ready = append(q.ready, blocked)
}

// enlist adds the newest job to those that are being ordered.
func (q *sequencer) enlist(j jobID) {
	q.done, q.inKnot, q.jobs[j].takes = append(q.done, false), append(q.inKnot, true), nil
	q.rebook(j)
}

// rebook renews the claims of a job that has not run, whose legs have changed.
func (q *sequencer) rebook(j jobID) {
	for _, c := range q.jobs[j].takes {
		l, less := &q.ledgers[c.ledger], level{-c.free, -c.guards}
		l.takers = slices.DeleteFunc(l.takers, func(taker jobID) bool { return taker == j })
		l.pending, q.pending[c.ledger] = l.pending.plus(less), q.pending[c.ledger].plus(less)
	}
	q.jobs[j].takes = nil
	for _, id := range q.jobs[j].legs {
		q.jobs[j].takes = q.price(q.jobs[j].takes, id)
	}
	q.book(j)
	for _, c := range q.jobs[j].takes {
		q.pending[c.ledger] = q.pending[c.ledger].plus(c.level)
	}
}
