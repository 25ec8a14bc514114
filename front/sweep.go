package front

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// A sweep runs the solver up to mostRuns times on a cluster of up to smallCluster VMs, which is
// enough for every step, and fewRuns times on a larger one.
const (
	smallCluster = 250
	mostRuns     = smallCluster
	fewRuns      = 18
)

// gap is a range of limits on moves, between two points, that may hide another.
type gap struct {
	// limit is the one to try next, of the untried ones.
	limit, untried int
	// area is that of the box in which a new point would lie.
	area float64
}

// sweep is the epsilon-constraint method, with limits on moves that split the widest gaps first.
func (f *finder) sweep(ctx context.Context, goal, moves int) error {
	small, runs := len(f.p.VMs) <= smallCluster, fewRuns
	if small {
		runs = mostRuns
	}
	var tried []int
	for len(tried) < runs {
		gaps := f.gaps(goal, moves, tried, small)
		if len(gaps) == 0 || f.over(ctx) {
			break
		}
		untried := 0
		for _, g := range gaps {
			untried += g.untried
		}
		left := runs - len(tried)
		var variants []variant
		for _, g := range gaps[:min(len(gaps), f.Threads, left)] {
			variants = append(variants, variant{goals: []problem.Goal{f.goals[goal], problem.Moves}, maxMoves: new(g.limit)})
			tried = append(tried, g.limit)
		}
		if err := f.try(ctx, variants, float64(len(variants))/float64(min(left, untried))); err != nil {
			return err
		}
	}
	return nil
}

// gaps returns those that are still open, the largest first.
func (f *finder) gaps(goal, moves int, tried []int, everyStep bool) []gap {
	slices.SortFunc(f.points, func(a, b *solvers.Result) int { return cmp.Compare(value(a, moves), value(b, moves)) })
	var gaps []gap
	for i := 1; i < len(f.points); i++ {
		few, many := int(value(f.points[i-1], moves)), int(value(f.points[i], moves))
		low := few
		for _, limit := range tried {
			if limit < many {
				low = max(low, limit)
			}
		}
		if low >= many-1 {
			continue
		}
		drop := value(f.points[i-1], goal) - value(f.points[i], goal)
		g := gap{limit: (low + many) / 2, untried: many - 1 - low, area: drop * float64(many-1-low)}
		if f.goals[goal] == problem.Hosts && drop == 1 {
			// No number of hosts lies between, so all there is to find is a shorter way to the lower one.
			g = gap{limit: many - 1, untried: 1}
		} else if everyStep && low > few {
			// Halving found nothing new. One move fewer either finds a step or closes the gap.
			g.limit = many - 1
		}
		gaps = append(gaps, g)
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(b.area, a.area) })
	return gaps
}
