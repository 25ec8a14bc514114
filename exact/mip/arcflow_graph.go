package mip

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// The limits on a graph. The work is counted in quantities read, and bounds both time and memory.
const (
	maxFlowSteps = 500_000
	maxFlowWork  = 50_000_000
	maxFlowArcs  = 200_000
)

// flowGraph has a path from the source of a type of host for each way to fill such a host, and every
// path from that source fits on it. A path may end at any node. There are no cycles.
type flowGraph struct {
	nodes int
	arcs  []flowArc
	// steps are the graph before compression. The first is the end, and each comes after those it leads to.
	steps []flowStep
	// firstSteps has one for each type of host.
	firstSteps []int
}

// flowArc puts one unit of a shape on the host, or nothing if the shape is noShape.
type flowArc struct{ from, to, shape int }

const noShape = -1

// flowStep is the choice to take one more unit of a shape, or to skip to the next shape.
type flowStep struct {
	shape, take, skip int
	node              int
}

// flowBuilder finds the steps, and merges those that need the same room for what may follow them.
type flowBuilder struct {
	ctx    context.Context
	shapes []flowShape
	steps  []flowStep
	known  map[string]int
	// needs has, for each node, the most of each dimension that a path from it uses.
	needs  [][]int64
	byNeed map[string]int
	work   int
	err    error
}

func newFlowGraph(ctx context.Context, shapes []flowShape, types []flowType) (*flowGraph, error) {
	if len(types) == 0 {
		return &flowGraph{}, nil
	}
	b := &flowBuilder{ctx: ctx, shapes: shapes, known: map[string]int{}, byNeed: map[string]int{}}
	b.steps = []flowStep{{shape: noShape, node: b.nodeFor(make([]int64, len(types[0].room)))}}
	g := &flowGraph{}
	for _, t := range types {
		g.firstSteps = append(g.firstSteps, b.stepFrom(0, 0, t.room))
	}
	if b.err != nil {
		return nil, b.err
	}
	g.steps, g.nodes = b.steps, len(b.needs)
	g.mergeByRoomLeft(b.needs, shapes, types)
	if g.arcs = g.distinctArcs(); len(g.arcs) > maxFlowArcs {
		return nil, fmt.Errorf("its graph has %d arcs, and the limit is %d", len(g.arcs), maxFlowArcs)
	}
	return g, nil
}

// stepFrom returns the step for a host with some room left, that holds so many units of a shape and
// none of later shapes.
func (b *flowBuilder) stepFrom(shape, taken int, left []int64) int {
	for shape < len(b.shapes) && (taken == len(b.shapes[shape].units) || !problem.Fits(b.shapes[shape].size, left)) {
		shape, taken = shape+1, 0
		b.work += len(left)
	}
	if shape == len(b.shapes) || b.err != nil {
		return 0
	}
	left, copies := b.usable(shape, taken, left)
	key := flowKey(left, int64(shape), copies)
	if step, has := b.known[key]; has {
		return step
	}
	if b.err = b.ctx.Err(); len(b.steps) > maxFlowSteps || b.work > maxFlowWork {
		b.err = fmt.Errorf("its %d shapes of VM can fill a host in too many ways", len(b.shapes))
	}
	size := b.shapes[shape].size
	step := flowStep{shape: shape, skip: b.stepFrom(shape+1, 0, left)}
	for d := range left {
		left[d] -= size[d]
	}
	step.take = b.stepFrom(shape, taken+1, left)
	need := slices.Clone(b.needs[b.steps[step.skip].node])
	for d, rest := range b.needs[b.steps[step.take].node] {
		need[d] = max(need[d], rest+size[d])
	}
	step.node = b.nodeFor(need)
	b.known[key] = len(b.steps)
	b.steps = append(b.steps, step)
	return len(b.steps) - 1
}

// usable cuts the room left to what the units still to come could use, so that more steps are equal.
// It also returns how many more units of the shape can go on the host.
func (b *flowBuilder) usable(shape, taken int, left []int64) (usable []int64, copies int64) {
	usable = make([]int64, len(left))
	for i := shape; i < len(b.shapes) && (i == shape || !slices.Equal(usable, left)); i++ {
		b.work += len(left)
		size, most := b.shapes[i].size, int64(len(b.shapes[i].units)-taken)
		taken = 0
		if !problem.Fits(size, left) {
			continue
		}
		for d, quantity := range size {
			if most > 1 && quantity > 0 {
				most = min(most, left[d]/quantity)
			}
		}
		for d, quantity := range size {
			usable[d] += min(most*quantity, left[d]-usable[d])
		}
		if i == shape {
			copies = most
		}
	}
	// Keeping a step costs far more than reading a shape does.
	b.work += 8 * len(left)
	return usable, copies
}

func (b *flowBuilder) nodeFor(need []int64) int {
	key := flowKey(need)
	node, has := b.byNeed[key]
	if !has {
		node = len(b.needs)
		b.byNeed[key] = node
		b.needs = append(b.needs, need)
	}
	return node
}

// mergeByRoomLeft is the paper's final compression: nodes merge if the least room that any path leaves
// on reaching them is the same.
func (g *flowGraph) mergeByRoomLeft(needs [][]int64, shapes []flowShape, types []flowType) {
	left := make([][]int64, g.nodes)
	for node := range left {
		left[node] = slices.Repeat([]int64{math.MaxInt64}, len(needs[0]))
	}
	reach := func(node int, room []int64, shape int) {
		for d, quantity := range room {
			if shape != noShape {
				quantity -= shapes[shape].size[d]
			}
			left[node][d] = min(left[node][d], quantity)
		}
	}
	for t := range types {
		reach(g.source(t), types[t].room, noShape)
	}
	// Every arc leads to a smaller need, so this order has the arcs into a node before those out of it.
	arcs := g.distinctArcs()
	slices.SortFunc(arcs, func(a, b flowArc) int { return slices.Compare(needs[b.from], needs[a.from]) })
	for _, arc := range arcs {
		reach(arc.to, left[arc.from], arc.shape)
	}
	merged, byLeft := make([]int, g.nodes), map[string]int{}
	for node := range merged {
		key := flowKey(left[node])
		if _, has := byLeft[key]; !has {
			byLeft[key] = len(byLeft)
		}
		merged[node] = byLeft[key]
	}
	for i := range g.steps {
		g.steps[i].node = merged[g.steps[i].node]
	}
	g.nodes = len(byLeft)
}

func (g *flowGraph) source(hostType int) int { return g.steps[g.firstSteps[hostType]].node }

// choices returns the arcs of a step. The second is a loop if the step and the next share a node.
func (g *flowGraph) choices(step flowStep) (take, skip flowArc) {
	return flowArc{step.node, g.steps[step.take].node, step.shape}, flowArc{step.node, g.steps[step.skip].node, noShape}
}

func (g *flowGraph) distinctArcs() []flowArc {
	var arcs []flowArc
	seen := map[flowArc]bool{}
	add := func(arc flowArc) {
		if arc.from != arc.to && !seen[arc] {
			seen[arc] = true
			arcs = append(arcs, arc)
		}
	}
	for _, step := range g.steps[1:] {
		take, skip := g.choices(step)
		add(take)
		if step.skip != 0 {
			add(skip)
		}
	}
	return arcs
}

// path returns the arcs of a host that holds units of the given shapes, which are in order and fit.
func (g *flowGraph) path(hostType int, shapes []int) []flowArc {
	var path []flowArc
	for at := g.firstSteps[hostType]; at != 0 && len(shapes) > 0; {
		step := g.steps[at]
		take, skip := g.choices(step)
		if step.shape == shapes[0] {
			path, shapes, at = append(path, take), shapes[1:], step.take
			continue
		}
		if at = step.skip; skip.from != skip.to {
			path = append(path, skip)
		}
	}
	return path
}
