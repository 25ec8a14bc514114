package front

import (
	"context"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// variant is a change to the problem whose best answer lies on the front.
type variant struct {
	goals []problem.Goal
	// maxMoves, if set, is within the problem's own limit.
	maxMoves *int
	// maxUse, if not zero, is the share of each capacity that may be used.
	maxUse float64
}

// ends returns each order of the goals, the problem's own first, and then moving nothing.
func (f *finder) ends() []variant {
	var ends []variant
	for first, goal := range f.goals {
		rest := slices.Delete(slices.Clone(f.goals), first, first+1)
		ends = append(ends, variant{goals: append([]problem.Goal{goal}, rest...)})
		if len(rest) == 2 {
			ends = append(ends, variant{goals: []problem.Goal{goal, rest[1], rest[0]}})
		}
	}
	if f.p.Running() {
		ends = append(ends, variant{goals: f.goals, maxMoves: new(0)})
	}
	return ends
}

// varied answers a problem by solving a variant of it.
type varied struct {
	solvers.Solver
	variant
}

func (v varied) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	changed, err := problem.Compile(v.of(m.Problem))
	if err != nil {
		return solvers.Answer{}, err
	}
	answer, err := v.Solver.Place(ctx, changed, o)
	if err != nil {
		return answer, err
	}
	if v.maxMoves != nil || v.maxUse > 0 {
		answer.Impossible = ""
	}
	goals := m.Problem.ActiveGoals()
	bounds := slices.Repeat([]float64{math.Inf(-1)}, len(goals))
	// Bounds that rest on smaller hosts, or on the value of a sum, say nothing of the problem itself.
	if v.maxUse == 0 && len(v.goals) == len(goals) {
		for i, bound := range answer.Bounds {
			bounds[slices.IndexFunc(goals, func(goal problem.Goal) bool { return goal.Name() == v.goals[i].Name() })] = bound
		}
	}
	answer.Bounds = bounds
	return answer, nil
}

func (v variant) of(original *problem.Problem) *problem.Problem {
	p := *original
	p.Goals = v.goals
	if v.maxMoves != nil {
		p.MaxMoves = v.maxMoves
	}
	if v.maxUse == 0 {
		return &p
	}
	p.Hosts = slices.Clone(p.Hosts)
	for h := range p.Hosts {
		host := &p.Hosts[h]
		capacity := make([]int64, len(host.Capacity))
		for r, whole := range host.Capacity {
			capacity[r] = max(min(whole, int64(float64(whole)*v.maxUse)), whole-host.Room(r))
		}
		host.Capacity = capacity
	}
	return &p
}
