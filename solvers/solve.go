package solvers

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/stowage-solver/stowage/problem"
)

// MaxThreads limits [Options.Threads], as each thread holds its own copy of the placement.
const MaxThreads = 1024

// ErrInvalid is wrapped by each error of [Solve] that the problem or the options caused.
var ErrInvalid = errors.New("invalid input")

// Solve runs a solver on a problem and checks its answer.
//
// When the context ends or the time limit passes, it returns the best answer so far and no error.
// A problem that cannot be solved in full is no error either: see [Result.Status].
func Solve(ctx context.Context, s Solver, p *problem.Problem, o Options) (*Result, error) {
	began := time.Now()
	o, err := o.withDefaults(began)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	m, err := problem.Compile(p)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if err := RefuseServices(s, p); err != nil {
		return nil, err
	}
	solving, cancel := withDeadline(ctx, began, o.TimeLimit, time.Since(began)*2+planningTime(p))
	defer cancel()
	answer, err := s.Place(solving, m, o)
	if errors.Is(err, ErrInvalid) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("solver %s: %w", s.Name(), err)
	}
	stop := stopOf(solving)
	planning, cancel := withDeadline(ctx, began, o.TimeLimit, planningTime(p)/3)
	defer cancel()
	result, err := judgeAndPlan(planning, m, answer)
	if err != nil {
		return nil, fmt.Errorf("solver %s gave a wrong answer, which is withheld: %w", s.Name(), err)
	}
	result.Solver, result.Stop, result.Elapsed = s.Name(), stop, time.Since(began)
	return result, nil
}

func (o Options) withDefaults(began time.Time) (Options, error) {
	if o.TimeLimit < 0 {
		return o, fmt.Errorf("the time limit %v is negative", o.TimeLimit)
	}
	if o.Threads < 0 || o.Threads > MaxThreads {
		return o, fmt.Errorf("threads is %d: it must be between 1 and %d, or 0 for all cores", o.Threads, MaxThreads)
	}
	if o.Threads == 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	if report := o.Progress; report != nil {
		o.Progress = func(progress Progress) {
			progress.Elapsed = time.Since(began)
			report(progress)
		}
	}
	return o, nil
}

// planningTime is a generous guess at how long the plan and its replay take.
func planningTime(p *problem.Problem) time.Duration {
	if !p.Plannable() {
		return 0
	}
	each := 10 * time.Microsecond
	if len(p.Services()) > 0 {
		// Nearly every VM of a service has a step, and some have several.
		each *= 3
	}
	return time.Duration(len(p.VMs)) * each
}

// withDeadline ends a phase early enough for what must follow it within the limit. Checking an
// answer takes about as long as compiling did.
func withDeadline(ctx context.Context, began time.Time, limit, following time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	reserve := min(following+limit/200, limit/3)
	return context.WithDeadline(ctx, began.Add(limit-reserve))
}

func stopOf(ctx context.Context) Stop {
	if errors.Is(ctx.Err(), context.Canceled) {
		return Cancelled
	}
	if deadline, has := ctx.Deadline(); has && !time.Now().Before(deadline) {
		return OutOfTime
	}
	return Finished
}
