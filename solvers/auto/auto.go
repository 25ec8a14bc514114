// Package auto is Stowage's default solver: constructions, bounds and search put together.
package auto

import (
	"context"
	"slices"
	"sync"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver optimises every goal in order of priority, on all threads, and stops early when each is
// at its bound.
type Solver struct{}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "auto" }

// Place implements [solvers.Solver].
func (Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	return search.Improve(ctx, construct(ctx, m, o.Threads), exact.NewProver(m), o), nil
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
