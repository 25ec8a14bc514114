package front

import "github.com/stowage-solver/stowage/problem"

// sumOf weighs goals by shares of their ranges on the front. There is no such sum if none has a
// range, or if the weights lie too far apart.
func (f *finder) sumOf(goals []int, shares []float64) (*problem.Weighted, bool) {
	sum := &problem.Weighted{Label: "weighted sum of the front"}
	for i, g := range goals {
		low, high := f.span(g)
		if high <= low {
			continue
		}
		terms := []problem.WeightedGoal{{Goal: f.goals[g], Weight: 1}}
		if inner, isSum := f.goals[g].(*problem.Weighted); isSum {
			terms = inner.Terms
		}
		for _, term := range terms {
			term.Weight *= shares[i] / (high - low)
			sum.Terms = append(sum.Terms, term)
		}
	}
	return sum, sum.Validate(f.p) == nil
}
