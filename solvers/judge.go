package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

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
