// Package standing judges a solver's candidate from scratch: whether it may be an answer, and how it ranks.
package standing

import (
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// Safe reports whether a placement breaks nothing new, and is [Reachable].
func Safe(m *problem.Model, pl problem.Placement) (problem.Verdict, bool) {
	verdict, err := problem.Check(m.Problem, pl)
	return verdict, err == nil && len(verdict.NewBreaches()) == 0 && Reachable(m, pl)
}

// Reachable reports whether a plan leads to a placement, or the problem needs none.
func Reachable(m *problem.Model, pl problem.Placement) bool {
	if !m.Problem.Plannable() {
		return true
	}
	_, err := plan.Reachable(m, pl)
	return err == nil
}

// Rank orders placements, the lowest first, by the number and then the size of their old breaches,
// their unplaced VMs, each goal, and their moves. It is nil for one that breaks something new.
func Rank(p *problem.Problem, pl problem.Placement) ([]float64, problem.Verdict) {
	verdict, err := problem.Check(p, pl)
	if err != nil || len(verdict.NewBreaches()) > 0 {
		return nil, verdict
	}
	size := 0.0
	for _, breach := range verdict.Violations {
		size += float64(breach.Amount)
	}
	rank := []float64{float64(len(verdict.Violations)), size, float64(len(verdict.Unplaced))}
	for _, goal := range p.ActiveGoals() {
		rank = append(rank, goal.Value(p, pl))
	}
	return append(rank, problem.Moves.Value(p, pl)), verdict
}
