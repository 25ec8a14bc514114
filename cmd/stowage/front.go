package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/answer"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

func frontCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "front FILE...",
		Short: "Show the trade-offs between goals, such as hosts against moves",
		Long: `Show the answers that no other found beats in every one of two or three goals. Each has a plan.

` + filesHelp + `

The goals are hosts and moves, or cost and moves if the problem's first goal is cost, unless --goal
names others. Without --time, the same input, seed and threads give the same points, so --pick can
follow in a second run. Ctrl-C prints the points so far.
Exits 3 if a VM is left out or a rule is still broken.`,
		Example: `  stowage front cluster.yaml
  stowage front cluster.yaml --goal cost,balance,moves --report front.html
  stowage front rvtools.xlsx --pick 2 -o script > consolidate.sh`,
	}
	in, run := problemInput(cmd), searchFlags(cmd)
	cmd.Flags().Lookup("goal").Usage = "two or three `goals` to trade against each other"
	cmd.Flags().Lookup("drain").Usage = "`hosts` that must end empty"
	in.settings.KeepGoals = true
	out := resultOutput(cmd, in, render.Result)
	pick := -1
	countFlag(cmd, "pick", "print point `N`, counted from 1, as solve would", math.MaxInt32, func(n int) { pick = n })

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch goals := len(in.settings.Goals); {
		case pick == 0:
			return badInput{errors.New("--pick: points are counted from 1")}
		case pick < 0 && !out.whole():
			return badInput{fmt.Errorf("-o %s shows one answer: choose it with --pick", out.format)}
		case goals == 1 || goals > 3:
			return badInput{errors.New("--goal: a front needs two or three goals, such as hosts,moves")}
		}
		if err := out.page.prepare(paths...); err != nil {
			return err
		}
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		if len(in.settings.Goals) == 0 {
			p.Goals = defaultTradeOff(p)
		}
		if err := out.suitsSolved(p); err != nil {
			return err
		}
		ctx, need := untilInterrupted(cmd.Context()), out.need.For(p)
		left := timeLeftBefore(answer.PrintingTime(p), started, cmd, run.budget.Limit)
		// Each point is judged and printed, and there are about this many.
		const points = 20
		afterwards := min(left/5, points*answer.HeadroomTime(left, p, need))
		options := front.Options{TimeLimit: left - afterwards, Seed: run.Seed, Threads: run.Threads, Need: need}
		found, err := front.Find(ctx, run.chosen(), p, options)
		if err != nil {
			return err
		}
		if pick > len(found.Points) {
			return badInput{fmt.Errorf("--pick %d: the front ends at point %d", pick, len(found.Points))}
		}
		if pick > 0 {
			return printPoint(ctx, out, p, found, pick, afterwards)
		}
		return printFront(ctx, out, p, found, afterwards)
	}
	return cmd
}

func defaultTradeOff(p *problem.Problem) []problem.Goal {
	if first := p.ActiveGoals()[0]; first == problem.Cost || !slices.Contains(problem.BuiltinGoals(), first) {
		return []problem.Goal{first, problem.Moves}
	}
	return []problem.Goal{problem.Hosts, problem.Moves}
}

// pointNote keeps a point that is read alone from passing for the best answer to the problem.
const pointNote = "this is one point of a front: its status and bounds hold among the answers that match it in the other goals"

func noted(point *solvers.Result) *solvers.Result {
	result := *point
	result.Notes = append(slices.Clip(result.Notes), pointNote)
	return &result
}

func printPoint(ctx context.Context, out *output, p *problem.Problem, found *front.Front, pick int, limit time.Duration) error {
	a := shown{Answer: answer.Answer{Result: noted(found.Points[pick-1])}, front: slices.Clone(found.Points)}
	a.verdict = fmt.Sprintf("point %d of %d on the front", pick, len(found.Points))
	a.front[pick-1] = a.Result
	var err error
	if a.Headroom, err = answer.Headroom(ctx, p, a.Placement, out.need.For(p), limit); err != nil {
		return err
	}
	return out.print(p, a)
}

func printFront(ctx context.Context, out *output, p *problem.Problem, found *front.Front, limit time.Duration) (err error) {
	count := len(found.Points)
	reports, points, remarks := make([]*headroom.Report, count), make([]*solvers.Result, count), make([]resultfile.Remarks, count)
	for i, point := range found.Points {
		if reports[i], err = answer.Headroom(ctx, p, point.Placement, out.need.For(p), limit/time.Duration(count)); err != nil {
			return err
		}
		points[i], remarks[i] = noted(point), resultfile.Remarks{Headroom: reports[i]}
	}
	// The page shows the point that solve would choose.
	best := slices.Index(points, slices.MinFunc(points, func(a, b *solvers.Result) int {
		return slices.CompareFunc(a.Goals, b.Goals, func(a, b solvers.GoalValue) int { return cmp.Compare(a.Value, b.Value) })
	}))
	unwritten := out.page.write(report.Page{Problem: p, Result: points[best], Ledger: out.in.ledger, Headroom: reports[best], Front: points})
	if w := out.cmd.OutOrStdout(); out.format.value == formatJSON {
		err = resultfile.WriteFront(w, p, points, remarks, found.Stop, out.in.ledger)
	} else {
		err = render.Front(w, p, found, reports)
	}
	if err = cmp.Or(err, unwritten); err == nil && !points[0].Status.Complete() {
		return errBroken
	}
	return err
}
