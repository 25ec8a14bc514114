package heuristics

import (
	"context"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// FFD is first fit decreasing: it takes VMs from the largest down, and puts each on the first host
// that accepts it. Size is the AvgSum measure of Panigrahy, Talwar, Uyeda and Wieder, "Heuristics
// for Vector Bin Packing" (2011); see [Scarcity].
type FFD struct{}

// Name implements [solvers.Solver].
func (FFD) Name() string { return "ffd" }

// Place implements [solvers.Solver].
func (FFD) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return answer(ctx, m, firstFitDecreasing), nil
}

// Fill places the new units that a state has not placed, and moves no others.
func (FFD) Fill(ctx context.Context, s *problem.State) { packNew(ctx, s, firstFitDecreasing, 0) }

func firstFitDecreasing(ctx context.Context, s *problem.State, units []problem.Unit, hosts []problem.HostID) {
	index := newFitIndex(s, hosts)
	last, at := problem.NoUnit, 0
	for i, u := range bySizeDecreasing(s.Model, units) {
		if i%256 == 255 && ctx.Err() != nil {
			return
		}
		// The hosts that refused a unit refuse its like too, unless one of them is its home.
		if last == problem.NoUnit || s.Compare(u, last) != 0 || s.Problem.Current != nil && !movesFreely(s.Model, u) {
			at = 0
		}
		last, at = u, index.placeFirst(u, at)
	}
}

// movesFreely reports whether a unit's home is no more open to it than to other units of its like.
func movesFreely(m *problem.Model, u problem.Unit) bool {
	targets, _ := m.Targets(u)
	return m.Home(u) == problem.NoHost || targets.Has(m.Home(u))
}
