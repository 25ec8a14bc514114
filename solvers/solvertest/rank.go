package solvertest

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Rank is how good a placement is. Lower is better, in the order of the fields.
type Rank struct {
	NewBreaches, OldBreaches, Unplaced int
	// Goals has a value for each of the problem's active goals.
	Goals []float64
}

// RankOf judges a placement with [problem.Check] and the goals' own values.
// It panics if the placement is not one of this problem.
func RankOf(p *problem.Problem, pl problem.Placement) Rank {
	verdict, err := problem.Check(p, pl)
	if err != nil {
		panic(err)
	}
	fresh := len(verdict.NewBreaches())
	return Rank{NewBreaches: fresh, OldBreaches: len(verdict.Violations) - fresh, Unplaced: len(verdict.Unplaced), Goals: goalValues(p, pl)}
}

func goalValues(p *problem.Problem, pl problem.Placement) []float64 {
	goals := p.ActiveGoals()
	values := make([]float64, len(goals))
	for g, goal := range goals {
		values[g] = goal.Value(p, pl)
	}
	return values
}

// Complete reports whether every VM that must be is placed, and nothing is broken.
func (r Rank) Complete() bool { return r.NewBreaches+r.OldBreaches+r.Unplaced == 0 }

// Compare is negative if r is the better rank, and zero if they differ by no more than rounding.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(
		cmp.Compare(r.NewBreaches, other.NewBreaches),
		cmp.Compare(r.OldBreaches, other.OldBreaches),
		cmp.Compare(r.Unplaced, other.Unplaced),
		slices.CompareFunc(r.Goals, other.Goals, compareValues),
	)
}

func compareValues(a, b float64) int {
	if math.Abs(a-b) <= 1e-9*(1+min(math.Abs(a), math.Abs(b))) {
		return 0
	}
	return cmp.Compare(a, b)
}
