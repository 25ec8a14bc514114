package replay

import (
	"cmp"
	"slices"
)

// change is what a step does to a quantity: a rise when the step begins, or a fall when it ends.
type change struct {
	step int
	by   int64
}

// question asks for an instant at which the changes so far add up to more than slack, and at least
// one step has begun that is either begun or a rise.
type question struct {
	// changes has at most one for each step, and its rises add up to at most problem.MaxTotal.
	changes []change
	slack   int64
	// begun, unless it is noStep, must have begun by then, and unfinished must not have ended.
	begun, unfinished int
}

// witness is an instant that answers a question.
type witness struct {
	excess int64
	// step is the last rise that has begun, or the step that had to.
	step int
}

// closures finds the worst instants of one plan, and keeps its memory between questions.
type closures struct {
	order *order
	// steps are those in the network. The node of one is its index here, and nodeOf holds that plus 1.
	steps  []int
	nodeOf []int
	chain  []int
	net    network
}

func newClosures(o *order) *closures { return &closures{order: o, nodeOf: make([]int, len(o.sorted))} }

func (w *closures) find(q question) (witness, bool) {
	var rises int64
	for _, ch := range q.changes {
		rises += max(ch.by, 0)
	}
	switch {
	case rises <= q.slack:
		return witness{}, false
	case q.begun != noStep && q.unfinished != noStep && w.order.before(q.unfinished, q.begun):
		return witness{}, false
	case q.begun == noStep && q.slack < 0:
		// The start itself is over, and does not count, so each rise takes a turn at having begun.
		tried := noStep
		for _, ch := range q.changes {
			if ch.by <= 0 || tried != noStep && w.order.above(tried, ch.step) {
				continue
			}
			q.begun, tried = ch.step, ch.step
			if found, over := w.find(q); over {
				return found, true
			}
		}
		return witness{}, false
	}
	// To leave out edges only allows more instants. So a part of the graph can prove a plan safe,
	// and it mostly does, but it takes the whole to prove one unsafe.
	for radius := 0; ; radius = 4*radius + 2 {
		whole := w.gather(q, radius)
		found := w.heaviest(q)
		if found.excess <= 0 || whole {
			return found, found.excess > 0
		}
	}
}

func (w *closures) include(step int) {
	if step != noStep && w.nodeOf[step] == 0 {
		w.steps = append(w.steps, step)
		w.nodeOf[step] = len(w.steps)
	}
}

// gather picks the steps of the question and those that they wait for through at most radius
// edges. It reports whether no other step can lie between a fall and a rise.
func (w *closures) gather(q question, radius int) (whole bool) {
	o := w.order
	for _, step := range w.steps {
		w.nodeOf[step] = 0
	}
	w.steps = w.steps[:0]
	w.include(q.begun)
	w.include(q.unfinished)
	rank, depth := len(o.sorted), len(o.sorted)
	if q.unfinished != noStep {
		rank, depth = o.rank[q.unfinished], o.depth[q.unfinished]
	}
	for _, ch := range q.changes {
		w.include(ch.step)
		if ch.by < 0 {
			rank, depth = min(rank, o.rank[ch.step]), min(depth, o.depth[ch.step])
		}
	}
	for done, distance := 0, 0; done < len(w.steps); distance++ {
		for ring := len(w.steps); done < ring; done++ {
			for _, earlier := range o.after[w.steps[done]] {
				if w.nodeOf[earlier] != 0 || o.rank[earlier] <= rank || o.depth[earlier] <= depth {
					continue
				}
				if distance == radius {
					return false
				}
				w.include(earlier)
			}
		}
	}
	return true
}

// heaviest returns the worst instant that the edges among the gathered steps allow.
func (w *closures) heaviest(q question) witness {
	o := w.order
	source, sink := len(w.steps), len(w.steps)+1
	node := func(step int) int { return w.nodeOf[step] - 1 }
	w.net.reset(len(w.steps) + 2)
	for _, ch := range q.changes {
		if ch.by > 0 {
			w.net.connect(source, node(ch.step), ch.by)
		} else {
			w.net.connect(node(ch.step), sink, -ch.by)
		}
	}
	if q.begun != noStep {
		w.net.connect(source, node(q.begun), unbounded)
	}
	if q.unfinished != noStep {
		w.net.connect(node(q.unfinished), sink, unbounded)
	}
	for i, step := range w.steps {
		for _, earlier := range o.after[step] {
			if w.nodeOf[earlier] != 0 {
				w.net.connect(i, node(earlier), unbounded)
			}
		}
	}
	// Each step also waits for the nearest above it in the forest, however far that is.
	w.chain = append(w.chain[:0], w.steps...)
	slices.SortFunc(w.chain, func(a, b int) int { return cmp.Compare(o.first[a], o.first[b]) })
	path := w.chain[:0]
	for _, step := range w.chain {
		for len(path) > 0 && !o.above(path[len(path)-1], step) {
			path = path[:len(path)-1]
		}
		if len(path) > 0 {
			w.net.connect(node(step), node(path[len(path)-1]), unbounded)
		}
		path = append(path, step)
	}

	w.net.cut(source, sink)
	found := witness{excess: -q.slack, step: q.begun}
	for _, ch := range q.changes {
		if !w.net.withSource(node(ch.step)) {
			continue
		}
		found.excess += ch.by
		if ch.by > 0 && (found.step == noStep || o.rank[ch.step] > o.rank[found.step]) {
			found.step = ch.step
		}
	}
	return found
}
