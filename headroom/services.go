package headroom

import (
	"context"
	"math"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// moldingSparing is [sparing] around a solver that sizes services.
type moldingSparing struct{ sparing }

// Molds implements [solvers.Molder].
func (moldingSparing) Molds() {}

// placeServices only adds spare hosts to the inner solver's answer. The bound of the first goal
// still holds, though it does not count the spares.
func (c *contest) placeServices(ctx context.Context) (solvers.Answer, error) {
	plain, err := c.solve(ctx, c.model, 0.8)
	if err == nil {
		err = c.enter(ctx, plain)
	}
	if err != nil {
		return solvers.Answer{}, err
	}
	answer := c.best.Answer
	for g := 1; g < len(answer.Bounds); g++ {
		answer.Bounds[g] = math.Inf(-1)
	}
	return answer, nil
}

// withoutStopped fixes the services as they are in a placement, in which each VM has its size.
func withoutStopped(p *problem.Problem, pl problem.Placement) *problem.Problem {
	if len(p.Services()) == 0 {
		return p
	}
	stopped := make([]bool, len(p.VMs))
	for vm := range pl.Stopped {
		stopped[vm] = pl.Stopped[vm]
	}
	return p.WithoutVMs(stopped)
}
