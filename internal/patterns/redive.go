package patterns

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A dive is repeated up to mostRedives times, each on rediveShare of the patterns. These are chosen by
// their waste plus up to wasteNoise of a host.
const mostRedives, rediveShare, wasteNoise = 50, 0.45, 0.15

// redive dives by gradient steps. While the packing costs more than wanted, it takes out the patterns
// that waste the most at the whole program's values, and some others, and dives again for their items.
func (s *Solver) redive(wanted float64) []Pattern {
	values, all, widest := slices.Clone(s.centre), slices.Clone(s.left), 4*s.reach
	for _, c := range s.lp.columns {
		c.basic = false
	}
	pool := slices.Clone(s.lp.columns)
	best := s.glideDown(nil, &pool, widest)
	random := rand.New(rand.NewPCG(1, 1))
	for tries := 0; tries < mostRedives && s.costOf(best) > wanted+1e-6*s.unit && s.budget.Spend(0); tries++ {
		type ranked struct {
			Pattern
			waste float64
		}
		order := make([]ranked, len(best))
		for i, p := range best {
			c := column{Pattern: p, against: -1}
			order[i] = ranked{p, s.lp.costs[p.Kind] - c.dot(values) + wasteNoise*random.Float64()}
		}
		slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.waste, b.waste) })
		copy(s.left, all)
		copy(s.centre, values)
		var kept []Pattern
		for _, r := range order[:int(float64(len(order))*(1-rediveShare))] {
			kept = append(kept, Pattern{r.Kind, s.take(r.Items)})
		}
		s.glided, s.lp.columns = float64(len(best)-len(kept)), slices.Clone(pool)
		if packing := s.glideDown(kept, &pool, widest); slices.Max(s.left) == 0 && s.costOf(packing) <= s.costOf(best) {
			best = packing
		}
	}
	return best
}

func (s *Solver) costOf(packing []Pattern) float64 {
	cost := 0.0
	for _, p := range packing {
		cost += s.in.Kinds[p.Kind].Cost
	}
	return cost
}

// glideDown adds patterns for the items left to those fixed, and the columns that it finds to a pool.
// Each round prices with a share of the work that is left, and fixes the few patterns that are used most.
func (s *Solver) glideDown(fixed []Pattern, pool *[]*column, widest int) []Pattern {
	for {
		s.lp.dropSpent(s.left)
		items := 0
		for _, count := range s.left {
			items += int(min(count, 1))
		}
		batch := items
		if items > 0 && s.budget.Spend(0) {
			batch = 1 + int(fixShare*s.glided)
			share := min(0.3, 2*float64(batch)/max(s.glided, 1))
			affordable := share * float64(s.budget.left()) * float64(s.budget.threads) / float64(items) / float64(s.pricer.nodeWork())
			s.reach = min(max(int(affordable), 20), widest)
			s.descend()
			known := len(s.lp.columns)
			s.price(1, nearShare)
			*pool = append(*pool, s.lp.columns[known:]...)
			s.descend()
		}
		before := len(fixed)
		if fixed = s.fixMostUsed(fixed, batch); len(fixed) == before {
			return fixed
		}
	}
}

// fixMostUsed appends the patterns that are used nearly whole, or else up to so many of those used most.
func (s *Solver) fixMostUsed(fixed []Pattern, batch int) []Pattern {
	used := slices.DeleteFunc(slices.Clone(s.lp.columns), func(c *column) bool { return c.Kind < 0 || c.used < 1e-3 })
	slices.SortStableFunc(used, func(a, b *column) int { return cmp.Compare(b.used, a.used) })
	for _, c := range used {
		if batch <= 0 && c.used < nearlyWhole {
			break
		}
		// The first is fixed even if it has more copies of an item than are left.
		items := s.take(c.Items)
		if len(items) == len(c.Items) || c == used[0] {
			fixed, batch, c.used = append(fixed, Pattern{c.Kind, items}), batch-1, max(0, c.used-1)
			continue
		}
		for _, i := range items {
			s.left[i]++
		}
	}
	return fixed
}
