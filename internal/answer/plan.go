package answer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Plan returns the target with a safe way there and its headroom, or else why there is no plan.
func Plan(
	ctx context.Context, p *problem.Problem, to problem.Placement, need headroom.Need, o plan.Options,
) (a Answer, refusal *resultfile.Refusal, err error) {
	a.Result, refusal, err = planTo(ctx, p, to, o)
	if err == nil && refusal == nil {
		a.Headroom, err = Headroom(ctx, p, a.Placement, need, 0)
	}
	return a, refusal, err
}

// planTo returns the target as a result with a plan that has passed the replay, or why there is no plan.
func planTo(ctx context.Context, p *problem.Problem, to problem.Placement, o plan.Options) (*solvers.Result, *resultfile.Refusal, error) {
	if p.NoPlan != "" {
		return nil, &resultfile.Refusal{Status: solvers.Partial, Reason: p.NoPlan}, nil
	}
	m, err := problem.Compile(p)
	if err != nil {
		return nil, nil, invalid{err}
	}
	verdict, err := problem.Check(p, to)
	if err != nil {
		return nil, nil, invalid{err}
	}
	if breaches := verdict.NewBreaches(); len(breaches) > 0 {
		return nil, brokenTarget(breaches), nil
	}
	steps, err := plan.Make(ctx, m, to, o)
	switch stuck, isStuck := errors.AsType[*plan.Stuck](err); {
	case isStuck:
		return nil, &resultfile.Refusal{Status: solvers.Partial, Reason: err.Error(), Blocked: stuck.VMs}, nil
	case errors.Is(err, plan.ErrTarget):
		return nil, &resultfile.Refusal{Status: solvers.Partial, Reason: err.Error()}, nil
	case err != nil:
		// What is left to refuse is the choice of replicas.
		return nil, nil, invalid{err}
	}
	if faults := replay.Check(p, steps, to); len(faults) > 0 {
		return nil, nil, fmt.Errorf("the plan is not safe, and is withheld: %s", faults[0].Message)
	}
	result := &solvers.Result{
		Status: solvers.Feasible, Solver: "plan", Stop: solvers.Finished, Placement: to, Violations: verdict.Violations, Plan: steps,
	}
	if !verdict.Complete() {
		result.Status = solvers.Partial
	}
	if ctx.Err() != nil {
		result.Stop = solvers.Cancelled
	}
	for _, goal := range p.ActiveGoals() {
		result.Goals = append(result.Goals, solvers.GoalValue{Name: goal.Name(), Value: goal.Value(p, to), Bound: math.Inf(-1)})
	}
	for _, vm := range verdict.Unplaced {
		result.Unplaced = append(result.Unplaced, solvers.Unplaced{VM: vm, Reason: "the target gives it no host"})
	}
	return result, nil, nil
}

func brokenTarget(breaches []problem.Violation) *resultfile.Refusal {
	reason := "in the target, " + breaches[0].Message
	if i := slices.IndexFunc(breaches, func(breach problem.Violation) bool { return breach.Rule == problem.RuleRunning }); i >= 0 {
		reason = "in the target, " + breaches[i].Message + `: give each running VM a host, or list it under "stopped" to delete it`
	}
	return &resultfile.Refusal{Status: solvers.Infeasible, Reason: reason, Violations: breaches}
}
