package mip

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// ArcFlow solves the compressed arc-flow model of Brandão and Pedroso, "Bin packing and related
// problems: general arc-flow formulation with graph compression" (Computers & Operations Research
// 69, 2016), in which each host is a path through a graph. The model's size depends on how many ways
// there are to fill a host, and not on the number of hosts or VMs.
//
// It places new VMs on any mix of hosts, for the goals hosts and cost, under the rules only and
// never, and together and apart by host. It refuses other problems, and graphs that are too large,
// with an error that wraps [solvers.ErrInvalid].
//
// Unlike the paper's, its nodes are labelled by the room that is left, not the room that is used, so
// that all types of host share one graph.
type ArcFlow struct {
	// Path is the highs program. Empty means the one on PATH.
	Path string
}

// Name implements [solvers.Solver].
func (ArcFlow) Name() string { return "arcflow" }

// Refuse implements [solvers.Refuser].
func (a ArcFlow) Refuse(m *problem.Model) error {
	if err := solvers.RefuseCells(a, m); err != nil {
		return err
	}
	if err := checkFlowScope(m); err != nil {
		return fmt.Errorf("%w: arcflow cannot model %w; use mip, bnb or auto", solvers.ErrInvalid, err)
	}
	return nil
}

// Place implements [solvers.Solver].
func (a ArcFlow) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := a.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	path, err := findHiGHS(a.Path)
	if err != nil {
		return solvers.Answer{}, err
	}
	start, err := flowStart(ctx, m, o)
	if err != nil {
		return start, err
	}
	run := &flowRun{path: path, options: o, best: problem.NewState(m)}
	for vm, h := range start.Placement.Host {
		run.best.Move(m.UnitOf(problem.VMID(vm)), h)
	}
	if ctx.Err() != nil || run.best.Unplaced() == 0 && run.firstOpen(start) == len(m.Goals) {
		return start, nil
	}
	run.model, err = newFlowModel(ctx, m)
	switch {
	case ctx.Err() != nil:
		return start, nil
	case err != nil:
		return solvers.Answer{}, fmt.Errorf("%w: the problem is too large for arcflow: %w; use auto", solvers.ErrInvalid, err)
	}
	return run.improve(ctx, start)
}

// checkFlowScope names the first thing that the model has no place for.
func checkFlowScope(m *problem.Model) error {
	p := m.Problem
	for vm := range problem.VMID(len(p.VMs)) {
		if p.VMs[vm].Pinned {
			return fmt.Errorf("the pin on %q", p.VMs[vm].Name)
		}
		if p.Home(vm) != problem.NoHost {
			return fmt.Errorf("running VMs, such as %q", p.VMs[vm].Name)
		}
	}
	for _, rule := range p.Rules {
		per := ""
		switch rule := rule.(type) {
		case problem.Only, problem.Never:
		case problem.Together:
			per = rule.Per
		case problem.Apart:
			per = rule.Per
		default:
			return fmt.Errorf("the rule %q", rule.Name())
		}
		if per != "" {
			return fmt.Errorf("the rule %q per %q", rule.Name(), per)
		}
	}
	for g, goal := range p.ActiveGoals() {
		// With no VM running, moves are always zero.
		form := &m.Goals[g]
		if form.Usage != nil || form.Intricate() || form.Peak || form.Signed {
			return fmt.Errorf("the goal %q", goal.Name())
		}
	}
	return nil
}

// flowStart runs the search for its fixed amount of work, but leaves most of the time to HiGHS.
func flowStart(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if deadline, has := ctx.Deadline(); has {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/4)
		defer cancel()
	}
	o.TimeLimit = 0
	return search.Solver{}.Place(ctx, m, o)
}

// flowRun is one call of [ArcFlow.Place].
type flowRun struct {
	path    string
	options solvers.Options
	model   *flowModel
	best    *problem.State
}

// firstOpen returns the first goal that an answer for the best state has not proved, or the number of goals.
func (r *flowRun) firstOpen(answer solvers.Answer) int {
	for g, goal := range r.best.Problem.ActiveGoals() {
		if value := goal.Value(r.best.Problem, answer.Placement); answer.Bounds[g] < value-1e-10*value {
			return g
		}
	}
	return len(answer.Bounds)
}

// improve places as many VMs as it can, and then takes the goals in order until one is left unproved.
func (r *flowRun) improve(ctx context.Context, answer solvers.Answer) (solvers.Answer, error) {
	var bounds []int64
	for level, objective := range r.model.objectives {
		before := r.best
		bound := objective.score(before)
		if before.Unplaced() > 0 || r.firstOpen(answer) < level {
			var err error
			if bound, err = r.minimise(ctx, objective); err != nil {
				return solvers.Answer{}, err
			}
		}
		if r.best != before {
			answer = exact.NewProver(r.best.Model).Certify(r.best, false)
			r.report(answer)
		}
		bounds = append(bounds, bound)
		for g, bound := range bounds[1:] {
			answer.Bounds[g] = max(answer.Bounds[g], exact.ValueOf(&r.best.Goals[g], bound))
		}
		if bounds[0] > 0 && answer.Impossible == "" {
			answer.Impossible = "no way to fill the hosts holds all the VMs"
		}
		if !exact.Meets(objective.score(r.best), bound) {
			break
		}
		r.model.addRow("reached", objective.terms, math.Inf(-1), objective.limit(objective.score(r.best)))
	}
	return answer, nil
}

// minimise runs HiGHS on one objective, keeps its answer if that is better, and returns a bound on the score.
func (r *flowRun) minimise(ctx context.Context, objective flowObjective) (int64, error) {
	r.model.setObjective(objective.terms, 0)
	found, err := r.model.solve(ctx, r.path, r.model.flowOf(r.best), r.options)
	if err != nil {
		return 0, err
	}
	if found.status == infeasible {
		return 0, errors.New("HiGHS calls the model infeasible, though it was given a solution")
	}
	if found.values != nil {
		s, err := r.model.stateOf(found.values)
		if err != nil {
			return 0, fmt.Errorf("the solution that HiGHS gave is wrong: %w", err)
		}
		if slices.Compare(r.scores(s), r.scores(r.best)) < 0 {
			r.best = s
		}
	}
	return min(objective.roundBound(found.bound), objective.score(r.best)), nil
}

func (r *flowRun) scores(s *problem.State) []int64 {
	var scores []int64
	for _, objective := range r.model.objectives {
		scores = append(scores, objective.score(s))
	}
	return scores
}

func (r *flowRun) report(answer solvers.Answer) {
	if r.options.Progress == nil {
		return
	}
	p, progress := r.best.Problem, solvers.Progress{Unplaced: r.best.Unplaced()}
	for g, goal := range p.ActiveGoals() {
		value := solvers.GoalValue{Name: goal.Name(), Value: goal.Value(p, answer.Placement), Bound: answer.Bounds[g]}
		progress.Goals = append(progress.Goals, value)
	}
	r.options.Progress(progress)
}
