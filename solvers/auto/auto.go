// Package auto is Stowage's default solver: constructions, bounds and search put together.
package auto

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/exact/bnb"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver optimises every goal in order of priority, on all threads, and stops early when each is
// at its bound.
type Solver struct {
	// Work, if not 0, makes a run with no time limit hastier: see [search.Solver].
	Work int64
}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "auto" }

// Place implements [solvers.Solver].
func (solver Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if len(m.Problem.Services()) > 0 {
		return solver.placeServices(ctx, m, o)
	}
	s, prover := construct(ctx, m, o.Threads), exact.NewProver(m)
	engine := search.Solver{Work: solver.Work}
	if !provable(m) {
		return engine.Improve(ctx, s, prover, o), nil
	}
	// The proof comes after a search of fixed length, so that a long time limit need not be used up.
	brief := o
	brief.TimeLimit = 0
	searched := engine.Improve(ctx, s, prover, brief)
	answer, proved := bnb.Finish(ctx, m, prover, searched, max(proofWork, int64(o.TimeLimit)/3))
	answer = keepProofs(m.Problem, answer, searched)
	if proved || o.TimeLimit == 0 || ctx.Err() != nil {
		return answer, nil
	}
	s = problem.NewState(m)
	s.Adopt(answer.Placement)
	return keepProofs(m.Problem, engine.Improve(ctx, s, prover, o), answer), nil
}

const (
	// proofWork is the least budget of branch and bound, in units of roughly a nanosecond.
	proofWork = 30_000_000
	// Within it, proofs are common up to these numbers of units.
	mostToPack, mostToAssign = 40, 24
)

// provable reports whether branch and bound is worth a try. It would take away the slack that the
// search leaves for evicted VMs, and it knows no cells.
func provable(m *problem.Model) bool {
	most := mostToAssign
	if m.Goals[0].On != nil && m.Goals[0].Usage == nil {
		most = mostToPack
	}
	return m.Units() <= most && !m.Divided() && !slices.ContainsFunc(m.Problem.VMs, func(vm problem.VM) bool { return vm.Evicted })
}

// keepProofs adds to an answer what was proved for an earlier one and still holds.
func keepProofs(p *problem.Problem, answer, earlier solvers.Answer) solvers.Answer {
	answer.Impossible = cmp.Or(answer.Impossible, earlier.Impossible)
	if verdict, err := problem.Check(p, earlier.Placement); err != nil || !verdict.Complete() {
		return answer
	}
	for g, goal := range p.ActiveGoals() {
		answer.Bounds[g] = max(answer.Bounds[g], earlier.Bounds[g])
		if goal.Value(p, answer.Placement) != goal.Value(p, earlier.Placement) {
			break
		}
	}
	return answer
}

// construct adds the new VMs to the current placement in several ways, and returns the best.
func construct(ctx context.Context, m *problem.Model, threads int) *problem.State {
	fills := []heuristics.Policy{heuristics.FFD, heuristics.Dot{}}
	// On a large problem, the search gains more in the time that the dot product takes.
	const mostForDot = 5000
	if m.Units() > mostForDot || !slices.Contains(m.Homes(), problem.NoHost) {
		fills = fills[:1]
	}
	states := make([]*problem.State, len(fills))
	var group sync.WaitGroup
	for i, fill := range fills {
		group.Go(func() {
			states[i] = problem.NewState(m)
			states[i].Assign(m.Homes())
			heuristics.Fill(ctx, states[i], fill)
		})
		if threads == 1 {
			group.Wait()
		}
	}
	group.Wait()
	return slices.MinFunc(states, func(a, b *problem.State) int { return slices.Compare(scores(a), scores(b)) })
}

func scores(s *problem.State) []int64 {
	scores := []int64{int64(s.Unplaced())}
	for g := range s.Goals {
		scores = append(scores, s.Score(g))
	}
	return scores
}
