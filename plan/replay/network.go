package replay

import "slices"

// unbounded is a capacity that no flow fills.
const unbounded = 1 << 62

// network finds a minimum cut by Dinic's method. It counts in whole numbers, as quantities must be
// exact, and reuses its memory, as a plan asks for thousands of small cuts.
type network struct {
	// arcs come in pairs, each next to its reverse.
	arcs []arc
	// head is the first arc out of each node, and untried the first that may still lead to the sink.
	head, untried []int
	// level is the distance from the source, or -1.
	level []int
	queue []int
}

type arc struct {
	to, next int
	room     int64
}

func (n *network) reset(nodes int) {
	n.arcs = n.arcs[:0]
	n.head = slices.Grow(n.head[:0], nodes)[:nodes]
	n.level = slices.Grow(n.level[:0], nodes)[:nodes]
	for node := range n.head {
		n.head[node] = -1
	}
}

func (n *network) connect(from, to int, capacity int64) {
	n.arcs = append(n.arcs, arc{to, n.head[from], capacity}, arc{from, n.head[to], 0})
	n.head[from], n.head[to] = len(n.arcs)-2, len(n.arcs)-1
}

func (n *network) cut(source, sink int) {
	for n.measure(source); n.withSource(sink); n.measure(source) {
		n.untried = append(n.untried[:0], n.head...)
		n.push(source, sink, unbounded)
	}
}

// withSource reports whether a node is on the source's side of the cut.
func (n *network) withSource(node int) bool { return n.level[node] >= 0 }

func (n *network) measure(source int) {
	for node := range n.level {
		n.level[node] = -1
	}
	n.level[source] = 0
	n.queue = append(n.queue[:0], source)
	for i := 0; i < len(n.queue); i++ {
		node := n.queue[i]
		for a := n.head[node]; a >= 0; a = n.arcs[a].next {
			if to := n.arcs[a].to; n.arcs[a].room > 0 && n.level[to] < 0 {
				n.level[to] = n.level[node] + 1
				n.queue = append(n.queue, to)
			}
		}
	}
}

// push sends up to most along shortest paths to the sink, and returns how much it sent.
func (n *network) push(node, sink int, most int64) (sent int64) {
	if node == sink {
		return most
	}
	for ; n.untried[node] >= 0; n.untried[node] = n.arcs[n.untried[node]].next {
		a := n.untried[node]
		if n.arcs[a].room == 0 || n.level[n.arcs[a].to] != n.level[node]+1 {
			continue
		}
		flow := n.push(n.arcs[a].to, sink, min(most-sent, n.arcs[a].room))
		n.arcs[a].room -= flow
		n.arcs[a^1].room += flow
		if sent += flow; sent == most {
			break
		}
	}
	return sent
}
