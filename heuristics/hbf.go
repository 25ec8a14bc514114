package heuristics

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// HBF is Hybrid BackFill: Algorithms 2 and 2M (mHBF) in section 5.2.1 of Rahman's thesis on hybrid
// static and dynamic VM provisioning. It sorts a batch by sum within product, backfills the holes of
// hosts that are on, by a near-perfect fit or else first fit, and forward fills new hosts with the
// rest by first fit decreasing. A [BatchWindow] cuts a stream into its batches. As a solver it has
// one batch and few holes, and so is little more than FFD in another order.
//
// It departs from the thesis in these ways:
//   - For two and three requests, lines 9-46 choose first, best or worst fit by tests on two holes,
//     some of which contradict each other. Here each fit is tried in each order of the requests, and
//     the one that backfills most is kept. This is done for any number of resources; 2M omits it.
//   - Hosts may differ, so sums are of shares of the mean host. Sizes and near-perfect fits leave out
//     resources that most VMs do not ask for, as one zero would wipe out a product.
//   - A host must also satisfy the rules. When 64 holes with room have been turned down, a search
//     ends; forward filling then looks at every host.
type HBF struct {
	// Precision is the most, as a share of the mean host, that a near-perfect fit leaves of each
	// resource. The thesis gives no value. Zero means 0.02.
	Precision float64
}

// Name implements [solvers.Solver].
func (HBF) Name() string { return "hbf" }

// Place implements [solvers.Solver].
func (hbf HBF) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return Answer(ctx, m, hbf), nil
}

// NewPlacer implements [Policy].
func (hbf HBF) NewPlacer(s *problem.State, hosts []problem.HostID) Placer {
	index := newFitIndex(s, hosts)
	p := &hbfPlacer{
		s: s, index: index, inOrder: NewHostIndex(s), bySize: NewHostIndex(s),
		precision: cmp.Or(hbf.Precision, 0.02), weights: make([]float64, s.Width()),
	}
	// Counting against the most wanted resource, not all units, allows for a model with vacant slots.
	users := make([]int, s.Width())
	for u := range problem.Unit(s.Units()) {
		for r, quantity := range s.Demand(u) {
			users[r] += int(min(quantity, 1))
		}
	}
	for r := range users {
		if 2*users[r] >= slices.Max(users) {
			p.weights[r] = index.scale[r]
			p.slack += p.precision
		}
	}
	for _, h := range hosts {
		p.relist(h)
	}
	return p
}

type hbfPlacer struct {
	s     *problem.State
	index *fitIndex
	// The hosts that are on, in order of preference and from the smallest hole up.
	inOrder, bySize *HostIndex
	// weights turn quantities into a size. slack is the most size that a near-perfect fit leaves.
	weights          []float64
	precision, slack float64
	// These last for one batch.
	sorted []hbfRequest
	filled []problem.HostID
}

type hbfRequest struct {
	unit         problem.Unit
	product, sum float64
}

func (p *hbfPlacer) Place(ctx context.Context, units []problem.Unit) {
	p.sortBySumWithinProduct(units)
	if len(units) == 2 || len(units) == 3 {
		p.backfillFew(units)
	} else {
		for i, u := range units {
			if i%256 == 255 && ctx.Err() != nil {
				return
			}
			p.move(u, p.perfectOrFirstFit(u))
		}
	}
	p.forwardFill(ctx, units)
}

// forwardFill is line 49: first fit decreasing for the units that no hole took.
func (p *hbfPlacer) forwardFill(ctx context.Context, units []problem.Unit) {
	var forward forwardFiller
	p.filled = p.filled[:0]
	for i, u := range units {
		if i%256 == 255 && ctx.Err() != nil {
			break
		}
		if p.s.Host(u) == problem.NoHost && forward.place(p.index, u) != problem.NoHost {
			p.filled = append(p.filled, p.s.Host(u))
		}
	}
	slices.Sort(p.filled)
	for _, h := range slices.Compact(p.filled) {
		p.relist(h)
	}
}

func (p *hbfPlacer) Changed(h problem.HostID) {
	if p.index.position[h] >= 0 {
		p.index.changed(h)
		p.relist(h)
	}
}

func (p *hbfPlacer) relist(h problem.HostID) {
	if p.s.On(h) {
		p.inOrder.Set(h, float64(p.index.position[h]))
		p.bySize.Set(h, freeSize(p.s, h, p.weights))
	} else {
		p.inOrder.Remove(h)
		p.bySize.Remove(h)
	}
}

// move puts an unplaced unit on a host, or with NoHost takes a unit off its own.
func (p *hbfPlacer) move(u problem.Unit, to problem.HostID) {
	if from := p.s.Host(u); from != to {
		p.s.Move(u, to)
		p.Changed(max(from, to))
	}
}

// sortBySumWithinProduct is line 10 of Algorithm 2M. With one resource it sorts by size.
func (p *hbfPlacer) sortBySumWithinProduct(units []problem.Unit) {
	p.sorted = p.sorted[:0]
	for _, u := range units {
		request := hbfRequest{unit: u, product: 1, sum: Size(p.s.Demand(u), p.weights)}
		for r, quantity := range p.s.Demand(u) {
			// Scaling would not change the order of products, but its rounding would part equal ones.
			if p.weights[r] > 0 {
				request.product *= float64(quantity)
			}
		}
		p.sorted = append(p.sorted, request)
	}
	slices.SortFunc(p.sorted, func(a, b hbfRequest) int {
		if order := cmp.Or(cmp.Compare(b.product, a.product), cmp.Compare(b.sum, a.sum)); order != 0 {
			return order
		}
		return cmp.Or(p.s.Compare(a.unit, b.unit), cmp.Compare(a.unit, b.unit))
	})
	for i, request := range p.sorted {
		units[i] = request.unit
	}
}

// holeRounding covers the error in a sum of shares.
const holeRounding = 1e-9

// largeEnough is a search of bySize that starts at the unit's size.
func (p *hbfPlacer) largeEnough(u problem.Unit) holeSearch {
	search := anyHole(u)
	search.low = Size(p.s.Demand(u), p.weights) - holeRounding
	return search
}

// perfectOrFirstFit is the backfill of lines 6 and 48: the tightest near-perfect fit, or else the first.
func (p *hbfPlacer) perfectOrFirstFit(u problem.Unit) problem.HostID {
	search := p.largeEnough(u)
	search.high, search.suits = search.low+p.slack+2*holeRounding, p.nearPerfect
	if h := search.in(p.bySize); h != problem.NoHost {
		return h
	}
	return anyHole(u).in(p.inOrder)
}

func (p *hbfPlacer) nearPerfect(u problem.Unit, h problem.HostID) bool {
	for r, free := range p.s.Free(h) {
		if p.weights[r]*float64(free-p.s.Demand(u)[r]) > p.precision+holeRounding {
			return false
		}
	}
	return true
}

func (p *hbfPlacer) bestFit(u problem.Unit) problem.HostID { return p.largeEnough(u).in(p.bySize) }

func (p *hbfPlacer) worstFit(u problem.Unit) problem.HostID {
	search := p.largeEnough(u)
	search.side = 1
	return search.in(p.bySize)
}

var (
	hbfFits = [...]func(*hbfPlacer, problem.Unit) problem.HostID{
		(*hbfPlacer).perfectOrFirstFit, (*hbfPlacer).bestFit, (*hbfPlacer).worstFit,
	}
	// hbfOrders has the orders of two and of three requests.
	hbfOrders = [...][][]int{
		2: {{0, 1}, {1, 0}},
		3: {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}},
	}
)

// backfillFew stands for lines 9-46 of Algorithm 2, the cases of two and three requests.
func (p *hbfPlacer) backfillFew(units []problem.Unit) {
	backfill := func(order []int, fit int) (size float64, placed int) {
		for _, i := range order {
			if h := hbfFits[fit](p, units[i]); h != problem.NoHost {
				p.move(units[i], h)
				size += Size(p.s.Demand(units[i]), p.weights)
				placed++
			}
		}
		return size, placed
	}
	bestOrder, bestFit, most := []int(nil), 0, -1.0
	for _, order := range hbfOrders[len(units)] {
		for fit := range hbfFits {
			size, placed := backfill(order, fit)
			if placed == len(units) || placed == 0 {
				return
			}
			if size > most+holeRounding {
				bestOrder, bestFit, most = order, fit, size
			}
			for _, i := range slices.Backward(order) {
				p.move(units[i], problem.NoHost)
			}
		}
	}
	backfill(bestOrder, bestFit)
}
