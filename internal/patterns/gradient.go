package patterns

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// Between two pricings there are gradientSteps, whose primal steps are longer by primalWeight.
	gradientSteps, primalWeight = 100, 2
	// A pattern may fall short of its cost by nearShare and be added, and by activeGap and take part in the steps.
	nearShare, activeGap = 0.005, 0.03
	// A round of the dive fixes fixShare of the patterns left, and all that are used nearlyWhole.
	fixShare, nearlyWhole = 0.04, 0.98
)

// glide generates columns by gradient steps until they stop gaining or only the work to keep is
// left, and passes on each valuation that it proves. It reports whether pricing was exact by then.
func (s *Solver) glide(keep int64, proved func(Valuation)) (exact bool) {
	items := len(s.in.Items)
	s.reach = 100
	for last := math.Inf(1); s.budget.Spend(0) && s.budget.left() > keep; last = s.glided {
		before := s.budget.left()
		found, valuation, exact := s.price(1, nearShare)
		if exact {
			proved(valuation)
		}
		pricing := before - s.budget.left()
		s.descend()
		if math.Abs(last-s.glided) > max(0.1, s.glided/1000) || found > items/3 {
			continue
		}
		// A wider search takes up to four times as long, and is of use only if there is time for two.
		if !exact && 8*pricing <= s.budget.left()-keep {
			s.reach *= 4
		} else if found*16 < items {
			return exact
		}
	}
	return false
}

// crash gives the simplex the columns in the order of their use, which keeps its path short.
func (s *Solver) crash() {
	m, all := s.lp, s.lp.columns
	s.centreBound = 0.995 * floats.Dot(s.centre, s.counts())
	for _, least := range []float64{0.4, 0.1, 1e-4} {
		m.columns = slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c.Kind >= 0 && !c.basic && c.used < least })
		m.optimise()
	}
	m.columns = all
}

func (s *Solver) counts() []float64 {
	counts := make([]float64, len(s.left))
	for i, count := range s.left {
		counts[i] = float64(count)
	}
	return counts
}

// descend takes steps of the primal-dual hybrid gradient method (Chambolle and Pock, with diagonal
// steps), and keeps the mean of their second half in the centre and in the columns. A step of the
// simplex takes the square of the rows. One of these is linear, and its dual values move smoothly.
func (s *Solver) descend() {
	const steps = gradientSteps
	duals, counts := s.centre, s.counts()
	// The columns lie flat: the items of column j end at ends[j].
	var active []*column
	var items, ends []int32
	var x, costs []float64
	rate := make([]float64, len(duals))
	for _, c := range s.lp.columns {
		if c.Kind == surplus || c.used == 0 && c.Kind != artificial && c.cost-c.dot(duals) > activeGap {
			continue
		}
		items = append(items, c.Items...)
		active, ends, x, costs = append(active, c), append(ends, int32(len(items))), append(x, c.used), append(costs, c.cost)
		for _, i := range c.Items {
			rate[i]++
		}
	}
	meanX, covered, meanDuals := make([]float64, len(x)), make([]float64, len(duals)), make([]float64, len(duals))
	for step := range steps {
		clear(covered)
		start := int32(0)
		for j, end := range ends {
			pattern, worth := items[start:end], -costs[j]
			start = end
			for _, i := range pattern {
				worth += duals[i]
			}
			if worth <= 0 && x[j] == 0 {
				continue
			}
			next := max(x[j]+worth*primalWeight/float64(len(pattern)), 0)
			for _, i := range pattern {
				covered[i] += 2*next - x[j]
			}
			x[j] = next
		}
		for i := range duals {
			if duals[i] += (counts[i] - covered[i]) / (primalWeight * max(rate[i], 1)); duals[i] < 0 {
				duals[i] = 0
			}
		}
		if 2*step >= steps {
			floats.AddScaled(meanX, 2.0/steps, x)
			floats.AddScaled(meanDuals, 2.0/steps, duals)
		}
	}
	copy(duals, meanDuals)
	for j, c := range active {
		c.used = meanX[j]
	}
	s.glided = floats.Dot(duals, counts)
	s.budget.Spend(int64(steps*(2*len(items)+2*len(duals)) + 20*len(s.lp.columns)))
}
