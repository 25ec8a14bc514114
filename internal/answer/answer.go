// Package answer works out all that solve and plan tell a user, for the command line and the HTTP API alike:
// the result, its headroom, the room for VMs that are switched off, and the conflict behind an impossible problem.
//
// Errors that the user's input caused match [solvers.ErrInvalid].
package answer

import (
	"cmp"
	"context"
	"time"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Answer is a result, with what else has been found out about it.
type Answer struct {
	*solvers.Result
	resultfile.Remarks
}

// invalid matches [solvers.ErrInvalid], and keeps its own message.
type invalid struct{ error }

func (invalid) Is(target error) bool { return target == solvers.ErrInvalid }

// Solve solves a problem and finds out the rest about the result, all within the budget, which replaces o.TimeLimit.
func Solve(ctx context.Context, s solvers.Solver, p *problem.Problem, need headroom.Need, o solvers.Options, b Budget) (a Answer, err error) {
	left := b.Left(PrintingTime(p))
	sizing := solvers.Options{Seed: o.Seed, Threads: o.Threads, TimeLimit: startupTime(left, p)}
	judging := HeadroomTime(left, p, need)
	o.TimeLimit = left - sizing.TimeLimit - judging
	if a.Result, err = solvers.Solve(ctx, headroom.With(s, need), p, o); err != nil {
		return a, err
	}
	judging = max(judging, b.Left(PrintingTime(p))-sizing.TimeLimit)
	if a.Headroom, err = Headroom(ctx, p, a.Placement, need, judging); err != nil {
		return a, err
	}
	if a.Startup, err = sizeStartup(ctx, p, a.Result, need, sizing); err != nil {
		return a, err
	}
	if a.Status == solvers.Infeasible {
		ctx, cancel := within(ctx, b.Left(PrintingTime(p)/2))
		defer cancel()
		a.Conflict = explain.FindConflict(ctx, p, a.Placement, explain.DefaultWork)
	}
	return a, nil
}

// Headroom judges a placement against the need, or against one loss if there is no need.
// A limit of zero means none.
func Headroom(ctx context.Context, p *problem.Problem, pl problem.Placement, need headroom.Need, limit time.Duration) (*headroom.Report, error) {
	if ctx.Err() != nil {
		// An answer that Ctrl-C asked for still gets a brief look.
		const brief = 100 * time.Millisecond
		ctx, limit = context.WithoutCancel(ctx), min(cmp.Or(limit, brief), brief)
	}
	ctx, cancel := within(ctx, limit)
	defer cancel()
	need.Spare = max(need.Spare, 1)
	return headroom.Check(ctx, p, pl, need)
}
