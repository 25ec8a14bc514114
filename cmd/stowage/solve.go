package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/headroom"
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
  stowage solve cluster.yaml --spare 1 --max-use cpu=80% --report report.html
  stowage solve rvtools.xlsx --overcommit cpu=5 -o script > consolidate.sh
  stowage solve instance.vbp --time 1s --threads 1 -o json > result.json
  stowage solve numa.yaml --goal fragments:cpu=16,moves --max-moves 50
  stowage solve model.txt assignment.txt --time 12s --solution solution.txt`,
	}
	in, run := problemInput(cmd), searchFlags(cmd)
	out, solution := resultOutput(cmd, in, render.Result), solutionFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := cmp.Or(out.page.prepare(paths...), solution.prepare(paths...)); err != nil {
			return err
		}
		if solution.path != "" && filepath.Clean(solution.path) == filepath.Clean(out.page.path) {
			return badInput{errors.New("--solution and --report name the same file")}
		}
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		if err := cmp.Or(out.suitsSolved(p), solution.suits(p)); err != nil {
			return err
		}
		a, err := run.answer(untilInterrupted(cmd.Context()), cmd, p, out.need.For(p))
		if err != nil {
			return err
		}
		// The answer is printed even if the file cannot be written.
		unwritten := solution.write(p, a.Placement)
		return cmp.Or(unwritten, out.print(p, a))
	}
	return cmd
}

// answer solves a problem and finds out the rest about the result, all within the limit.
func (s *search) answer(ctx context.Context, cmd *cobra.Command, p *problem.Problem, need headroom.Need) (a answer, err error) {
	left := timeLeftSince(s.began, cmd, s.limit, p)
	options, sizing, judging := s.Options, s.Options, headroomTime(left, p, need)
	sizing.TimeLimit = startupTime(left, p)
	options.TimeLimit = left - sizing.TimeLimit - judging
	if a.Result, err = solve(ctx, cmd, headroom.With(s.chosen(), need), p, options); err != nil {
		return a, err
	}
	if left > 0 {
		judging = max(judging, s.limit-time.Since(s.began)-sizing.TimeLimit-printingTime(p))
	}
	if a.Headroom, err = judgeHeadroom(ctx, p, a.Placement, need, judging); err != nil {
		return a, err
	}
	if a.Startup, err = sizeStartup(ctx, p, a.Result, need, sizing); err != nil {
		return a, err
	}
	a.Conflict = s.conflictOf(ctx, p, a.Result)
	return a, nil
}

// conflictOf looks for a small impossible part of an infeasible problem, within the limit on the whole command.
func (s *search) conflictOf(ctx context.Context, p *problem.Problem, result *solvers.Result) *explain.Conflict {
	if result.Status != solvers.Infeasible {
		return nil
	}
	if s.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.began.Add(s.limit-printingTime(p)/2))
		defer cancel()
	}
	return explain.FindConflict(ctx, p, result.Placement, explain.DefaultWork)
}

// search holds the flags that control a solver.
type search struct {
	solvers.Options
	solver *choice
	highs  string
	// limit counts from began.
	limit time.Duration
	began time.Time
}

func searchFlags(cmd *cobra.Command) *search {
	s := &search{solver: solverFlag(cmd), began: started}
	effortFlags(cmd, &s.limit, &s.Options)
	highsFlag(cmd, &s.highs)
	return s
}

// effortFlags adds --time, --seed and --threads.
func effortFlags(cmd *cobra.Command, limit *time.Duration, o *solvers.Options) {
	cmd.Flags().Func("time", "`limit` for the whole command, such as 500ms or 2m; a bare number is seconds", func(text string) (err error) {
		*limit, err = parseTime(text)
		return err
	})
	complete(cmd, "time", cobra.NoFileCompletions)
	seedFlag(cmd, &o.Seed, "seed the solver's random choices with `N` (default 0)")
	countFlag(cmd, "threads", "use `N` cores (default all)", solvers.MaxThreads, func(n int) { o.Threads = n })
}

func (s *search) chosen() solvers.Solver {
	solver, _ := catalog.Named(s.solver.value)
	return withHiGHS(solver, s.highs)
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
	return timeLeftSince(started, cmd, limit, p)
}

func timeLeftSince(began time.Time, cmd *cobra.Command, limit time.Duration, p *problem.Problem) time.Duration {
	return timeLeftBefore(printingTime(p), began, cmd, limit)
}

func timeLeftBefore(printing time.Duration, began time.Time, cmd *cobra.Command, limit time.Duration) time.Duration {
	if limit == 0 {
		return 0
	}
	spent := time.Since(began)
	if spent >= limit {
		notify(cmd.ErrOrStderr(), fmt.Sprintf("reading the input took %v, which is all of --time", spent.Round(time.Millisecond)))
	}
	left := limit - spent
	return max(left-min(printing, left/2), time.Nanosecond)
}

func printingTime(p *problem.Problem) time.Duration {
	return fixedReserve + reserveForEach*time.Duration(len(p.VMs)+len(p.Hosts))
}

// solve runs a solver under the user's eye and hand: with a progress line, and until Ctrl-C.
func solve(ctx context.Context, cmd *cobra.Command, s solvers.Solver, p *problem.Problem, options solvers.Options) (*solvers.Result, error) {
	if line, onTerminal := startProgress(cmd.ErrOrStderr()); onTerminal {
		defer line.Stop()
		options.Progress = line.Update
	}
	result, err := solvers.Solve(ctx, s, p, options)
	return result, blame(err)
}
