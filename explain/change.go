package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// Change is something that would let a VM onto a host.
type Change struct {
	// Kind is grow, shrink, drop_rule, unpin, activate, max_moves, move, or several.
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Host is where the VM could then go.
	Host  string `json:"host"`
	Moves []Move `json:"moves,omitempty"`
}

// Move names a VM and the host that it goes to.
type Move struct {
	VM string `json:"vm"`
	To string `json:"to"`
	// Cells are those that it takes there, if any.
	Cells []int `json:"cells,omitempty"`
}

// changes returns the least of each kind of change. It joins kinds only where none is enough alone.
func (e *Explainer) changes(u problem.Unit, all []obstacles) []Change {
	const mostOfAKind, mostTrials = 3, 8
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b obstacles) int {
		return cmp.Or(cmp.Compare(a.count(), b.count()), cmp.Compare(weight(a.short, e.state.Demand(u)), weight(b.short, e.state.Demand(u))))
	})
	var changes []Change
	if change, found := e.makeRoom(u, all); found {
		changes = append(changes, change)
	}
	tried, ofKind, trials, fewest := map[term]bool{}, map[termKind]int{}, 0, 0
	for _, o := range all {
		if trials == mostTrials || fewest > 0 && (o.count() > fewest || fewest > 1) {
			break
		}
		cause := term{ruleTerm, -1} // capacity
		if len(o.terms) > 0 {
			cause = o.terms[0]
		}
		if tried[cause] || ofKind[cause.kind] == mostOfAKind && cause.index >= 0 {
			continue
		}
		trials++
		for _, shrinking := range []bool{false, true} {
			if change, passes := e.lift(u, o, shrinking); passes {
				changes, tried[cause], fewest = append(changes, change), true, o.count()
			}
		}
		if tried[cause] && cause.index >= 0 {
			ofKind[cause.kind]++
		}
	}
	return changes
}

// lift removes every obstacle on a host, and checks that the unit can then go there.
func (e *Explainer) lift(u problem.Unit, o obstacles, shrinking bool) (Change, bool) {
	party := e.state.Members(u)
	if shrinking && (o.short == nil || len(party) > 1 || len(o.terms) > 0) || o.cramped && o.cells == 0 {
		return Change{}, false
	}
	p := *e.p
	p.Hosts, p.VMs, p.Rules = slices.Clone(p.Hosts), slices.Clone(p.VMs), slices.Clone(p.Rules)
	host, first := &p.Hosts[o.host], &p.VMs[party[0]]
	change := Change{Host: host.Name}
	var steps []string
	step := func(kind, format string, args ...any) {
		change.Kind, steps = kind, append(steps, fmt.Sprintf(format, args...))
	}
	if shrinking {
		first.Demand = slices.Clone(first.Demand)
		for r, short := range o.short {
			if first.Demand[r] -= short; short > 0 && first.Demand[r] <= 0 {
				return Change{}, false
			}
		}
		step("shrink", "make %s smaller by %s", first.Name, amounts(&p, o.short))
	} else if o.short != nil {
		host.Capacity = slices.Clone(host.Capacity)
		for r, short := range o.short {
			host.Capacity[r] += short
		}
		step("grow", "add %s to %s%s", amounts(&p, o.short), host.Name, e.widen(host, o))
	}
	for _, t := range o.terms {
		switch {
		case t.kind == ruleTerm:
			p.Rules[t.index] = nil
			step("drop_rule", "drop the rule %s", e.rules.ruleName(t.index))
		case t.kind == pinTerm:
			p.VMs[t.index].Pinned = false
			step("unpin", "unpin %s", p.VMs[t.index].Name)
		case t.kind == movesTerm:
			p.MaxMoves = new(e.state.Moved() + e.state.Moves(u, o.host) - e.state.Moves(u, e.state.Host(u)) - e.state.Shifted(u))
			step("max_moves", "raise max_moves to %d", *p.MaxMoves)
		case host.State == problem.Drain:
			host.State = problem.Active
			step("activate", "do not drain %s", host.Name)
		default:
			host.State = problem.Active
			step("activate", "uncordon %s", host.Name)
		}
	}
	p.Rules = slices.DeleteFunc(p.Rules, func(rule problem.Rule) bool { return rule == nil })
	if change.Text = strings.Join(steps, ", and "); len(steps) > 1 {
		change.Kind = "several"
	}
	arrival := shift{unit: u, to: o.host}
	if o.cramped {
		arrival.cells = []problem.CellSet{o.cells}
	} else if e.state.Divided() {
		defer e.putBack(u, e.state.Host(u))
		e.state.Move(u, o.host)
		arrival = e.shiftOf(u)
	}
	return change, e.passes(&p, e.placementAfter([]shift{arrival}), party)
}

// shift is a unit's move to a host.
type shift struct {
	unit problem.Unit
	to   problem.HostID
	// cells is by member, and nil if no host is divided.
	cells []problem.CellSet
}

func (e *Explainer) placementAfter(shifts []shift) problem.Placement {
	pl := e.answer.Placement.Clone()
	for _, s := range shifts {
		for i, vm := range e.state.Members(s.unit) {
			if pl.Host[vm], pl.On[s.to] = s.to, true; s.cells != nil && pl.Cells != nil {
				pl.Cells[vm] = s.cells[i]
			}
			delete(pl.Stopped, vm)
		}
	}
	return pl
}

func (e *Explainer) movesOf(shifts []shift) []Move {
	var moves []Move
	for _, s := range shifts {
		for i, vm := range e.state.Members(s.unit) {
			move := Move{VM: e.p.VMs[vm].Name, To: e.p.Hosts[s.to].Name}
			if s.cells != nil {
				move.Cells = slices.Collect(s.cells[i].All())
			}
			moves = append(moves, move)
		}
	}
	return moves
}

func listMoves(moves []Move, most int) string {
	var parts []string
	for _, move := range moves {
		part := move.VM + " to " + move.To
		if move.Cells != nil {
			part += " (" + numbered("cell", move.Cells) + ")"
		}
		parts = append(parts, part)
	}
	return list(parts, most)
}
