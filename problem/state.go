package problem

import "slices"

// State is a placement that follows moves, and prices them, without allocating.
//
// It accepts any move, even one that overloads a host or breaks a rule: ask [State.Admits] and
// [State.Fits] first. It is for one goroutine. The slices that it returns are its own, and change
// with the next move.
//
// [State.Move] is the one way to move a unit that a solver needs if no host has cells. With cells it
// chooses them, while [State.MoveIn], [State.MoveWith] and [State.MoveHome] are told them. All units
// are read and set at once in three forms:
//
//	form       by          cells     read        set      as a Placement
//	[]HostID   unit        chosen    Assignment  Assign   Model.Placement
//	Layout     unit        kept      Layout      Restore  Model.PlacementOf
//	Placement  VM          kept      Snapshot    Adopt
type State struct {
	*Model

	host      []HostID
	residents [][]Unit
	// slot is each unit's index among its host's residents.
	slot []int32
	// keptOn marks the hosts that are on even when empty.
	keptOn []bool
	// free is by host and then resource.
	free []int64
	cellState

	tallies []tally
	// placedOf counts the placed VMs of each group.
	placedOf []int32
	// lastHostOf is where a VM of each group last arrived.
	lastHostOf []HostID

	moved, unplaced int
	rules           []Tracker
	excess          int64
	goals           []goalState
	// spared lists the goals that have a Spare part.
	spared []*goalState

	confined    []HostID
	scratch     []int64
	ruleChanges []ruleChange
}

// NewState returns a state in which every unit is on NoHost.
func NewState(m *Model) *State {
	s := &State{
		Model:      m,
		host:       slices.Repeat([]HostID{NoHost}, m.Units()),
		residents:  make([][]Unit, m.Hosts()),
		slot:       make([]int32, m.Units()),
		free:       slices.Clone(m.room),
		cellState:  newCellState(m),
		tallies:    make([]tally, m.domainCount),
		placedOf:   make([]int32, len(m.groups)),
		unplaced:   len(m.unitOf),
		lastHostOf: make([]HostID, len(m.groups)),
		scratch:    make([]int64, m.width),
	}
	for u := range Unit(m.Units()) {
		s.moved += m.Moves(u, NoHost)
	}
	for h := range m.Problem.Hosts {
		s.keptOn = append(s.keptOn, m.Problem.Hosts[h].KeepOn)
	}
	for _, tracked := range m.forms.tracked {
		s.rules = append(s.rules, tracked.start())
	}
	s.startGoals()
	return s
}

// Host returns where a unit is.
func (s *State) Host(u Unit) HostID { return s.host[u] }

// Assignment returns where each unit is.
func (s *State) Assignment() []HostID { return s.host }

// Residents returns the units on a host, in no fixed order.
func (s *State) Residents(h HostID) []Unit { return s.residents[h] }

// Free returns what a host has left of each resource. It is negative where the host is overloaded.
func (s *State) Free(h HostID) []int64 { return s.free[int(h)*s.width:][:s.width] }

// Fits reports whether the host has room for the unit as well, in all and in its cells.
func (s *State) Fits(u Unit, h HostID) bool {
	return Fits(s.Demand(u), s.Free(h)) && (!s.Divided() || s.CellsFit(u, h))
}

// Accepts reports whether the unit fits on the host and the rules admit it.
func (s *State) Accepts(u Unit, h HostID) bool { return s.Fits(u, h) && s.Admits(u, h) }

// Moved returns how many running VMs are not on their current host and in their current cells.
func (s *State) Moved() int { return s.moved }

// Unplaced returns how many VMs are on NoHost.
func (s *State) Unplaced() int { return s.unplaced }

// Excess returns the summed value of the rules' trackers.
func (s *State) Excess() int64 { return s.excess }

// Move puts a unit on a host, or with NoHost takes it off its own. If the host has cells, the unit
// gets its current ones if this is its current host and they have room, or else the tightest that
// have room, or else the least overloaded. So moving a unit back does not undo a move: see [State.MoveWith].
func (s *State) Move(u Unit, to HostID) {
	from := s.host[u]
	if from == to {
		return
	}
	if s.Divided() {
		s.moveAndChoose(u, to)
		return
	}
	s.chargeHosts(from, to, -1)
	s.rehost(u, from, to)
	s.chargeHosts(from, to, 1)
	s.track(u, from, to)
}

func (s *State) rehost(u Unit, from, to HostID) {
	if from == NoHost {
		s.unplaced -= len(s.Members(u))
	} else {
		s.leave(u, from)
	}
	if to == NoHost {
		s.unplaced += len(s.Members(u))
	} else {
		s.arrive(u, to)
	}
	s.host[u] = to
	s.moved += s.Moves(u, to) - s.Moves(u, from)
}

func (s *State) leave(u Unit, h HostID) {
	residents := s.residents[h]
	last := residents[len(residents)-1]
	residents[s.slot[u]], s.slot[last] = last, s.slot[u]
	s.residents[h] = residents[:len(residents)-1]
	s.count(u, h, -1)
}

func (s *State) arrive(u Unit, h HostID) {
	s.slot[u] = int32(len(s.residents[h]))
	s.residents[h] = append(s.residents[h], u)
	s.count(u, h, 1)
}

func (s *State) count(u Unit, h HostID, sign int32) {
	free := s.Free(h)
	for r, quantity := range s.Demand(u) {
		free[r] -= int64(sign) * quantity
	}
	for _, membership := range s.membershipsOf(u) {
		per := s.groups[membership.group].per
		domain := per.offset + per.of[h]
		s.tallies[domain] = s.tallies[domain].add(membership.group, sign*membership.count)
		s.placedOf[membership.group] += sign * membership.count
		if sign > 0 {
			s.lastHostOf[membership.group] = h
		}
	}
}

func (s *State) track(u Unit, from, to HostID) {
	if s.units[u].tracked {
		for _, vm := range s.Members(u) {
			for _, t := range s.trackersOf[vm] {
				s.excess += s.rules[t].Delta(vm, from, to)
				s.rules[t].Apply(vm, from, to)
			}
		}
	}
	for g := range s.goals {
		goal := &s.goals[g]
		if goal.tracker == nil {
			continue
		}
		for _, vm := range s.Members(u) {
			goal.score += goal.tracker.Delta(vm, from, to)
			goal.tracker.Apply(vm, from, to)
		}
	}
}

// Occupy gives an unplaced unit of a model from [CompileSlots] a new demand, spread over so many cells
// as in [VM.Cells].
func (s *State) Occupy(u Unit, demand []int64, cells int) {
	copy(s.Demand(u), demand)
	if s.Divided() {
		s.needs[u] = needIn(s.needs[u].share, demand, cells)
	}
}
