package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// roomMaker looks for the fewest VMs whose moves, each straight to another host, let a unit in.
type roomMaker struct {
	*Explainer
	unit problem.Unit
	// movable remembers whether some other host has room for a unit.
	movable map[problem.Unit]bool
	work    int
	found   []shift
}

// makeRoom tries every set of one VM on each host, then of two, and so on while its work lasts.
func (e *Explainer) makeRoom(u problem.Unit, all []obstacles) (Change, bool) {
	const mostMoved, work = 12, 8_000_000
	s := e.state
	m := &roomMaker{Explainer: e, unit: u, movable: map[problem.Unit]bool{}, work: work}
	defer e.putBack(u, s.Host(u))
	s.Move(u, problem.NoHost)
	for moved := 1; moved <= mostMoved; moved++ {
		for _, o := range all {
			if m.work <= 0 {
				return Change{}, false
			}
			if !s.Allowed(u, o.host) || !s.Holds(u, o.host) || !m.evict(o.host, m.inTheWay(o.host), nil, moved) {
				continue
			}
			moves := e.movesOf(m.found)
			text := fmt.Sprintf("move %s: %s", count(len(moves), "other VM"), listMoves(moves, mostMoved))
			return Change{Kind: "move", Text: text, Host: e.p.Hosts[o.host].Name, Moves: moves}, true
		}
	}
	return Change{}, false
}

// inTheWay lists the units that might make way, the largest first.
func (m *roomMaker) inTheWay(h problem.HostID) []problem.Unit {
	s := m.state
	units := s.Blockers(slices.Clone(s.Residents(h)), m.unit, h)
	m.work -= 20 * len(units)
	units = slices.DeleteFunc(units, s.Fixed)
	slices.SortFunc(units, func(a, b problem.Unit) int {
		return cmp.Or(cmp.Compare(weight(s.Demand(b), s.Room(h)), weight(s.Demand(a), s.Room(h))), cmp.Compare(a, b))
	})
	return slices.Compact(units)
}

// evict takes exactly left more VMs of the candidates off their hosts, and leaves the state as it was.
func (m *roomMaker) evict(h problem.HostID, candidates, out []problem.Unit, left int) bool {
	s := m.state
	if left == 0 {
		if !s.Accepts(m.unit, h) {
			return false
		}
		s.Move(m.unit, h)
		defer s.Move(m.unit, problem.NoHost)
		return m.rehome(h, out, nil)
	}
	if !m.mayFree(h, candidates, left) {
		return false
	}
	for i, v := range candidates {
		if m.work -= 10; m.work <= 0 {
			return false
		}
		if movable, known := m.movable[v]; len(s.Members(v)) > left || known && !movable {
			continue
		}
		from := s.Host(v)
		s.Move(v, problem.NoHost)
		done := m.evict(h, candidates[i+1:], append(out, v), left-len(s.Members(v)))
		if m.putBack(v, from); done {
			return true
		}
	}
	return false
}

// mayFree is false if not even so many of the largest candidate would free enough.
func (m *roomMaker) mayFree(h problem.HostID, candidates []problem.Unit, left int) bool {
	s := m.state
	m.work -= len(candidates)
	for r, quantity := range s.Demand(m.unit) {
		var largest int64
		for _, v := range candidates {
			largest = max(largest, s.Demand(v)[r])
		}
		if quantity > 0 && (quantity-s.Free(h)[r])/int64(left) > largest {
			return false
		}
	}
	return true
}

// rehome finds the evicted units hosts, on those that are in use if it can.
func (m *roomMaker) rehome(h problem.HostID, out []problem.Unit, shifts []shift) bool {
	s := m.state
	if len(out) == 0 {
		if m.p.MaxMoves != nil && s.Moved() > *m.p.MaxMoves {
			return false
		}
		m.work -= 30 * len(m.p.VMs)
		m.found = slices.Clone(shifts)
		return m.passes(m.p, m.placementAfter(append(shifts, m.shiftOf(m.unit))), s.Members(m.unit))
	}
	v, fits := out[0], false
	for _, on := range []bool{true, false} {
		for to := range problem.HostID(s.Hosts()) {
			if m.work--; m.work <= 0 {
				return false
			}
			if to == h || m.answer.Placement.On[to] != on || !s.Fits(v, to) || !s.Allowed(v, to) {
				continue
			}
			if fits = true; s.Followed(v) && len(m.rules.foreign) > 0 {
				m.work -= len(m.p.VMs)
			}
			if !s.Admits(v, to) {
				continue
			}
			s.Move(v, to)
			done := m.rehome(h, out[1:], append(shifts, m.shiftOf(v)))
			if s.Move(v, problem.NoHost); done {
				return true
			}
		}
	}
	if len(shifts) == 0 {
		m.movable[v] = fits
	}
	return false
}
