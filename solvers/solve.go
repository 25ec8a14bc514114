package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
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

// judgeAndPlan adds a checked plan to the result. Of an answer that no plan reaches, it keeps the
// part that one does, or else the current placement. The solver's bounds then no longer apply.
func judgeAndPlan(ctx context.Context, m *problem.Model, answer Answer) (*Result, error) {
	p := m.Problem
	result, err := judge(m, answer)
	if err != nil || !p.Plannable() {
		return result, err
	}
	if result.Plan, err = plan.Make(ctx, m, answer.Placement, plan.Options{}); err != nil {
		if stuck, ok := errors.AsType[*plan.Stuck](err); ok && len(p.Services()) == 0 && !stuck.At(answer.Placement) {
			if part, err := judgeAndPlan(ctx, m, Answer{Placement: stuck.Placement(p), Impossible: answer.Impossible}); err == nil {
				return part, nil
			}
		}
		return judgeAndPlan(ctx, m, Answer{Placement: p.Start(), Impossible: answer.Impossible})
	}
	if faults := replay.Check(p, result.Plan, answer.Placement); len(faults) > 0 {
		return nil, fmt.Errorf("its plan is not safe: %s", faults[0].Message)
	}
	return result, nil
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

func moldsOnlyServices(p *problem.Problem, pl problem.Placement) bool {
	resized, stopped := len(pl.Size), len(pl.Stopped)
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			if _, has := pl.Size[vm]; has {
				resized--
			}
			if pl.Stopped[vm] {
				stopped--
			}
		}
	}
	return resized == 0 && stopped == 0
}

// judge turns an answer into a result, or says what is wrong with it.
func judge(m *problem.Model, answer Answer) (*Result, error) {
	p := m.Problem
	if !moldsOnlyServices(p, answer.Placement) {
		return nil, errors.New("it resizes or stops a VM, which the problem does not allow")
	}
	verdict, err := problem.Check(p, answer.Placement)
	if err != nil {
		return nil, err
	}
	if breaches := verdict.NewBreaches(); len(breaches) > 0 {
		return nil, fmt.Errorf("%s: %s", breaches[0].Rule, breaches[0].Message)
	}
	result := &Result{Status: Optimal, Placement: answer.Placement, Violations: verdict.Violations, Notes: answer.Notes}
	for i, goal := range p.ActiveGoals() {
		reached := GoalValue{Name: goal.Name(), Value: goal.Value(p, answer.Placement), Bound: math.Inf(-1)}
		if i < len(answer.Bounds) {
			reached.Bound = answer.Bounds[i]
		}
		if reached.Bound, err = settleBound(&m.Goals[i], reached); err != nil {
			return nil, err
		}
		if reached.Bound < reached.Value {
			result.Status = Feasible
		}
		result.Goals = append(result.Goals, reached)
	}
	switch {
	case verdict.Complete() && answer.Impossible != "":
		return nil, fmt.Errorf("it solves a problem that it calls impossible (%s)", answer.Impossible)
	case answer.Impossible != "":
		result.Status, result.Impossible = Infeasible, answer.Impossible
	case !verdict.Complete():
		result.Status = Partial
	}
	for i, reason := range m.WhyUnplaced(answer.Placement, verdict.Unplaced) {
		result.Unplaced = append(result.Unplaced, Unplaced{VM: verdict.Unplaced[i], Reason: reason})
	}
	return result, nil
}

// settleBound returns what a solver's bound proves of a goal's value. Solvers round to whole points of
// score, and the goal's own sum of floats rounds too.
func settleBound(form *problem.GoalForm, reached GoalValue) (float64, error) {
	const negligible = 1e-6
	bound, size := reached.Bound, math.Abs(reached.Value)
	noise := 1e-9*size + min(1e-11, 4*form.Unit)
	switch {
	case bound > reached.Value+noise+form.Rounding:
		return 0, fmt.Errorf("it reaches %s %g, below its own bound of %g", reached.Name, reached.Value, bound)
	case form.Rounding <= negligible*size || form.Signed && form.Rounding <= negligible:
		noise += form.Rounding
	case form.Signed:
		bound -= form.Rounding
	case bound > 0:
		bound = max(0, bound-form.Rounding)
	}
	if bound >= reached.Value-noise {
		return reached.Value, nil
	}
	return bound, nil
}
