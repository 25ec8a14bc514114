package replay

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/stowage-solver/stowage/plan"
)

// sortSteps returns the steps in an order that After allows, which is the plan's own if that will
// do, or else the sets of steps that wait for each other. No step may wait for itself.
func sortSteps(steps []plan.Step) (sorted []int, cycles [][]int) {
	sorted = make([]int, len(steps))
	inOrder := true
	for i := range steps {
		sorted[i] = i
		inOrder = inOrder && (len(steps[i].After) == 0 || slices.Max(steps[i].After) < i)
	}
	if inOrder {
		return sorted, nil
	}
	graph := simple.NewDirectedGraph()
	for i := range steps {
		graph.AddNode(simple.Node(i))
	}
	for i := range steps {
		for _, earlier := range steps[i].After {
			graph.SetEdge(simple.Edge{F: simple.Node(earlier), T: simple.Node(i)})
		}
	}
	nodes, err := topo.SortStabilized(graph, nil)
	if knots, tangled := errors.AsType[topo.Unorderable](err); tangled {
		for _, knot := range knots {
			cycles = append(cycles, []int{int(knot[0].ID()), int(knot[1].ID())})
		}
		return nil, cycles
	}
	for i, node := range nodes {
		sorted[i] = int(node.ID())
	}
	return sorted, nil
}

// order says which steps must end before which begin.
type order struct {
	// after is each step's After, in rising order.
	after  [][]int
	sorted []int
	// rank is a step's place in sorted, and depth the length of the longest chain that it waits for.
	rank, depth []int
	// Those longest chains form a forest. The steps under one, itself included, have the span
	// numbers from its first onwards. That answers most questions about a long chain at once.
	first, span []int

	seenIn []int
	search int
	queue  []int
}

func newOrder(steps []plan.Step, sorted []int) *order {
	n := len(steps)
	o := &order{
		after: make([][]int, n), sorted: sorted, rank: make([]int, n), depth: make([]int, n),
		first: make([]int, n), span: make([]int, n), seenIn: make([]int, n),
	}
	// The roots hang under the number n.
	parent := slices.Repeat([]int{n}, n)
	for rank, i := range sorted {
		o.rank[i], o.after[i] = rank, steps[i].After
		if !slices.IsSorted(o.after[i]) {
			o.after[i] = slices.Sorted(slices.Values(o.after[i]))
		}
		for _, earlier := range o.after[i] {
			if o.depth[earlier] >= o.depth[i] {
				o.depth[i], parent[i] = o.depth[earlier]+1, earlier
			}
		}
	}
	for _, i := range slices.Backward(sorted) {
		if o.span[i]++; parent[i] != n {
			o.span[parent[i]] += o.span[i]
		}
	}
	next := make([]int, n+1)
	for _, i := range sorted {
		o.first[i] = next[parent[i]]
		next[parent[i]] += o.span[i]
		next[i] = o.first[i] + 1
	}
	return o
}

// above reports whether a is on the longest chain that b waits for.
func (o *order) above(a, b int) bool {
	return o.first[a] < o.first[b] && o.first[b] < o.first[a]+o.span[a]
}

// before reports whether b waits for a, directly or not.
func (o *order) before(a, b int) bool {
	o.search++
	o.queue = append(o.queue[:0], b)
	for next := 0; next < len(o.queue); next++ {
		i := o.queue[next]
		if o.rank[i] <= o.rank[a] || o.depth[i] <= o.depth[a] {
			continue
		}
		if _, direct := slices.BinarySearch(o.after[i], a); direct || o.above(a, i) {
			return true
		}
		for _, earlier := range o.after[i] {
			if o.seenIn[earlier] != o.search {
				o.seenIn[earlier] = o.search
				o.queue = append(o.queue, earlier)
			}
		}
	}
	return false
}
