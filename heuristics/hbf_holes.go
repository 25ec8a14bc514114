package heuristics

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// holePatience is how many hosts with room may be turned down before a search gives up. Without it,
// a large group that must stay apart would take quadratic time.
const holePatience = 64

// holeSearch is the backfill of HBF and CSVP: a look through the hosts of a [HostIndex] whose keys
// lie in a range, which may give up.
type holeSearch struct {
	unit      problem.Unit
	low, high float64
	// side is 0 to start from the lowest key, and 1 from the highest.
	side int
	// suits, if not nil, is a further test of a host.
	suits func(problem.Unit, problem.HostID) bool

	found    problem.HostID
	refusals int
}

// anyHole is a search of a whole index from its start.
func anyHole(u problem.Unit) holeSearch {
	return holeSearch{unit: u, low: math.Inf(-1), high: math.Inf(1)}
}

// in returns the first host that accepts the unit, or NoHost.
func (q holeSearch) in(x *HostIndex) problem.HostID {
	x.lookFor(x.s.Demand(q.unit))
	q.found = problem.NoHost
	q.visit(x, x.root)
	return q.found
}

// visit reports whether the search is over.
func (q *holeSearch) visit(x *HostIndex, n int32) bool {
	if n == 0 || !x.mayFit(x.profile(x.below, n)) {
		return false
	}
	switch node := &x.nodes[n]; {
	case node.key < q.low:
		return q.visit(x, node.child[1])
	case node.key > q.high:
		return q.visit(x, node.child[0])
	default:
		return q.visit(x, node.child[q.side]) || q.try(x.s, problem.HostID(n-1)) || q.visit(x, node.child[1-q.side])
	}
}

func (q *holeSearch) try(s *problem.State, h problem.HostID) bool {
	if !s.Fits(q.unit, h) {
		return false
	}
	if (q.suits == nil || q.suits(q.unit, h)) && s.Admits(q.unit, h) {
		q.found = h
		return true
	}
	q.refusals++
	return q.refusals >= holePatience
}

// forwardFiller is first fit over all hosts for a run of units, during which no unit leaves a host.
type forwardFiller struct {
	last    problem.Unit
	at      int
	started bool
}

// place returns the host that it puts the unit on, or NoHost.
func (f *forwardFiller) place(index *fitIndex, u problem.Unit) problem.HostID {
	// The hosts that refused a unit refuse its like too, unless one of them is its home.
	if s := index.s; !f.started || s.Compare(u, f.last) != 0 || !movesFreely(s.Model, u) {
		f.at = 0
	}
	f.last, f.at, f.started = u, index.placeFirst(u, f.at), true
	return index.s.Host(u)
}
