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
func (d Dot) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return Answer(ctx, m, d), nil
}

// NewPlacer implements [Policy]. The heuristic chooses among VMs, so for a batch of one it is first fit.
func (Dot) NewPlacer(s *problem.State, hosts []problem.HostID) Placer {
	return dotPlacer{newFitIndex(s, hosts)}
}

type dotPlacer struct{ *fitIndex }

func (p dotPlacer) Changed(h problem.HostID) { p.changed(h) }

func (p dotPlacer) Place(ctx context.Context, units []problem.Unit) {
	if len(units) == 1 {
		p.placeFirst(units[0], 0)
		return
	}
	dotProduct(ctx, p.s, units, p.hosts)
	for _, u := range units {
		if h := p.s.Host(u); h != problem.NoHost {
			p.changed(h)
		}
	}
}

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
