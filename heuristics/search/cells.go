package search

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// cellRepairer is what a repair needs besides where hosts have cells.
//
// Cells add to a host's overload what their own overloads, summed, exceed that of its total by. So they
// share its weights, and a price by totals alone is never too high, which dismisses most exchanges.
type cellRepairer struct {
	// cellOver is the summed overload of each host's cells, by host and then resource.
	cellOver []int64
	// packTried marks the hosts whose cells were packed afresh since they last changed.
	packTried []bool
	// spareCells is by VM, and holds cells between two steps of one operation.
	spareCells []problem.CellSet
	guests     []problem.Unit
	tenants    []tenant
}

func newCellRepairer(m *problem.Model) cellRepairer {
	if !m.Divided() {
		return cellRepairer{}
	}
	return cellRepairer{
		cellOver: make([]int64, m.Hosts()*m.Width()), packTried: make([]bool, m.Hosts()),
		spareCells: make([]problem.CellSet, len(m.Problem.VMs)),
	}
}

// cellOverOf is all zero if no host is divided.
func (w *worker) cellOverOf(h problem.HostID) []int64 {
	if !w.divided {
		return w.nothing
	}
	return w.cellOver[int(h)*w.s.Width():][:w.s.Width()]
}

// readCells takes note of a change in a host's cells. Call refresh next.
func (w *worker) readCells(h problem.HostID) {
	copy(w.cellOverOf(h), w.s.CellOverload(h, nil, nil))
	w.packTried[h] = false
	w.spent += int64(20 + 4*w.s.CellCount(h))
}

// cellPenalty returns what a host's cells add to the cost of its overload.
func (w *worker) cellPenalty(h problem.HostID) float64 {
	penalty, over, slack, weights := 0.0, w.cellOverOf(h), w.slackOf(h), w.weightsOf(h)
	for _, r := range w.s.DividedResources(h) {
		penalty += weights[r] * overload(over[r]+min(slack[r], 0))
	}
	return penalty
}

// cellPenaltyAfter is cellPenalty once a host has traded one part for another.
func (w *worker) cellPenaltyAfter(h problem.HostID, lost, gained part) float64 {
	s := w.s
	if s.CellCount(h) == 0 {
		return 0
	}
	over := s.CellOverload(h, []problem.Unit{lost.u, lost.v}, []problem.Unit{gained.u, gained.v})
	w.spent += int64(60 + 10*s.CellCount(h))
	penalty := 0.0
	for _, r := range s.DividedResources(h) {
		if over[r] > 0 {
			flow := w.demandOf(gained.u)[r] + w.demandOf(gained.v)[r] - w.demandOf(lost.u)[r] - w.demandOf(lost.v)[r]
			penalty += w.weightsOf(h)[r] * overload(over[r]+min(w.slackOf(h)[r]-flow, 0))
		}
	}
	return penalty
}

// single returns the part that is one unit, or nothing for NoUnit.
func single(u problem.Unit) part { return part{u: u, v: problem.NoUnit} }

// cellsTake reports whether no cell of a host is overloaded once a unit has left it and another has
// arrived by move. Either may be NoUnit.
func (w *worker) cellsTake(h problem.HostID, lost, gained problem.Unit) bool {
	if w.s.CellCount(h) == 0 {
		return true
	}
	w.spent += int64(60 + 10*w.s.CellCount(h))
	return slices.Max(w.s.CellOverload(h, []problem.Unit{lost}, []problem.Unit{gained})) == 0
}

// strainsCell reports whether a placed unit has a part in the overload of a cell.
func (w *worker) strainsCell(u problem.Unit) bool {
	for _, vm := range w.s.Members(u) {
		for cell := range w.s.Cells(vm).All() {
			share, _ := w.s.CellNeed(vm)
			for r, free := range w.s.CellFree(w.s.Host(u), cell) {
				if free < 0 && share[r] > 0 {
					return true
				}
			}
		}
	}
	return false
}

// settled reports whether a change of the unit's cells could be a move that it does not make yet.
func (w *worker) settled(u problem.Unit) bool {
	return w.s.Host(u) == w.s.Home(u) && w.s.Shifted(u) < len(w.s.Members(u))
}

// packGuests tries to end the overload of a host's cells by packing afresh the units that move or
// are new, and so may take any cells for nothing.
func (w *worker) packGuests(h problem.HostID) bool {
	s := w.s
	if w.packTried[h] || slices.ContainsFunc(s.DividedResources(h), func(r int) bool { return s.Free(h)[r] < 0 }) {
		return false
	}
	w.guests = w.guests[:0]
	for _, u := range s.Residents(h) {
		if !w.settled(u) {
			w.guests = append(w.guests, u)
		}
	}
	w.spent += int64(200 + 20*len(w.guests)*(len(w.guests)+s.CellCount(h)))
	packed := s.PackCells(h, w.guests, w.spareCells)
	if packed {
		for _, u := range w.guests {
			w.moveWith(u, h, w.spareCells)
		}
	}
	w.packTried[h] = true
	return packed
}

// tenant is a VM's share of one cell.
type tenant struct {
	vm    problem.VMID
	cell  int
	share []int64
}

// shift sends a tenant to another cell of its host, and perhaps a tenant of that cell the other way.
type shift struct {
	going, coming *tenant
	to            int
	delta         float64
}

// mayShift reports whether a placed unit may change its cells.
func (w *worker) mayShift(u problem.Unit) bool {
	s, h := w.s, w.s.Host(u)
	if h != s.Home(u) {
		return true
	}
	targets, _ := s.Targets(u)
	return u != w.held && targets.Has(h) && !w.immobile(u) && w.team.caution != downhill && !s.Problem.VMs[s.Members(u)[0]].Evicted
}

// bestShift returns the shift within a host that lowers the cost of its overload most, moves
// included. Its delta is 0 if there is none.
func (w *worker) bestShift(h problem.HostID) shift {
	s := w.s
	w.tenants = w.tenants[:0]
	for _, u := range s.Residents(h) {
		if w.mayShift(u) && w.restUntil[u] <= w.step {
			for _, vm := range s.Members(u) {
				share, _ := s.CellNeed(vm)
				for cell := range s.Cells(vm).All() {
					w.tenants = append(w.tenants, tenant{vm, cell, share})
				}
			}
		}
	}
	var best shift
	for i := range w.tenants {
		x := &w.tenants[i]
		if slices.Min(s.CellFree(h, x.cell)) >= 0 {
			continue
		}
		for to := range s.CellCount(h) {
			w.considerShift(h, shift{going: x, to: to}, &best)
		}
		for j := range w.tenants {
			w.considerShift(h, shift{going: x, coming: &w.tenants[j], to: w.tenants[j].cell}, &best)
		}
		w.spent += int64(25 * (s.CellCount(h) + len(w.tenants)))
	}
	w.spent += int64(20 * len(w.tenants))
	return best
}

func (w *worker) considerShift(h problem.HostID, c shift, best *shift) {
	s, from, coming := w.s, c.going.cell, w.nothing
	if s.Cells(c.going.vm).Has(c.to) || c.coming != nil && s.Cells(c.coming.vm).Has(from) {
		return
	}
	moves := w.shiftMoves(h, c.going, c.to)
	if c.coming != nil {
		coming, moves = c.coming.share, moves+w.shiftMoves(h, c.coming, from)
	}
	here, there, over := s.CellFree(h, from), s.CellFree(h, c.to), w.cellOverOf(h)
	for _, r := range s.DividedResources(h) {
		flow := c.going.share[r] - coming[r]
		change := min(here[r], 0) + min(there[r], 0) - min(here[r]+flow, 0) - min(there[r]-flow, 0)
		beyond := over[r] + min(w.slackOf(h)[r], 0)
		c.delta += w.weightsOf(h)[r] * (overload(beyond+change) - overload(beyond))
	}
	if c.delta += w.movePrice * float64(moves); c.delta < best.delta && w.affords(moves) {
		*best = c
	}
}

// cellsAfter returns the cells of a tenant's VM once the tenant has gone to another.
func (w *worker) cellsAfter(t *tenant, to int) problem.CellSet {
	return w.s.Cells(t.vm) ^ problem.CellsOf(t.cell, to)
}

// shiftMoves returns how many more VMs would count as moved if a tenant went to another cell.
func (w *worker) shiftMoves(h problem.HostID, t *tenant, to int) int {
	p := w.s.Problem
	if p.Home(t.vm) != h {
		return 0
	}
	return rank(w.cellsAfter(t, to) != p.HomeCells(t.vm)) - rank(w.s.Cells(t.vm) != p.HomeCells(t.vm))
}

func (w *worker) applyShift(h problem.HostID, c shift) {
	send := func(t *tenant, to int) {
		u := w.s.UnitOf(t.vm)
		w.s.CopyCells(u, w.spareCells)
		w.spareCells[t.vm] = w.cellsAfter(t, to)
		w.moveWith(u, h, w.spareCells)
		w.rest(u)
	}
	send(c.going, c.to)
	if c.coming != nil {
		send(c.coming, c.going.cell)
	}
}

// pullHome sends a unit that has changed cells on its current host back to its own, and repairs around it.
func (w *worker) pullHome(u problem.Unit, work int64) {
	if h := w.s.Home(u); w.open.has(h) {
		w.held = u
		w.moveWith(u, h, w.s.Problem.CurrentCells)
		w.repairWithinMoves(work)
	}
}
