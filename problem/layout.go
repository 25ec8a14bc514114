package problem

import "slices"

// Assign moves every unit to the host that the assignment gives it. One on its current host gets its
// current cells, and Move chooses for the others. [State.Restore] keeps cells exactly.
func (s *State) Assign(assignment []HostID) {
	if s.Divided() {
		for u, h := range assignment {
			if h == s.Home(Unit(u)) {
				s.MoveHome(Unit(u))
			} else if h != s.host[u] {
				s.Move(Unit(u), NoHost)
			}
		}
	}
	for u, h := range assignment {
		s.Move(Unit(u), h)
	}
}

// Homes returns the assignment of units that the problem starts from.
func (m *Model) Homes() []HostID {
	homes := make([]HostID, len(m.units))
	for u := range m.units {
		homes[u] = m.units[u].home
	}
	return homes
}

// Placement returns the placement of VMs that an assignment of units stands for. Its cells are
// chosen afresh: [State.Snapshot] has a state's own.
func (m *Model) Placement(assignment []HostID) Placement {
	return m.Problem.Place(m.hostsOfVMs(assignment))
}

func (m *Model) hostsOfVMs(assignment []HostID) []HostID {
	hosts := make([]HostID, len(m.unitOf))
	for vm, u := range m.unitOf {
		hosts[vm] = assignment[u]
	}
	return hosts
}

// Layout is where a [State] has everything.
type Layout struct {
	// Hosts is by unit.
	Hosts []HostID
	// Cells is by VM. It is nil if no host is divided.
	Cells []CellSet
}

// Equal reports whether two layouts of one model are the same.
func (l Layout) Equal(other Layout) bool {
	return slices.Equal(l.Hosts, other.Hosts) && slices.Equal(l.Cells, other.Cells)
}

// Layout returns a copy of where everything is.
func (s *State) Layout() Layout {
	return Layout{Hosts: slices.Clone(s.host), Cells: slices.Clone(s.cells)}
}

// Restore puts everything where a layout has it.
func (s *State) Restore(l Layout) {
	for u, h := range l.Hosts {
		s.MoveWith(Unit(u), h, l.Cells)
	}
}

// Adopt puts each unit where a placement has the first of its VMs that is placed, in the placement's
// cells. If that splits a unit, Move chooses its cells.
func (s *State) Adopt(pl Placement) {
	for u := range Unit(s.Units()) {
		h, split := NoHost, false
		for _, vm := range s.Members(u) {
			if h == NoHost {
				h = pl.Host[vm]
			}
			split = split || pl.Host[vm] != pl.Host[s.Members(u)[0]]
		}
		if split {
			s.Move(u, h)
		} else {
			s.MoveWith(u, h, pl.Cells)
		}
	}
}

// Snapshot returns a copy of the state's placement, with its cells.
func (s *State) Snapshot() Placement { return s.PlacementOf(Layout{Hosts: s.host, Cells: s.cells}) }

// PlacementOf returns the placement of VMs that a layout stands for.
func (m *Model) PlacementOf(l Layout) Placement {
	return m.Problem.placeIn(m.hostsOfVMs(l.Hosts), slices.Clone(l.Cells))
}
