package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE... --to R.json",
		Short: "Plan a safe way to a placement of your choice",
		Long: `Plan a safe way from the current placement to the one in a result file.

` + filesHelp + `

The target needs only "placement", with a host for each running VM. "sizes" resizes VMs and
"stopped" deletes them. Exits 3 if the target breaks something, or no safe way to it is found.`,
		Example: `  stowage plan cluster.yaml --to result.json
  stowage plan cluster.yaml --to result.json -o dot | dot -Tsvg > plan.svg
  echo '{"placement": {"web": "esx-02", "db": "esx-01"}}' | stowage plan cluster.yaml --to -`,
	}
	in, replicas := problemInput(cmd), replicasFlag(cmd)
	out := resultOutput(cmd, in, render.Plan)
	cmd.Flags().Lookup("spare").Usage = "say whether the target survives the loss of any `N` hosts in each cluster (default 1)"
	targetPath := cmd.Flags().String("to", "", "the JSON `file` with the target placement, or - for standard input")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *targetPath == "" {
			return badInput{errors.New(`give the target with --to: a JSON file with a "placement", or - for standard input`)}
		}
		if err := out.page.prepare(append(slices.Clip(paths), *targetPath)...); err != nil {
			return err
		}
		p, target, err := in.loadWithResult(cmd, paths, *targetPath)
		if err != nil {
			return err
		}
		if err := out.suits(p); err != nil {
			return err
		}
		a, refusal, err := planAnswer(untilInterrupted(cmd.Context()), p, target.Placement, replicas.value, out.need.For(p))
		switch {
		case err != nil:
			return err
		case refusal != nil:
			return out.refuse(p, refusal)
		}
		return out.print(p, a)
	}
	return cmd
}

// planAnswer is [planTo] with the target's headroom.
func planAnswer(
	ctx context.Context, p *problem.Problem, to problem.Placement, replicas string, need headroom.Need,
) (a answer, refusal *resultfile.Refusal, err error) {
	a.Result, refusal, err = planTo(ctx, p, to, plan.Options{Replicas: plan.Chooser(replicas)})
	if err == nil && refusal == nil {
		a.Headroom, err = judgeHeadroom(ctx, p, a.Placement, need, 0)
	}
	return a, refusal, err
}

func replicasFlag(cmd *cobra.Command) *choice {
	replicas := &choice{kind: "method", value: string(plan.Auto)}
	for _, chooser := range plan.Choosers() {
		replicas.known = append(replicas.known, string(chooser))
	}
	cmd.Flags().Var(replicas, "replicas", "how to choose between migrating and recreating replaceable VMs: "+replicas.list())
	complete(cmd, "replicas", cobra.FixedCompletions(replicas.known, cobra.ShellCompDirectiveNoFileComp))
	return replicas
}

// planTo returns the target as a result with a plan that has passed the replay, or why there is no plan.
func planTo(ctx context.Context, p *problem.Problem, to problem.Placement, o plan.Options) (*solvers.Result, *resultfile.Refusal, error) {
	if p.NoPlan != "" {
		return nil, &resultfile.Refusal{Status: solvers.Partial, Reason: p.NoPlan}, nil
	}
	m, err := problem.Compile(p)
	if err != nil {
		return nil, nil, badInput{err}
	}
	verdict, err := problem.Check(p, to)
	if err != nil {
		return nil, nil, badInput{err}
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
		// What is left to refuse is the choice of --replicas.
		return nil, nil, badInput{err}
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
