package patterns

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
)

// A dive is repeated up to mostRedives times, each on rediveShare of the patterns. These are chosen by
// their waste plus up to wasteNoise of a host.
const mostRedives, rediveShare, wasteNoise = 50, 0.45, 0.15

// diver dives by gradient steps on one thread, again and again.
type diver struct {
	*Solver
	// pool holds all the columns found so far, and widest limits the reach of pricing.
	pool   []*column
	widest int
	random *rand.Rand
}

// redive dives by gradient steps. While the packing costs more than wanted, each thread takes out the
// patterns that waste the most at the whole program's values, and some others, and dives again for their items.
func (s *Solver) redive(wanted float64) []Pattern {
	values := slices.Clone(s.centre)
	for _, c := range s.lp.columns {
		c.basic = false
	}
	first := diver{Solver: s, pool: slices.Clone(s.lp.columns), widest: 4 * s.reach}
	best := first.glideDown(nil)
	divers, packings := make([]*diver, s.budget.threads), make([][]Pattern, s.budget.threads)
	for tries := 0; tries < mostRedives && s.costOf(best) > wanted+1e-6*s.unit && s.budget.Spend(0); tries++ {
		var group sync.WaitGroup
		for i := range divers {
			group.Go(func() {
				if divers[i] == nil {
					divers[i] = first.twin(uint64(i))
				}
				divers[i].budget.work = s.budget.work
				packings[i] = divers[i].improve(best, values)
			})
		}
		group.Wait()
		for i, packing := range packings {
			s.budget.work = min(s.budget.work, divers[i].budget.work)
			if packing != nil && s.costOf(packing) <= s.costOf(best) {
				best = packing
			}
		}
	}
	return best
}

// twin returns a diver with the same columns, that shares nothing which changes.
func (d *diver) twin(seed uint64) *diver {
	s := New(d.in, nil, 1, NewBudget(d.budget.ctx, 0, 1))
	for _, c := range d.pool {
		if c.Kind >= 0 {
			s.lp.add(Pattern{c.Kind, slices.Clone(c.Items)})
		}
	}
	for _, c := range s.lp.columns {
		c.basic = false
	}
	return &diver{Solver: s, pool: s.lp.columns, widest: d.widest, random: rand.New(rand.NewPCG(1, seed))}
}

// improve keeps the part of a packing that wastes least at some values, and dives for the rest. It
// returns nil if that leaves items out.
func (d *diver) improve(packing []Pattern, values []float64) []Pattern {
	type ranked struct {
		Pattern
		waste float64
	}
	order := make([]ranked, len(packing))
	for i, p := range packing {
		c := column{Pattern: p, against: -1}
		order[i] = ranked{p, d.lp.costs[p.Kind] - c.dot(values) + wasteNoise*d.random.Float64()}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.waste, b.waste) })
	for i, item := range d.in.Items {
		d.left[i], d.centre[i] = item.Count, values[i]
	}
	var kept []Pattern
	for _, r := range order[:int(float64(len(order))*(1-rediveShare))] {
		kept = append(kept, Pattern{r.Kind, d.take(r.Items)})
	}
	d.glided, d.lp.columns = float64(len(packing)-len(kept)), slices.Clone(d.pool)
	if kept = d.glideDown(kept); slices.Max(d.left) > 0 {
		return nil
	}
	return kept
}

func (s *Solver) costOf(packing []Pattern) float64 {
	cost := 0.0
	for _, p := range packing {
		cost += s.in.Kinds[p.Kind].Cost
	}
	return cost
}

// glideDown adds patterns for the items left to those fixed, and the columns that it finds to the pool.
// Each round prices with a share of the work that is left, and fixes the few patterns that are used most.
func (d *diver) glideDown(fixed []Pattern) []Pattern {
	for {
		d.lp.dropSpent(d.left)
		items := 0
		for _, count := range d.left {
			items += int(min(count, 1))
		}
		batch := items
		if items > 0 && d.budget.Spend(0) {
			batch = 1 + int(fixShare*d.glided)
			share := min(0.3, 2*float64(batch)/max(d.glided, 1))
			affordable := share * float64(d.budget.left()) * float64(d.budget.threads) / float64(items) / float64(d.pricer.nodeWork())
			d.reach = min(max(int(affordable), 20), d.widest)
			d.descend()
			known := len(d.lp.columns)
			d.price(1, nearShare)
			d.pool = append(d.pool, d.lp.columns[known:]...)
			d.descend()
		}
		before := len(fixed)
		if fixed = d.fixMostUsed(fixed, batch); len(fixed) == before {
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
