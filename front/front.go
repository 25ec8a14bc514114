// Package front finds the trade-offs between two or three goals: the answers that no other answer
// found matches in every goal and beats in one.
//
// Each answer comes from one run of a solver on a variant of the problem, or from the population of
// a [Tracer], and is then checked and planned against the problem itself.
package front

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Options control a search for a front. The zero value is a good default.
type Options struct {
	// TimeLimit covers all of [Find]. With none, each run of the solver stops by itself, and the
	// same problem, seed and threads give the same front.
	TimeLimit time.Duration
	Seed      uint64
	// Threads is how many cores to use. Zero means all.
	Threads int
	// Need is the loss that answers must survive.
	Need headroom.Need
}

// Front is a set of answers of which none dominates another.
type Front struct {
	// Points are ordered by the last goal, best first. There is at least one. A point's bounds hold
	// for the answers that match it in the other goals.
	//
	// All have the fewest breaches, unplaced VMs and clusters short of headroom that were found.
	Points []*solvers.Result
	Stop   solvers.Stop
}

// Find returns the front of the problem's active goals, of which there must be two or three.
//
// When the context ends or the time limit passes, it returns the points so far and no error.
// Errors that the problem or the options caused wrap [solvers.ErrInvalid].
func Find(ctx context.Context, s solvers.Solver, p *problem.Problem, o Options) (*Front, error) {
	goals := p.ActiveGoals()
	switch {
	case len(goals) < 2 || len(goals) > 3:
		return nil, fmt.Errorf("%w: a front needs two or three goals, not %d", solvers.ErrInvalid, len(goals))
	case len(p.Services()) > 0:
		return nil, fmt.Errorf("%w: no front is made for a problem with %s", solvers.ErrInvalid, p.Services()[0].Name())
	case o.TimeLimit < 0 || o.Threads < 0 || o.Threads > solvers.MaxThreads:
		return nil, fmt.Errorf("%w: the time limit or the number of threads is out of range", solvers.ErrInvalid)
	}
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	f := &finder{Options: o, solver: headroom.With(s, o.Need), p: p, goals: goals, began: time.Now(), stop: solvers.Finished}
	// The ends fix the range of everything between them, so they get more than their part of the time.
	const shareOfEnds = 0.3
	if err := f.try(ctx, f.ends(), shareOfEnds); err != nil {
		return nil, err
	}
	if tracer, traces := s.(Tracer); traces {
		if err := f.trace(ctx, tracer); err != nil {
			return nil, err
		}
	}
	var err error
	if moves := slices.Index(goals, problem.Moves); moves >= 0 && len(goals) == 2 {
		err = f.sweep(ctx, 1-moves, moves)
	} else {
		err = f.try(ctx, f.grid(), 1)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(f.points, func(a, b *solvers.Result) int {
		last := len(goals) - 1
		return cmp.Or(cmp.Compare(value(a, last), value(b, last)), cmp.Compare(value(a, 0), value(b, 0)))
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		f.stop = solvers.Cancelled
	}
	return &Front{Points: f.points, Stop: f.stop}, nil
}

// finder holds the front so far.
type finder struct {
	Options
	solver solvers.Solver
	p      *problem.Problem
	goals  []problem.Goal
	began  time.Time

	points []*solvers.Result
	faults faults
	stop   solvers.Stop
}

// faults counts breaches, unplaced VMs and clusters short of headroom. They come before any goal.
type faults [3]int

type candidate struct {
	result *solvers.Result
	faults faults
	err    error
}

// try solves the variants side by side, in a share of the time that is left, and adds their answers.
func (f *finder) try(ctx context.Context, variants []variant, share float64) error {
	workers := min(f.Threads, len(variants))
	var end time.Time
	if f.TimeLimit > 0 {
		end = time.Now().Add(time.Duration(share * float64(f.TimeLimit-time.Since(f.began))))
	}
	found := make([]candidate, len(variants))
	slots := make(chan struct{}, workers)
	var group sync.WaitGroup
	for i, v := range variants {
		slots <- struct{}{}
		if (i > 0 || len(f.points) > 0) && f.over(ctx) {
			break
		}
		o := solvers.Options{Seed: f.Seed, Threads: f.Threads / workers}
		if f.TimeLimit > 0 {
			rounds := (len(variants) - i/workers*workers + workers - 1) / workers
			o.TimeLimit = max(time.Until(end)/time.Duration(rounds), time.Nanosecond)
		}
		group.Go(func() {
			found[i] = f.solve(ctx, varied{f.solver, v}, o)
			<-slots
		})
	}
	group.Wait()
	for _, c := range found {
		if c.err != nil {
			return c.err
		}
		if c.result != nil {
			f.add(c)
		}
	}
	return nil
}

// over reports whether it is too late to start another run.
func (f *finder) over(ctx context.Context) bool {
	late := ctx.Err() != nil || f.TimeLimit > 0 && time.Since(f.began) >= f.TimeLimit
	if late {
		f.stop = solvers.OutOfTime
	}
	return late
}

func (f *finder) solve(ctx context.Context, s solvers.Solver, o solvers.Options) candidate {
	if f.Need.Spare > 0 {
		o.TimeLimit -= o.TimeLimit / 10 // for the check below
	}
	result, err := solvers.Solve(ctx, s, f.p, o)
	if err != nil {
		return candidate{err: err}
	}
	c := candidate{result: result, faults: faults{len(result.Violations), len(result.Unplaced)}}
	if f.Need.Spare == 0 {
		return c
	}
	if f.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, f.began.Add(f.TimeLimit))
		defer cancel()
	}
	report, err := headroom.Check(ctx, f.p, result.Placement, f.Need)
	if err != nil {
		return candidate{err: err}
	}
	c.faults[2] = len(report.Failures)
	if ctx.Err() != nil && report.Verdict == headroom.Unknown {
		// An answer that there was no time to judge must not displace those that were judged.
		c.faults[2] = math.MaxInt
	}
	return c
}

// add keeps a candidate unless a point is as good, and drops the points that it dominates.
func (f *finder) add(c candidate) {
	if c.result.Stop == solvers.OutOfTime {
		f.stop = solvers.OutOfTime
	}
	switch order := slices.Compare(c.faults[:], f.faults[:]); {
	case len(f.points) == 0 || order < 0:
		f.points, f.faults = nil, c.faults
	case order > 0:
		return
	}
	for _, point := range f.points {
		betterProved := c.result.Status == solvers.Optimal && point.Status != solvers.Optimal && covers(c.result, point)
		if covers(point, c.result) && !betterProved {
			return
		}
	}
	f.points = append(slices.DeleteFunc(f.points, func(point *solvers.Result) bool { return covers(c.result, point) }), c.result)
}

// covers reports whether a is no worse than b in any goal, but for rounding.
func covers(a, b *solvers.Result) bool {
	for g := range a.Goals {
		if value(a, g) > value(b, g)+1e-9*math.Abs(value(b, g)) {
			return false
		}
	}
	return true
}

func value(result *solvers.Result, goal int) float64 { return result.Goals[goal].Value }

// span returns the lowest and highest value of a goal on the front so far.
func (f *finder) span(goal int) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, point := range f.points {
		low, high = min(low, value(point, goal)), max(high, value(point, goal))
	}
	return low, high
}
