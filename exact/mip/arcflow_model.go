package mip

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/whole"
	"github.com/stowage-solver/stowage/problem"
)

// flowModel is the program for a graph. Its variables are the flow on each arc, then the hosts used of
// each type, and then the units left out of each shape.
type flowModel struct {
	program
	model  *problem.Model
	shapes []flowShape
	types  []flowType
	graph  *flowGraph
	// objectives are the VMs left out, and then the goals.
	objectives []flowObjective
}

func (f *flowModel) used(hostType int) int { return len(f.graph.arcs) + hostType }

func (f *flowModel) leftOut(shape int) int { return len(f.graph.arcs) + len(f.types) + shape }

func newFlowModel(ctx context.Context, m *problem.Model) (*flowModel, error) {
	dimensions, err := flowDimensions(m)
	if err != nil {
		return nil, err
	}
	empty := problem.NewState(m)
	f := &flowModel{model: m, types: flowTypes(empty, dimensions)}
	f.shapes = flowShapes(m, dimensions, f.types)
	if f.graph, err = newFlowGraph(ctx, f.shapes, f.types); err != nil {
		return nil, err
	}
	f.addFlow()
	f.addObjectives(empty)
	return f, nil
}

func (f *flowModel) addFlow() {
	balances, covers := make([][]term, f.graph.nodes), make([][]term, len(f.shapes))
	for _, arc := range f.graph.arcs {
		v := len(f.variables)
		most := f.model.Hosts()
		if arc.shape != noShape {
			most = len(f.shapes[arc.shape].units)
			covers[arc.shape] = append(covers[arc.shape], term{v, 1})
		}
		f.addVariable("", 0, float64(most), true)
		balances[arc.from] = append(balances[arc.from], term{v, -1})
		balances[arc.to] = append(balances[arc.to], term{v, 1})
	}
	for t, hostType := range f.types {
		source := f.graph.source(t)
		balances[source] = append(balances[source], term{f.addVariable("used", 0, float64(len(hostType.hosts)), true), 1})
	}
	for _, balance := range balances {
		f.addRow("", balance, 0, math.Inf(1))
	}
	for i, shape := range f.shapes {
		count := float64(len(shape.units))
		f.addRow("shape", append(covers[i], term{f.addVariable("left out", 0, count, true), 1}), count, math.Inf(1))
	}
}

func (f *flowModel) addObjectives(empty *problem.State) {
	var weights []int64
	for _, shape := range f.shapes {
		weights = append(weights, int64(len(f.model.Members(shape.units[0]))))
	}
	unplaced := func(s *problem.State) int64 { return int64(s.Unplaced()) }
	f.objectives = append(f.objectives, newFlowObjective(f.leftOut(0), weights, 0, unplaced))
	for g := range f.model.Goals {
		var charges []int64
		for _, hostType := range f.types {
			charges = append(charges, flowCharge(empty, g, hostType.hosts[0]))
		}
		score := func(s *problem.State) int64 { return s.Score(g) }
		f.objectives = append(f.objectives, newFlowObjective(f.used(0), charges, score(empty), score))
	}
}

// flowOf returns the solution that stands for a state in which nothing is broken.
func (f *flowModel) flowOf(s *problem.State) []float64 {
	values := make([]float64, len(f.variables))
	shapesOn := make([][]int, s.Hosts())
	for i, shape := range f.shapes {
		for _, u := range shape.units {
			if h := s.Host(u); h == problem.NoHost {
				values[f.leftOut(i)]++
			} else {
				shapesOn[h] = append(shapesOn[h], i)
			}
		}
	}
	flow := map[flowArc]float64{}
	for t, hostType := range f.types {
		for _, h := range hostType.hosts {
			if len(shapesOn[h]) > 0 {
				values[f.used(t)]++
			}
			for _, arc := range f.graph.path(t, shapesOn[h]) {
				flow[arc]++
			}
		}
	}
	for v, arc := range f.graph.arcs {
		values[v] = flow[arc]
	}
	return values
}

// stateOf rounds a solution, splits its flow into one path for each host, and checks each unit's place.
func (f *flowModel) stateOf(values []float64) (*problem.State, error) {
	rounded := func(v int) int { return int(math.Round(values[v])) }
	// out lists each node's arcs once for each unit of flow.
	out := make([][]flowArc, f.graph.nodes)
	for v, arc := range f.graph.arcs {
		for range min(rounded(v), f.model.Hosts()) {
			out[arc.from] = append(out[arc.from], arc)
		}
	}
	s, placed := problem.NewState(f.model), make([]int, len(f.shapes))
	for t, hostType := range f.types {
		for _, h := range hostType.hosts[:max(0, min(rounded(f.used(t)), len(hostType.hosts)))] {
			for node := f.graph.source(t); len(out[node]) > 0; {
				arc := out[node][0]
				out[node], node = out[node][1:], arc.to
				// The flow may cover a shape more often than it has units.
				if arc.shape == noShape || placed[arc.shape] == len(f.shapes[arc.shape].units) {
					continue
				}
				u := f.shapes[arc.shape].units[placed[arc.shape]]
				if !s.Accepts(u, h) {
					return nil, fmt.Errorf("host %q: %s", s.Problem.Hosts[h].Name, s.Refusal(u, h))
				}
				s.Move(u, h)
				placed[arc.shape]++
			}
		}
	}
	for i, shape := range f.shapes {
		if placed[i]+rounded(f.leftOut(i)) < len(shape.units) {
			return nil, errors.New("its paths do not hold all the VMs that it places")
		}
	}
	return s, nil
}

// flowObjective is a score in numbers that suit HiGHS: the score is fixed + step * scale * (sum of terms),
// and is always a whole number of steps above fixed.
type flowObjective struct {
	terms       []term
	fixed, step int64
	scale       float64
	score       func(*problem.State) int64
}

const (
	largestFlowCost = 1e6
	// flowTolerance is how far above the truth a bound from HiGHS may be: ten times its own tolerance.
	flowTolerance = 1e-5
)

// newFlowObjective charges for each of a run of variables.
func newFlowObjective(first int, charges []int64, fixed int64, score func(*problem.State) int64) flowObjective {
	var divisor int64
	for _, charge := range charges {
		divisor = whole.GCD(divisor, charge)
	}
	o := flowObjective{fixed: fixed, step: max(divisor, 1), scale: 1, score: score}
	if len(charges) > 0 {
		o.scale = max(1, float64(slices.Max(charges)/o.step)/largestFlowCost)
	}
	for i, charge := range charges {
		o.terms = append(o.terms, term{first + i, float64(charge/o.step) / o.scale})
	}
	return o
}

// roundBound turns a bound on the sum of terms into one on the score.
func (o flowObjective) roundBound(bound float64) int64 {
	return o.fixed + o.step*int64(math.Ceil(max(0, bound-flowTolerance)*o.scale))
}

// limit returns a sum of terms that no solution with that score exceeds.
func (o flowObjective) limit(score int64) float64 {
	return (float64((score-o.fixed)/o.step) + 0.5) / o.scale
}
