// Package gga is a grouping genetic algorithm: its genes are hosts with the VMs that they hold.
//
// It follows Falkenauer ("A hybrid grouping genetic algorithm for bin packing", 1996) and Quiroz-Castellanos and others
// ("A grouping genetic algorithm with controlled gene transmission for the bin packing problem", 2015), and extends
// them to several resources, mixed hosts, rules, running clusters and any goal.
package gga

import (
	"context"

	"github.com/stowage-solver/stowage/genetic/internal/placing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver is the grouping genetic algorithm.
type Solver struct{}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "gga" }

// Refuse implements [solvers.Refuser].
func (s Solver) Refuse(m *problem.Model) error { return solvers.RefuseCells(s, m) }

// Place implements [solvers.Solver].
func (s Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	return placing.Place(ctx, m, o, operators{})
}

// Front evolves one population on all the problem's goals at once, and returns answers that trade them.
func (s Solver) Front(ctx context.Context, m *problem.Model, o solvers.Options) ([]solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return nil, err
	}
	return placing.Front(ctx, m, o, operators{})
}

// A member has no genes but its placement.
type (
	genes  = struct{}
	member = placing.Member[genes]
)

type operators struct{}

// crossoverRate is the share of children that have two parents.
const crossoverRate = 0.2

// Create starts from the safe answer. The other members are packed in a disturbed order or, on a running cluster, are the
// current placement with some of its emptiest hosts given up.
func (operators) Create(w *placing.Workshop, index int) genes {
	if index == 0 {
		w.Load(w.Start)
		return genes{}
	}
	w.Load(w.Current)
	surplus := w.Surplus()
	for _, h := range surplus[:int(placing.Boldness(w.Random, index)*float64(len(surplus)))] {
		w.EvictAll(h)
	}
	loose := w.Loose()
	w.SortBySize(loose)
	for i := range loose {
		j := min(len(loose)-1, i+w.Random.IntN(1+len(loose)/8))
		loose[i], loose[j] = loose[j], loose[i]
	}
	w.Insert(loose, placing.Everywhere)
	return genes{}
}

func (operators) Breed(w *placing.Workshop, a, b *member) genes {
	crossed := w.Random.Float64() < crossoverRate
	switch {
	case crossed && !w.Running:
		inheritFullest(w, a, b)
	case crossed:
		w.Load(a.Hosts)
		inject(w, b.Hosts)
	default:
		w.Load(a.Hosts)
		mutate(w)
	}
	loose := w.Loose()
	// Replacement moves VMs that could have stayed, so a running cluster gets it less often.
	if w.Goals[w.Aim].On != nil && (!w.Running || w.Random.IntN(2) == 0) {
		loose = replace(w, loose)
	}
	if w.SortBySize(loose); w.Random.IntN(4) == 0 {
		placing.Shuffle(w.Random, loose)
	}
	w.Insert(loose, sometimesElsewhere(w))
	return genes{}
}

// sometimesElsewhere closes most empty hosts to some children. The others always open the best-value host, and so would
// never try another type.
func sometimesElsewhere(w *placing.Workshop) placing.Filter {
	if w.Random.IntN(4) > 0 {
		return placing.Everywhere
	}
	from := problem.HostID(w.Random.IntN(w.Hosts()))
	to := from + problem.HostID(1+w.Hosts()/8)
	return func(_ problem.Unit, h problem.HostID) bool { return w.On(h) || from <= h && h <= to }
}
