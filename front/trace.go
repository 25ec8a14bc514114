package front

import (
	"context"
	"fmt"
	"time"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Tracer is a solver that can also work on all goals at once. [Find] adds its answers to those of the separate runs.
type Tracer interface {
	solvers.Solver
	// Front returns answers that trade the problem's goals. Its contract is that of Place.
	Front(ctx context.Context, m *problem.Model, o solvers.Options) ([]solvers.Answer, error)
}

// trace checks, plans and adds the answers of a tracer.
func (f *finder) trace(ctx context.Context, tracer Tracer) error {
	const shareOfTime = 0.4
	if f.over(ctx) {
		return nil
	}
	m, err := problem.Compile(f.p)
	if err != nil {
		return fmt.Errorf("%w: %w", solvers.ErrInvalid, err)
	}
	o, tracing := solvers.Options{Seed: f.Seed, Threads: f.Threads}, ctx
	if f.TimeLimit > 0 {
		var cancel context.CancelFunc
		o.TimeLimit = time.Duration(shareOfTime * float64(f.TimeLimit-time.Since(f.began)))
		tracing, cancel = context.WithTimeout(ctx, o.TimeLimit)
		defer cancel()
	}
	answers, err := tracer.Front(tracing, m, o)
	if err != nil {
		return fmt.Errorf("solver %s: %w", tracer.Name(), err)
	}
	if tracing.Err() != nil {
		f.stop = solvers.OutOfTime
	}
	for _, answer := range answers {
		if f.over(ctx) {
			break
		}
		if f.TimeLimit > 0 {
			o.TimeLimit = max(f.TimeLimit-time.Since(f.began), time.Nanosecond)
		}
		c := f.solve(ctx, ready{tracer, answer}, o)
		if c.err != nil {
			return c.err
		}
		f.add(c)
	}
	return nil
}

// ready is a solver whose answer is known, so that [solvers.Solve] only checks and plans it.
type ready struct {
	solvers.Solver
	answer solvers.Answer
}

func (r ready) Place(context.Context, *problem.Model, solvers.Options) (solvers.Answer, error) {
	return r.answer, nil
}
