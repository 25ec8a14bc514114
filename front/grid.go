package front

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// How many values each setting of a grid takes, for two goals and for three.
const (
	stepsOfPair   = 16
	stepsOfTriple = 4
)

// grid returns variants that are spread between the ends of the front. Moves and balance are held
// to limits, and the other goals are summed with weights.
func (f *finder) grid() []variant {
	if len(f.points) < 2 {
		return nil
	}
	steps := stepsOfPair
	if len(f.goals) == 3 {
		steps = stepsOfTriple
	}
	var summed, limited []int
	for g, goal := range f.goals {
		if goal == problem.Moves || goal == problem.Balance {
			limited = append(limited, g)
		} else {
			summed = append(summed, g)
		}
	}
	var order []problem.Goal
	for _, g := range slices.Concat(summed, limited) {
		order = append(order, f.goals[g])
	}
	variants := []variant{{goals: order}}
	if len(summed) > 1 {
		variants = nil
		for _, weights := range splits(len(summed), steps) {
			if sum, exists := f.sumOf(summed, weights); exists {
				variants = append(variants, variant{goals: append([]problem.Goal{sum}, order[len(summed):]...)})
			}
		}
	}
	for _, g := range limited {
		variants = f.limit(variants, g, steps)
	}
	return variants
}

// limit returns each variant under each of some limits on a goal.
func (f *finder) limit(variants []variant, goal, steps int) []variant {
	low, high := f.span(goal)
	var limited []variant
	previous := -1.0
	for step := range steps {
		most := low + (high-low)*(float64(step)+0.5)/float64(steps)
		if f.goals[goal] == problem.Moves {
			most = float64(int(most))
		}
		if most == previous {
			continue
		}
		previous = most
		for _, v := range variants {
			if f.goals[goal] == problem.Moves {
				v.maxMoves = new(int(most))
			} else {
				v.maxUse = most
			}
			limited = append(limited, v)
		}
	}
	return limited
}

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

// splits returns evenly spread ways to divide 1 into so many parts, none of them zero.
func splits(parts, steps int) [][]float64 {
	if parts == 1 {
		return [][]float64{{1}}
	}
	var all [][]float64
	for step := range steps {
		last := (float64(step) + 0.5) / float64(steps)
		for _, others := range splits(parts-1, steps) {
			for i := range others {
				others[i] *= 1 - last
			}
			all = append(all, append(others, last))
		}
	}
	return all
}
