package heuristics

import (
	"context"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Dot is the dot product heuristic of Panigrahy, Talwar, Uyeda and Wieder, "Heuristics for Vector
// Bin Packing" (2011). It fills one host at a time, always with the VM whose demand has the largest
// dot product with what the host has free, both as shares of the host.
//
// The paper weights each resource by an exponential of its mean demand that is close to 1. Here
// the weight is the mean demand itself, so that a resource that is never short does not steer.
type Dot struct{}

// Name implements [solvers.Solver].
func (Dot) Name() string { return "dot" }

// Place implements [solvers.Solver].
func (Dot) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return answer(ctx, m, dotProduct), nil
}

// Fill places the new units that a state has not placed, and moves no others.
func (Dot) Fill(ctx context.Context, s *problem.State) { packNew(ctx, s, dotProduct, 0) }

func dotProduct(ctx context.Context, s *problem.State, units []problem.Unit, hosts []problem.HostID) {
	tree := newDemandTree(s, units)
	scarcity, direction := Scarcity(s.Model), make([]float64, s.Width())
	for _, h := range hosts {
		if tree.empty() || ctx.Err() != nil {
			return
		}
		for {
			for r, room := range s.Room(h) {
				direction[r] = scarcity[r] * float64(max(0, s.Free(h)[r])) / float64(max(room, 1))
			}
			u := tree.takeBest(h, direction)
			if u == problem.NoUnit {
				break
			}
			s.Move(u, h)
		}
	}
}
