package patterns

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// warm gathers nearly all the columns that a large program needs, before the simplex starts. A step
// of the simplex takes the square of the rows, and the first rounds of column generation waste
// thousands. A step of the primal-dual hybrid gradient method (Chambolle and Pock, with diagonal
// steps) is linear, and its dual values move smoothly.
func (s *Solver) warm() {
	const rounds, steps = 24, 100
	m, items := s.lp, len(s.in.Items)
	duals, used := slices.Clone(s.centre), map[*column]float64{}
	for round := 0; round < rounds && s.spend(0); round++ {
		copy(s.centre, duals)
		s.price(1, 0.01)
		var active []*column
		for _, c := range m.columns {
			if c.Kind != surplus && (used[c] > 0 || c.Kind == artificial || c.cost-c.dot(duals) < 0.03) {
				active = append(active, c)
			}
		}
		s.descend(active, used, duals, steps)
		s.spend(int64(steps * (7*len(active) + 2*items)))
	}
	copy(s.centre, duals)
	s.centreBound = 0.995 * floats.Dot(duals, s.counts())

	// The simplex gets the columns in the order of their use, which keeps its path short.
	all := m.columns
	for _, least := range []float64{0.4, 0.1, 1e-4} {
		m.columns = slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c.Kind >= 0 && !c.basic && used[c] < least })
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

// descend takes gradient steps on some columns, and leaves the mean of their second half in used and duals.
func (s *Solver) descend(active []*column, used map[*column]float64, duals []float64, steps int) {
	counts, n := s.counts(), len(duals)
	x, meanX := make([]float64, len(active)), make([]float64, len(active))
	rate, covered, meanDuals := make([]float64, n), make([]float64, n), make([]float64, n)
	for j, c := range active {
		x[j] = used[c]
		for _, i := range c.Items {
			rate[i]++
		}
	}
	for step := range steps {
		clear(covered)
		for j, c := range active {
			next := x[j] + (c.dot(duals)-c.cost)/float64(len(c.Items))
			if next <= 0 {
				if next = 0; x[j] == 0 {
					continue
				}
			}
			for _, i := range c.Items {
				covered[i] += 2*next - x[j]
			}
			x[j] = next
		}
		for i := range duals {
			if duals[i] += (counts[i] - covered[i]) / rate[i]; duals[i] < 0 {
				duals[i] = 0
			}
		}
		if 2*step >= steps {
			floats.AddScaled(meanX, 2/float64(steps), x)
			floats.AddScaled(meanDuals, 2/float64(steps), duals)
		}
	}
	copy(duals, meanDuals)
	for j, c := range active {
		used[c] = meanX[j]
	}
}
