package heuristics

import (
	"math"
	"math/rand/v2"

	"github.com/stowage-solver/stowage/problem"
)

// HostIndex keeps hosts in the order of keys that change, and finds the first or last that accepts
// a unit. Equal keys are in the order of the hosts. It is a treap whose nodes carry profiles, and
// allocates nothing once made.
type HostIndex struct {
	profiler
	s     *problem.State
	nodes []indexNode
	// own is each host's profile, and below that of its subtree. Node 0 is the empty tree.
	own, below []float32
	root       int32
}

type indexNode struct {
	key      float64
	child    [2]int32
	priority uint32
	present  bool
}

// NewHostIndex returns an empty index of a state's hosts.
func NewHostIndex(s *problem.State) *HostIndex {
	x := &HostIndex{profiler: newProfiler(s.Model), s: s, nodes: make([]indexNode, s.Hosts()+1)}
	x.own, x.below = make([]float32, len(x.nodes)*x.length), make([]float32, len(x.nodes)*x.length)
	random := rand.NewPCG(1, 1)
	for n := range x.nodes {
		x.nodes[n].priority = uint32(random.Uint64())
	}
	return x
}

func (x *HostIndex) profile(of []float32, n int32) []float32 {
	return of[int(n)*x.length:][:x.length]
}

// Set adds a host, or takes note of its new key and load.
func (x *HostIndex) Set(h problem.HostID, key float64) {
	x.Remove(h)
	n := int32(h) + 1
	x.nodes[n].key, x.nodes[n].present = key, true
	clear(x.profile(x.own, n))
	x.raise(x.profile(x.own, n), x.s.Free(h))
	x.root = x.insert(x.root, n)
}

// Remove takes a host out, if it is in.
func (x *HostIndex) Remove(h problem.HostID) {
	if n := int32(h) + 1; x.nodes[n].present {
		x.root, x.nodes[n].present = x.remove(x.root, n), false
	}
}

// side returns which child of a node leads to another: 0 for before, 1 for after.
func (x *HostIndex) side(at, n int32) int {
	if a, b := x.nodes[n].key, x.nodes[at].key; a < b || a == b && n < at {
		return 0
	}
	return 1
}

func (x *HostIndex) update(n int32) int32 {
	below, child := x.profile(x.below, n), x.nodes[n].child
	merge(below, x.profile(x.below, child[0]), x.profile(x.below, child[1]))
	merge(below, below, x.profile(x.own, n))
	return n
}

func (x *HostIndex) insert(at, n int32) int32 {
	if at == 0 || x.nodes[n].priority > x.nodes[at].priority {
		x.nodes[n].child = x.split(at, n)
		return x.update(n)
	}
	side := x.side(at, n)
	x.nodes[at].child[side] = x.insert(x.nodes[at].child[side], n)
	merge(x.profile(x.below, at), x.profile(x.below, at), x.profile(x.own, n))
	return at
}

// split divides a tree into the nodes before n and those after it.
func (x *HostIndex) split(at, n int32) (parts [2]int32) {
	if at == 0 {
		return parts
	}
	side := x.side(at, n)
	parts = x.split(x.nodes[at].child[side], n)
	x.nodes[at].child[side] = parts[1-side]
	parts[1-side] = x.update(at)
	return parts
}

func (x *HostIndex) remove(at, n int32) int32 {
	if at == n {
		return x.join(x.nodes[n].child[0], x.nodes[n].child[1])
	}
	side := x.side(at, n)
	x.nodes[at].child[side] = x.remove(x.nodes[at].child[side], n)
	return x.update(at)
}

func (x *HostIndex) join(before, after int32) int32 {
	switch {
	case before == 0 || after == 0:
		return before + after
	case x.nodes[before].priority > x.nodes[after].priority:
		x.nodes[before].child[1] = x.join(x.nodes[before].child[1], after)
		return x.update(before)
	}
	x.nodes[after].child[0] = x.join(before, x.nodes[after].child[0])
	return x.update(after)
}

// First returns the first host with at least a key that accepts the unit, or NoHost.
func (x *HostIndex) First(u problem.Unit, least float64) problem.HostID {
	return x.search(u, 0, least)
}

// Last returns the last host that accepts the unit, or NoHost.
func (x *HostIndex) Last(u problem.Unit) problem.HostID { return x.search(u, 1, math.Inf(-1)) }

func (x *HostIndex) search(u problem.Unit, side int, least float64) problem.HostID {
	few, confined := x.s.Confined(u)
	if !confined {
		x.lookFor(x.s.Demand(u))
		return problem.HostID(x.find(x.root, u, side, least) - 1)
	}
	best := int32(0)
	for _, h := range few {
		n := int32(h) + 1
		if x.nodes[n].present && x.nodes[n].key >= least && (best == 0 || x.side(best, n) == side) && x.s.Accepts(u, h) {
			best = n
		}
	}
	return problem.HostID(best - 1)
}

func (x *HostIndex) find(at int32, u problem.Unit, side int, least float64) int32 {
	for at != 0 && x.mayFit(x.profile(x.below, at)) {
		node := &x.nodes[at]
		if node.key >= least {
			if found := x.find(node.child[side], u, side, least); found != 0 {
				return found
			}
			if x.mayFit(x.profile(x.own, at)) && x.s.Accepts(u, problem.HostID(at-1)) {
				return at
			}
		}
		at = node.child[1-side]
	}
	return 0
}
