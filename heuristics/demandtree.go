package heuristics

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// demandTree holds the units still to be placed, and finds the one with the largest dot product
// with a direction among those that a host accepts. It is a k-d tree over runs of like units, and
// searches it by branch and bound.
type demandTree struct {
	s     *problem.State
	runs  []run
	nodes []demandNode
	// boxes has, for each node, the least and then the most demand of each resource below it.
	boxes []int64

	// The search in progress.
	host      problem.HostID
	free      []int64
	direction []float64
	best      float64
	bestRun   int
	bestLeaf  int
}

// run is the units left of one like.
type run struct {
	units []problem.Unit
	// refusedBy is the last host whose rules refused the run. Filling that host will not change it.
	refusedBy problem.HostID
}

// demandNode covers runs[first:end]. A leaf has no children, and drops each run that is used up.
type demandNode struct {
	first, end          int
	parent, left, right int
	empty               bool
}

func newDemandTree(s *problem.State, units []problem.Unit) *demandTree {
	t := &demandTree{s: s}
	units = bySizeDecreasing(s.Model, units)
	for first := 0; first < len(units); {
		end := first + 1
		for end < len(units) && s.Compare(units[first], units[end]) == 0 &&
			movesFreely(s.Model, units[first]) && movesFreely(s.Model, units[end]) {
			end++
		}
		t.runs = append(t.runs, run{units: units[first:end], refusedBy: problem.NoHost})
		first = end
	}
	t.build(0, len(t.runs), -1, Scarcity(s.Model))
	return t
}

func (t *demandTree) box(n int) (least, most []int64) {
	width := t.s.Width()
	return t.boxes[2*n*width:][:width], t.boxes[(2*n+1)*width:][:width]
}

func (t *demandTree) build(first, end, parent int, weights []float64) int {
	const runsPerLeaf = 8
	n := len(t.nodes)
	t.nodes = append(t.nodes, demandNode{first: first, end: end, parent: parent})
	t.boxes = append(t.boxes, make([]int64, 2*t.s.Width())...)
	t.refresh(n)
	if end-first <= runsPerLeaf {
		return n
	}
	least, most := t.box(n)
	widest := 0
	for r := range least {
		if float64(most[r]-least[r])*weights[r] > float64(most[widest]-least[widest])*weights[widest] {
			widest = r
		}
	}
	slices.SortFunc(t.runs[first:end], func(a, b run) int {
		return cmp.Compare(t.s.Demand(a.units[0])[widest], t.s.Demand(b.units[0])[widest])
	})
	middle := (first + end) / 2
	left := t.build(first, middle, n, weights)
	right := t.build(middle, end, n, weights)
	t.nodes[n].left, t.nodes[n].right = left, right
	return n
}

// refresh shrinks a node's box to what is left below it.
func (t *demandTree) refresh(n int) {
	node := &t.nodes[n]
	least, most := t.box(n)
	for r := range least {
		least[r], most[r] = math.MaxInt64, 0
	}
	node.empty = true
	include := func(low, high []int64) {
		node.empty = false
		for r := range least {
			least[r], most[r] = min(least[r], low[r]), max(most[r], high[r])
		}
	}
	if node.left == 0 {
		for _, run := range t.runs[node.first:node.end] {
			include(t.s.Demand(run.units[0]), t.s.Demand(run.units[0]))
		}
		return
	}
	for _, child := range [...]int{node.left, node.right} {
		if !t.nodes[child].empty {
			include(t.box(child))
		}
	}
}

func (t *demandTree) empty() bool { return t.nodes[0].empty }

// takeBest removes and returns the best unit for a host, or NoUnit if it accepts none.
func (t *demandTree) takeBest(h problem.HostID, direction []float64) problem.Unit {
	t.host, t.free, t.direction, t.best = h, t.s.Free(h), direction, -1
	if t.promise(0) > t.best {
		t.search(0)
	}
	if t.best < 0 {
		return problem.NoUnit
	}
	run, leaf := &t.runs[t.bestRun], &t.nodes[t.bestLeaf]
	u := run.units[0]
	if run.units = run.units[1:]; len(run.units) == 0 {
		leaf.end--
		*run = t.runs[leaf.end]
		for n := t.bestLeaf; n >= 0; n = t.nodes[n].parent {
			t.refresh(n)
		}
	}
	return u
}

// promise returns the most that a unit below the node can score, or -1 if none can fit.
func (t *demandTree) promise(n int) float64 {
	least, most := t.box(n)
	if t.nodes[n].empty || !problem.Fits(least, t.free) {
		return -1
	}
	promise := 0.0
	for r, weight := range t.direction {
		promise += weight * float64(max(0, min(most[r], t.free[r])))
	}
	return promise
}

func (t *demandTree) search(n int) {
	node := &t.nodes[n]
	if node.left == 0 {
		t.searchLeaf(n)
		return
	}
	first, second := node.left, node.right
	firstPromise, secondPromise := t.promise(first), t.promise(second)
	if secondPromise > firstPromise {
		first, second, firstPromise, secondPromise = second, first, secondPromise, firstPromise
	}
	if firstPromise > t.best {
		t.search(first)
	}
	if secondPromise > t.best {
		t.search(second)
	}
}

func (t *demandTree) searchLeaf(n int) {
	for i := t.nodes[n].first; i < t.nodes[n].end; i++ {
		run := &t.runs[i]
		if run.refusedBy == t.host {
			continue
		}
		u := run.units[0]
		demand := t.s.Demand(u)
		score := Size(demand, t.direction)
		if score <= t.best || !problem.Fits(demand, t.free) {
			continue
		}
		if !t.s.CellsFit(u, t.host) || !t.s.Admits(u, t.host) {
			run.refusedBy = t.host
			continue
		}
		t.best, t.bestRun, t.bestLeaf = score, i, n
	}
}
