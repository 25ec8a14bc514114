package blemo

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/genetic/internal/placing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver places VMs with BLEMO's idea: a chromosome closes hosts to VMs, and a greedy decoder chooses among those left
// open. This is an adaptation. The thesis schedules tasks, as [Scheduler] does.
type Solver struct{}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "blemo" }

// Refuse implements [solvers.Refuser].
func (s Solver) Refuse(m *problem.Model) error { return solvers.RefuseCells(s, m) }

// Place implements [solvers.Solver].
func (s Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	return placing.Place(ctx, m, o, hostCloser{})
}

// Front evolves one population on all the problem's goals at once, and returns answers that trade them.
func (s Solver) Front(ctx context.Context, m *problem.Model, o solvers.Options) ([]solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return nil, err
	}
	return placing.Front(ctx, m, o, hostCloser{})
}

// closures is a black list that grows with VMs plus hosts, and not with their product.
type closures struct {
	// toAll marks the hosts that are closed to every unit.
	toAll []bool
	// toUnit has, for each unit, one more host that is closed to it, or NoHost.
	toUnit []problem.HostID
}

func (c closures) leavesOpen(u problem.Unit, h problem.HostID) bool {
	return !c.toAll[h] && (u == problem.NoUnit || c.toUnit[u] != h)
}

// decode starts from the current placement, evicts the units whose host is closed to them, and inserts the unplaced
// ones, largest first.
func (c closures) decode(w *placing.Workshop) closures {
	w.Load(w.Current)
	for u, home := range w.Current {
		if unit := problem.Unit(u); home != problem.NoHost && w.Troubled(unit) {
			w.Evict(unit)
		}
	}
	for u, home := range w.Current {
		if unit := problem.Unit(u); home != problem.NoHost && !c.leavesOpen(unit, home) {
			w.Evict(unit)
		}
	}
	loose := w.Loose()
	w.SortBySize(loose)
	w.Insert(loose, c.leavesOpen)
	return c
}

// hostCloser breeds closures.
type hostCloser struct{}

// Create starts with an empty list. On a running cluster the other lists close some of the emptiest hosts. Otherwise
// they close a share of the hosts that the safe answer leaves empty, and to some units the host that it gives them.
func (hostCloser) Create(w *placing.Workshop, index int) closures {
	c := closures{make([]bool, w.Hosts()), slices.Repeat([]problem.HostID{problem.NoHost}, w.Units())}
	if index == 0 {
		return c.decode(w)
	}
	if w.Running {
		w.Load(w.Current)
		surplus := w.Surplus()
		for _, h := range surplus[:int(placing.Boldness(w.Random, index)*float64(len(surplus)))] {
			c.toAll[h] = true
		}
		return c.decode(w)
	}
	share, noise := 1.0, 0.0
	if index > 1 {
		share, noise = w.Random.Float64(), w.Random.Float64()/4
	}
	w.Load(w.Start)
	for h := range c.toAll {
		c.toAll[h] = !w.On(problem.HostID(h)) && w.Random.Float64() < share
	}
	for u := range c.toUnit {
		if w.Random.Float64() < noise {
			c.toUnit[u] = w.Start[u]
		}
	}
	return c.decode(w)
}

// Breed crosses the lists at two points, and then makes a few changes, most of them where the first parent has a unit.
func (hostCloser) Breed(w *placing.Workshop, a, b *placing.Member[closures]) closures {
	c := closures{slices.Clone(a.Genes.toAll), slices.Clone(a.Genes.toUnit)}
	if w.Random.IntN(2) == 0 {
		copyStretch(w, c.toAll, b.Genes.toAll)
		copyStretch(w, c.toUnit, b.Genes.toUnit)
	}
	for range 1 + w.Random.IntN(3) {
		u, h := w.Random.IntN(w.Units()), w.Random.IntN(w.Hosts())
		if other := w.Random.IntN(w.Units()); w.Goals[w.Aim].On != nil && a.Fills[other] < a.Fills[u] {
			u = other
		}
		switch change := w.Random.IntN(5); {
		case change == 0:
			c.toAll[h] = !c.toAll[h]
		case change == 1 && a.Hosts[u] != problem.NoHost:
			c.toAll[a.Hosts[u]] = true
		case change == 2:
			c.toUnit[u] = problem.NoHost
		default:
			c.toUnit[u] = a.Hosts[u]
		}
	}
	return c.decode(w)
}

func copyStretch[T any](w *placing.Workshop, to, from []T) {
	i, j := w.Random.IntN(len(to)+1), w.Random.IntN(len(to)+1)
	copy(to[min(i, j):max(i, j)], from[min(i, j):])
}
