package problem

import "slices"

// cellState is the part of a [State] that only a divided problem has.
type cellState struct {
	// cells is by VM, and cellFree by host, cell and resource.
	cells    []CellSet
	cellFree []int64
	// shifted is by unit: see [State.Shifted].
	shifted []int32
	// chosen is by VM, and passes the cells of a move. The others are room for trials.
	chosen    []CellSet
	trialFree []int64
	lodgers   []lodger
}

func newCellState(m *Model) cellState {
	if !m.Divided() {
		return cellState{}
	}
	c := cellState{cells: make([]CellSet, len(m.unitOf)), chosen: make([]CellSet, len(m.unitOf)), shifted: make([]int32, m.Units())}
	for _, d := range m.divisions {
		c.cellFree = append(c.cellFree, d.room...)
	}
	return c
}

// Cells returns the cells that a VM takes on its host.
func (s *State) Cells(vm VMID) CellSet {
	if s.cells == nil {
		return 0
	}
	return s.cells[vm]
}

// CopyCells writes the cells of a unit's VMs to a list by VM, from which [State.MoveWith] can give
// them back. If no host is divided, it does nothing.
func (s *State) CopyCells(u Unit, cells []CellSet) {
	if s.Divided() {
		for _, vm := range s.Members(u) {
			cells[vm] = s.cells[vm]
		}
	}
}

// CellFree returns what a cell has left of each resource. It is negative where the cell is
// overloaded, and 0 for a resource that is not divided.
func (s *State) CellFree(h HostID, cell int) []int64 {
	return s.cellFree[s.cellStart[h]+cell*s.width:][:s.width]
}

func (s *State) freeCells(h HostID) []int64 { return s.cellFree[s.cellStart[h]:s.cellStart[h+1]] }

// Overloaded reports whether a host, or one of its cells, holds more than it has room for.
func (s *State) Overloaded(h HostID) bool {
	return slices.Min(s.Free(h)) < 0 || s.CellCount(h) > 0 && slices.Min(s.freeCells(h)) < 0
}

// CellsFit reports whether the host's cells have room for the unit as well, whatever its totals.
func (s *State) CellsFit(u Unit, h HostID) bool {
	if s.CellCount(h) == 0 {
		return true
	}
	if members := s.Members(u); len(members) == 1 {
		return s.divisions[h].fits(s.freeCells(h), s.needs[members[0]])
	}
	return s.choose(u, h, s.freeCells(h))
}

// choose puts in chosen the cells that Move gives a unit where so much is free. For a unit of
// several VMs it reports whether they have room.
func (s *State) choose(u Unit, h HostID, free []int64) bool {
	d, members := s.divisions[h], s.Members(u)
	if h == s.Home(u) && s.homeHolds(u, free) {
		for _, vm := range members {
			s.chosen[vm] = s.Problem.HomeCells(vm)
		}
		return true
	}
	if len(members) == 1 {
		s.chosen[members[0]] = d.pick(free, s.needs[members[0]])
		return true
	}
	s.lodgers = s.appendLodgers(s.lodgers[:0], u)
	fits := d.pack(free, s.lodgers) == packed
	for _, l := range s.lodgers {
		s.chosen[l.vm] = l.given
	}
	return fits
}

// homeHolds reports whether a running unit's current cells have room for it.
func (s *State) homeHolds(u Unit, free []int64) bool {
	d, holds := s.divisions[s.Home(u)], true
	for _, vm := range s.Members(u) {
		n, cells := s.needs[vm], s.Problem.HomeCells(vm)
		holds = holds && cells.Len() == d.taken(n) && cells&^d.open(free, n.share) == 0
		d.add(free, n.share, cells, 1)
	}
	for _, vm := range s.Members(u) {
		d.add(free, s.needs[vm].share, s.Problem.HomeCells(vm), -1)
	}
	return holds
}

// moveAndChoose is Move on a divided problem.
func (s *State) moveAndChoose(u Unit, to HostID) {
	switch {
	case to == NoHost:
	case to == s.Home(u) && s.Pinned(u):
		s.MoveHome(u)
		return
	default:
		s.choose(u, to, s.freeCells(to))
	}
	s.MoveWith(u, to, s.chosen)
}

// MoveIn puts a unit of one VM in the given cells of a host, which may be the one that it is on.
func (s *State) MoveIn(u Unit, to HostID, cells CellSet) {
	if s.Divided() {
		s.chosen[s.Members(u)[0]] = cells
	}
	s.MoveWith(u, to, s.chosen)
}

// MoveHome puts a unit where the problem starts it, in its current cells whether they have room or not.
func (s *State) MoveHome(u Unit) { s.MoveWith(u, s.Home(u), s.Problem.CurrentCells) }

// MoveWith is MoveIn for any unit. It reads the cells of the unit's VMs from a list by VM, in
// which nil means none.
func (s *State) MoveWith(u Unit, to HostID, cells []CellSet) {
	from := s.host[u]
	if !s.Divided() {
		s.Move(u, to)
		return
	}
	other := to
	if from == to {
		if from == NoHost || !slices.ContainsFunc(s.Members(u), func(vm VMID) bool { return s.cells[vm] != cellsAt(cells, vm) }) {
			return
		}
		other = NoHost
	}
	s.chargeHosts(from, other, -1)
	for _, vm := range s.Members(u) {
		s.recell(vm, from, to, cellsAt(cells, vm))
	}
	if from != to {
		s.rehost(u, from, to)
	}
	s.chargeHosts(from, other, 1)
	if from != to {
		s.track(u, from, to)
	}
}

func cellsAt(cells []CellSet, vm VMID) CellSet {
	if cells == nil {
		return 0
	}
	return cells[vm]
}

// recell takes a VM out of its cells on one host, and puts it in some on another or the same.
func (s *State) recell(vm VMID, from, to HostID, cells CellSet) {
	share := s.needs[vm].share
	if from != NoHost {
		s.divisions[from].add(s.freeCells(from), share, s.cells[vm], -1)
		s.countShift(vm, from, -1)
	}
	s.cells[vm] = 0
	if to != NoHost {
		s.cells[vm] = cells & firstCells(s.CellCount(to))
		s.divisions[to].add(s.freeCells(to), share, s.cells[vm], 1)
		s.countShift(vm, to, 1)
	}
}

// countShift counts a VM as moved, or stops to, if it is on its current host in other cells.
func (s *State) countShift(vm VMID, h HostID, sign int) {
	if h == s.Problem.Home(vm) && s.cells[vm] != s.Problem.HomeCells(vm) {
		s.moved += sign
		s.shifted[s.unitOf[vm]] += int32(sign)
	}
}

// Shifted returns how many VMs of a unit are on their current host, but in other cells.
func (s *State) Shifted(u Unit) int {
	if s.shifted == nil {
		return 0
	}
	return int(s.shifted[u])
}

// CellOverload sums, by resource, the overload that a host's cells would have if some of its units
// left and then others arrived: by MoveHome if it is their current host, and otherwise by Move. It
// passes over NoUnit. The result is good until the next call of any method.
func (s *State) CellOverload(h HostID, leaving, arriving []Unit) []int64 {
	d, free := s.divisions[h], s.freeCells(h)
	if len(leaving)+len(arriving) > 0 {
		s.trialFree = append(s.trialFree[:0], free...)
		free = s.trialFree
	}
	for _, u := range leaving {
		if u != NoUnit {
			for _, vm := range s.Members(u) {
				d.add(free, s.needs[vm].share, s.cells[vm], -1)
			}
		}
	}
	for _, u := range arriving {
		if u != NoUnit {
			cells := s.Problem.CurrentCells
			if h != s.Home(u) {
				cells = s.chosen
				s.choose(u, h, free)
			}
			for _, vm := range s.Members(u) {
				d.add(free, s.needs[vm].share, cellsAt(cells, vm), 1)
			}
		}
	}
	clear(s.scratch)
	for _, r := range d.resources {
		for i := r; i < len(free); i += s.width {
			s.scratch[r] -= min(free[i], 0)
		}
	}
	return s.scratch
}

// PackCells looks for cells in which some of a host's units would all have room while its others
// stay. It writes them to a list by VM, for [State.MoveWith], and reports whether it found any.
func (s *State) PackCells(h HostID, units []Unit, cells []CellSet) bool {
	d := s.divisions[h]
	s.trialFree, s.lodgers = append(s.trialFree[:0], s.freeCells(h)...), s.lodgers[:0]
	for _, u := range units {
		s.lodgers = s.appendLodgers(s.lodgers, u)
	}
	for _, l := range s.lodgers {
		d.add(s.trialFree, l.share, s.cells[l.vm], -1)
	}
	if slices.Min(s.trialFree) < 0 || d.pack(s.trialFree, s.lodgers) != packed {
		return false
	}
	for _, l := range s.lodgers {
		cells[l.vm] = l.given
	}
	return true
}
