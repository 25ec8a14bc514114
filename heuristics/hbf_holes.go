package heuristics

import (
	"cmp"
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// holeList keeps some hosts sorted by a key, and then in order of preference. HBF and CSVP search
// such lists for the first host that accepts a unit.
//
// It is a treap. As in a [fitIndex], each node holds the most that a host below it has free, so a
// search passes over full hosts without looking at them.
type holeList struct {
	index *fitIndex
	root  int32
	// nodes is by position in index.hosts, and most by position and then as in index.most.
	nodes []holeNode
	most  []float32
	need  []float32
}

type holeNode struct {
	key         float64
	left, right int32
	listed      bool
}

const (
	noHole = -1
	// holePatience is how many hosts with room may be turned down before a search gives up. Without
	// it, a large group that must stay apart would take quadratic time.
	holePatience = 64
)

func newHoleList(index *fitIndex) *holeList {
	width, hosts := len(index.need), len(index.hosts)
	return &holeList{
		index: index, root: noHole,
		nodes: make([]holeNode, hosts), most: make([]float32, hosts*width), need: make([]float32, width),
	}
}

// hostPositions returns each host's position in a list, or noHole.
func hostPositions(s *problem.State, hosts []problem.HostID) []int32 {
	positions := make([]int32, s.Hosts())
	for h := range positions {
		positions[h] = noHole
	}
	for at, h := range hosts {
		positions[h] = int32(at)
	}
	return positions
}

// put lists the host at a position, or takes note of its new key and free room.
func (l *holeList) put(at int32, key float64) {
	l.drop(at)
	l.nodes[at] = holeNode{key: key, listed: true}
	l.root = l.insert(l.root, at)
}

func (l *holeList) drop(at int32) {
	if l.nodes[at].listed {
		l.root = l.remove(l.root, at)
		l.nodes[at].listed = false
	}
}

func (l *holeList) before(a, b int32) bool {
	return cmp.Or(cmp.Compare(l.nodes[a].key, l.nodes[b].key), cmp.Compare(a, b)) < 0
}

// holePriority scrambles a position, which keeps the treap shallow and every run the same.
func holePriority(at int32) uint64 {
	x := uint64(at+1) * 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0x9e3779b97f4a7c15
}

func (l *holeList) insert(n, at int32) int32 {
	switch {
	case n == noHole || holePriority(at) > holePriority(n):
		l.nodes[at].left, l.nodes[at].right = l.split(n, at)
		n = at
	case l.before(at, n):
		l.nodes[n].left = l.insert(l.nodes[n].left, at)
	default:
		l.nodes[n].right = l.insert(l.nodes[n].right, at)
	}
	return l.summarise(n)
}

func (l *holeList) remove(n, at int32) int32 {
	switch node := &l.nodes[n]; {
	case n == at:
		return l.join(node.left, node.right)
	case l.before(at, n):
		node.left = l.remove(node.left, at)
	default:
		node.right = l.remove(node.right, at)
	}
	return l.summarise(n)
}

func (l *holeList) split(n, at int32) (earlier, later int32) {
	if n == noHole {
		return noHole, noHole
	}
	node := &l.nodes[n]
	if l.before(n, at) {
		node.right, later = l.split(node.right, at)
		return l.summarise(n), later
	}
	earlier, node.left = l.split(node.left, at)
	return earlier, l.summarise(n)
}

func (l *holeList) join(earlier, later int32) int32 {
	if earlier == noHole || later == noHole {
		return max(earlier, later)
	}
	if holePriority(earlier) > holePriority(later) {
		l.nodes[earlier].right = l.join(l.nodes[earlier].right, later)
		return l.summarise(earlier)
	}
	l.nodes[later].left = l.join(earlier, l.nodes[later].left)
	return l.summarise(later)
}

func (l *holeList) mostBelow(n int32) []float32 { return l.most[int(n)*len(l.need):][:len(l.need)] }

// summarise brings a node up to date with its host and its children, and returns it.
func (l *holeList) summarise(n int32) int32 {
	most := l.mostBelow(n)
	clear(most)
	l.index.raise(most, l.index.s.Free(l.index.hosts[n]))
	for _, child := range [...]int32{l.nodes[n].left, l.nodes[n].right} {
		if child == noHole {
			continue
		}
		for i, share := range l.mostBelow(child) {
			if share > most[i] {
				most[i] = share
			}
		}
	}
	return n
}

// holeSearch is a look through the hosts whose keys lie in a range.
type holeSearch struct {
	unit      problem.Unit
	low, high float64
	backwards bool
	// suits, if not nil, is a further test of a host.
	suits func(problem.Unit, problem.HostID) bool

	found    problem.HostID
	refusals int
}

// anyHole is a search of a whole list from its start.
func anyHole(u problem.Unit) holeSearch {
	return holeSearch{unit: u, low: math.Inf(-1), high: math.Inf(1)}
}

// find returns the first host of a search that accepts its unit, or NoHost.
func (l *holeList) find(q holeSearch) problem.HostID {
	clear(l.need)
	l.index.raise(l.need, l.index.s.Demand(q.unit))
	q.found = problem.NoHost
	l.visit(l.root, &q)
	return q.found
}

// visit reports whether the search is over.
func (l *holeList) visit(n int32, q *holeSearch) bool {
	if n == noHole {
		return false
	}
	for i, most := range l.mostBelow(n) {
		if l.need[i] > most {
			return false
		}
	}
	switch node := &l.nodes[n]; {
	case node.key < q.low:
		return l.visit(node.right, q)
	case node.key > q.high:
		return l.visit(node.left, q)
	case q.backwards:
		return l.visit(node.right, q) || l.try(n, q) || l.visit(node.left, q)
	default:
		return l.visit(node.left, q) || l.try(n, q) || l.visit(node.right, q)
	}
}

func (l *holeList) try(n int32, q *holeSearch) bool {
	s, h := l.index.s, l.index.hosts[n]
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
