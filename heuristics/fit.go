package heuristics

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Fit is the family of Johnson's fit heuristics ("Fast algorithms for bin packing", 1974), with the
// size measures of Panigrahy, Talwar, Uyeda and Wieder ("Heuristics for Vector Bin Packing", 2011).
// It takes VMs in some order, and gives each the host that its choice picks among those that
// accept it. The zero Fit is first fit.
type Fit struct {
	Choice  Choice
	Order   Order
	Measure Measure
}

// Choice says which host a VM gets.
type Choice uint8

// The choices. Best and worst fit take an empty host only if none in use will do, and measure what
// is free by [Scarcity].
const (
	FirstFit Choice = iota // the first
	NextFit                // the one that the last VM got, or else the next
	BestFit                // the one with the least free
	WorstFit               // the one with the most free
)

// Order says in which order a batch of VMs is placed.
type Order uint8

// The orders.
const (
	AsGiven Order = iota
	Decreasing
	Increasing
)

// FFD is first fit decreasing.
var FFD = Fit{Order: Decreasing}

// Name implements [solvers.Solver]. It is the usual abbreviation, such as ffd, and then the
// measure unless that is AvgSum, as in ffd-product.
func (f Fit) Name() string {
	name := [...]string{"ff", "nf", "bf", "wf"}[f.Choice] + [...]string{"", "d", "i"}[f.Order]
	return name + [...]string{"", "-sum", "-product", "-max"}[f.Measure]
}

// Place implements [solvers.Solver].
func (f Fit) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return Answer(ctx, m, f), nil
}

// NewPlacer implements [Policy].
func (f Fit) NewPlacer(s *problem.State, hosts []problem.HostID) Placer {
	p := &fitPlacer{s: s, order: f.Order, size: f.Measure.on(s.Model)}
	switch f.Choice {
	case FirstFit:
		p.chooser = &firstFit{fitIndex: newFitIndex(s, hosts)}
	case NextFit:
		p.chooser = &nextFit{fitIndex: newFitIndex(s, hosts)}
	default:
		p.chooser = newBestFit(s, hosts, f.Choice == WorstFit)
	}
	return p
}

// chooser places one unit. alike says that the one before it was its like, with no change between.
type chooser interface {
	place(u problem.Unit, alike bool)
	changed(h problem.HostID)
}

type fitPlacer struct {
	chooser
	s     *problem.State
	order Order
	size  func(demand []int64) float64
}

func (p *fitPlacer) Changed(h problem.HostID) { p.changed(h) }

// band is the number of units, near in size, that first fit narrows its index to at a time.
const band = 8192

func (p *fitPlacer) Place(ctx context.Context, units []problem.Unit) {
	if p.order != AsGiven && len(units) > 1 {
		units = sortedBySize(p.s.Model, units, p.size)
	}
	if p.order == Increasing {
		slices.Reverse(units)
	}
	var weights []float64
	first, prunes := p.chooser.(*firstFit)
	if prunes = prunes && p.order == Decreasing && len(units) > 5*band; prunes {
		weights = Scarcity(p.s.Model)
		defer first.focus(nil, nil)
	}
	for i, u := range units {
		if prunes && i%band == 0 {
			first.focus(units[i:min(len(units), i+band)], weights)
		}
		if i%256 == 255 && ctx.Err() != nil {
			return
		}
		p.place(u, i > 0 && p.s.Compare(u, units[i-1]) == 0 && movesFreely(p.s.Model, u))
	}
}

// movesFreely reports whether a unit's home is no more open to it than to other units of its like.
func movesFreely(m *problem.Model, u problem.Unit) bool {
	targets, _ := m.Targets(u)
	return m.Home(u) == problem.NoHost || targets.Has(m.Home(u))
}

type firstFit struct {
	*fitIndex
	last int
}

// place starts where the last unit went if this is its like, as the hosts before refused that one.
func (f *firstFit) place(u problem.Unit, alike bool) {
	if !alike {
		f.last = 0
	}
	f.last = f.placeFirst(u, f.last)
}

type nextFit struct {
	*fitIndex
	current int
}

// place departs from the textbook for the sake of rules: a host that they send a VM to, far ahead
// or behind, does not become the current one.
func (f *nextFit) place(u problem.Unit, _ bool) {
	full := f.current < len(f.hosts) && !f.s.Fits(u, f.hosts[f.current])
	at := f.placeFirst(u, f.current)
	if at == len(f.hosts) {
		f.placeFirst(u, 0)
	}
	if full || at == f.current+1 {
		f.current = (f.current + 1) % len(f.hosts)
	}
}

type bestFit struct {
	*Fleet
	weights []float64
	worst   bool
}

func newBestFit(s *problem.State, hosts []problem.HostID, worst bool) *bestFit {
	weights := Scarcity(s.Model)
	free := func(h problem.HostID) float64 { return freeSize(s, h, weights) }
	return &bestFit{Fleet: NewFleet(s, hosts, free), weights: weights, worst: worst}
}

func (f *bestFit) changed(h problem.HostID) { f.Changed(h) }

func (f *bestFit) place(u problem.Unit, _ bool) {
	if f.worst {
		f.Settle(u, f.InUse.Last(u))
	} else {
		f.Settle(u, f.InUse.First(u, Size(f.s.Demand(u), f.weights)*(1-1e-9)))
	}
}
