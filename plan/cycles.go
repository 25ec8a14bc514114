package plan

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// knots groups the jobs so that those which may wait for each other share a group, and each group
// waits only for earlier ones.
func (d *draft) knots() [][]jobID {
	// A job waits for each ledger that cannot serve all its takers, and that for each job that gives.
	waits := make(waitGraph, len(d.jobs))
	nodeOf := map[int32]int{}
	for id := range d.ledgers {
		if l := &d.ledgers[id]; d.tight(claim{ledger: int32(id)}) {
			nodeOf[int32(id)], waits = len(waits), append(waits, nil)
			for _, j := range l.takers {
				waits[j] = append(waits[j], simple.Node(len(waits)-1))
			}
		}
	}
	for _, l := range d.legs {
		for _, c := range l.gives {
			if node, tight := nodeOf[c.ledger]; tight {
				waits[node] = append(waits[node], simple.Node(l.job))
			}
		}
	}
	for j, job := range d.jobs {
		for _, id := range job.after {
			waits[j] = append(waits[j], simple.Node(d.legs[id].job))
		}
	}
	var knots [][]jobID
	for _, component := range topo.TarjanSCC(waits) {
		var knot []jobID
		for _, node := range component {
			if node.ID() < int64(len(d.jobs)) {
				knot = append(knot, jobID(node.ID()))
			}
		}
		if len(knot) > 0 {
			slices.Sort(knot)
			knots = append(knots, knot)
		}
	}
	return knots
}

// waitGraph lists each node's successors. Unlike gonum's own graphs it keeps them in order, so that
// plans repeat exactly.
type waitGraph [][]graph.Node

func (g waitGraph) Node(id int64) graph.Node { return simple.Node(id) }

func (g waitGraph) Nodes() graph.Nodes {
	return iterator.NewImplicitNodes(0, len(g), func(id int) graph.Node { return simple.Node(id) })
}

func (g waitGraph) From(id int64) graph.Nodes {
	if len(g[id]) == 0 {
		return graph.Empty
	}
	return iterator.NewOrderedNodes(g[id])
}

func (g waitGraph) To(id int64) graph.Nodes {
	var nodes []graph.Node
	for from := range g {
		if g.HasEdgeFromTo(int64(from), id) {
			nodes = append(nodes, simple.Node(from))
		}
	}
	return iterator.NewOrderedNodes(nodes)
}

func (g waitGraph) HasEdgeFromTo(from, to int64) bool { return slices.Contains(g[from], g.Node(to)) }

func (g waitGraph) HasEdgeBetween(a, b int64) bool {
	return g.HasEdgeFromTo(a, b) || g.HasEdgeFromTo(b, a)
}

func (g waitGraph) Edge(from, to int64) graph.Edge {
	if !g.HasEdgeFromTo(from, to) {
		return nil
	}
	return simple.Edge{F: simple.Node(from), T: simple.Node(to)}
}
