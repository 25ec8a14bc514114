// Package mold chooses the number, sizes and hosts of services' VMs, for the default solver.
//
// It treats a service's rate as a fluid. To close hosts, it pours their load onto the others, and
// then shifts shares of a rate, or whole ordinary VMs, off the overloaded hosts until none is left.
package mold

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/stowage-solver/stowage/internal/standing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Improve searches from each start, which gives a host or NoHost for every VM, and returns the best
// answer that a plan reaches. It lowers the first goal that charges for hosts, if only moves come
// before it. The other goals choose among the answers found.
func Improve(ctx context.Context, m *problem.Model, starts [][]problem.HostID, o solvers.Options) solvers.Answer {
	p, slots := m.Problem, problem.CompileSlots(m.Problem)
	searching, cancel, patience := ctx, func() {}, 6
	if deadline, timed := ctx.Deadline(); timed && o.TimeLimit > 0 {
		// The rest is for finding the last stage that a plan reaches.
		searching, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		patience = math.MaxInt
	}
	defer cancel()
	on, movesFirst := hostCharges(m)
	found := make([]candidate, max(o.Threads, len(starts)))
	var group sync.WaitGroup
	for i := range found {
		group.Go(func() {
			w := newWorker(searching, slots, rand.New(rand.NewPCG(o.Seed, uint64(i))))
			w.settle(starts[i%len(starts)], on)
			if movesFirst {
				w.mostMoves = w.moves
			}
			if o.TimeLimit == 0 {
				w.stepsLeft = min(800_000, 20_000+100*m.Units())
			}
			if on != nil {
				w.consolidate(on, patience)
			}
			found[i] = w.lastReachable(m)
		})
	}
	group.Wait()
	found = slices.Insert(found, 0, judge(p, p.Start()))
	best := slices.MinFunc(found, func(a, b candidate) int { return slices.Compare(a.rank, b.rank) })
	if best.complete {
		return solvers.Answer{Placement: best.Placement, Bounds: Bounds(m)}
	}
	return solvers.Answer{Placement: best.Placement, Impossible: impossible(m)}
}

func hostCharges(m *problem.Model) (on []int64, movesFirst bool) {
	for _, form := range m.Goals {
		if form.On != nil || form.Move == 0 {
			return form.On, movesFirst
		}
		movesFirst = true
	}
	return nil, movesFirst
}

// candidate is a placement with its [standing.Rank].
type candidate struct {
	problem.Placement
	rank     []float64
	complete bool
}

var rejected = candidate{rank: []float64{math.Inf(1)}}

func judge(p *problem.Problem, pl problem.Placement) candidate {
	rank, verdict := standing.Rank(p, pl)
	if rank == nil {
		return rejected
	}
	return candidate{pl, rank, verdict.Complete()}
}

// lastReachable goes back through the stages, in ever longer strides, to one that is valid and has a plan.
func (w *worker) lastReachable(m *problem.Model) candidate {
	for i, stride := len(w.stages)-1, 1; i >= 0; i, stride = i-min(stride, max(1, i-2)), stride+1 {
		if c := judge(m.Problem, w.placement(w.stages[i])); c.Host != nil && standing.Reachable(m, c.Placement) {
			return c
		}
	}
	return rejected
}
