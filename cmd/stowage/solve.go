package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

// What --time keeps back for starting, printing and exiting.
const (
	fixedReserve   = 10 * time.Millisecond
	reserveForEach = 500 * time.Nanosecond // VM and host
)

func solveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solve FILE...",
		Short: "Place the VMs, say how close that is to the best, and plan the way there",
		Long: `Place the VMs, say how close that is to the best, and plan a safe way there.

` + filesHelp + `

Without --time the solver stops by itself, and the same input, seed and threads give the same
answer. Ctrl-C prints the best answer so far; a second one ends at once.
Exits 3 if a VM is left out or a rule is still broken.`,
		Example: `  stowage solve cluster.yaml
  stowage solve cluster.yaml --goal cost,moves --max-moves 20
  stowage solve cluster.yaml --drain esx-03,esx-04
  stowage solve rvtools.xlsx --overcommit cpu=5 -o script > consolidate.sh
  stowage solve instance.vbp --time 1s --threads 1 -o json > result.json`,
	}
	in, solver := problemInput(cmd), solverFlag(cmd)
	out := resultOutput(cmd, in, render.Result)
	var options solvers.Options
	var limit time.Duration
	cmd.Flags().Func("time", "`limit` for the whole command, such as 500ms or 2m; a bare number is seconds", func(text string) (err error) {
		limit, err = parseTime(text)
		return err
	})
	complete(cmd, "time", cobra.NoFileCompletions)
	seedFlag(cmd, &options.Seed, "seed the solver's random choices with `N` (default 0)")
	countFlag(cmd, "threads", "use `N` cores (default all)", solvers.MaxThreads, func(n int) { options.Threads = n })

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		if out.drawn() && !p.Plannable() {
			reason := cmp.Or(p.NoPlan, "no VM runs now")
			return badInput{fmt.Errorf("-o %s draws the plan, but %s, so there is none: use -o text or -o json", out.format, reason)}
		}
		if err := out.suits(p); err != nil {
			return err
		}
		ctx, left := untilInterrupted(cmd.Context()), timeLeft(cmd, limit, p)
		afterwards := options
		afterwards.TimeLimit = startupTime(left, p)
		options.TimeLimit = left - afterwards.TimeLimit
		result, err := solve(ctx, cmd, solver.value, p, options)
		if err != nil {
			return err
		}
		startup, err := sizeStartup(ctx, p, result, afterwards)
		if err != nil {
			return err
		}
		return out.print(p, result, startup)
	}
	return cmd
}

func solverFlag(cmd *cobra.Command) *choice {
	solver := &choice{kind: "solver"}
	var completions []cobra.Completion
	for _, entry := range catalog.All() {
		solver.known = append(solver.known, entry.Solver.Name())
		completions = append(completions, cobra.CompletionWithDesc(entry.Solver.Name(), entry.Summary))
	}
	solver.value = solver.known[0]
	cmd.Flags().Var(solver, "solver", "the algorithm; 'stowage solvers' lists them")
	complete(cmd, "solver", cobra.FixedCompletions(completions, cobra.ShellCompDirectiveNoFileComp))
	return solver
}

// timeLeft is the solver's part of the limit on the whole command. Zero means none, in both.
func timeLeft(cmd *cobra.Command, limit time.Duration, p *problem.Problem) time.Duration {
	if limit == 0 {
		return 0
	}
	spent := time.Since(started)
	if spent >= limit {
		notify(cmd.ErrOrStderr(), fmt.Sprintf("reading the input took %v, which is all of --time", spent.Round(time.Millisecond)))
	}
	left := limit - spent
	reserve := fixedReserve + reserveForEach*time.Duration(len(p.VMs)+len(p.Hosts))
	return max(left-min(reserve, left/2), time.Nanosecond)
}

// solve runs a solver under the user's eye and hand: with a progress line, and until Ctrl-C.
func solve(ctx context.Context, cmd *cobra.Command, name string, p *problem.Problem, options solvers.Options) (*solvers.Result, error) {
	solver, _ := catalog.Named(name)
	if line, onTerminal := startProgress(cmd.ErrOrStderr()); onTerminal {
		defer line.Stop()
		options.Progress = line.Update
	}
	result, err := solvers.Solve(ctx, solver, p, options)
	if errors.Is(err, solvers.ErrInvalid) {
		return nil, badInput{err}
	}
	return result, err
}
