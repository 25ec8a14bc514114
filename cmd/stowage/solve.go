package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/internal/answer"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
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
		if solution.sameAs(&out.page.sideFile) {
			return badInput{errors.New("--solution and --report name the same file")}
		}
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		if err := cmp.Or(out.suitsSolved(p), solution.suits(p)); err != nil {
			return err
		}
		a, err := run.solve(untilInterrupted(cmd.Context()), cmd.ErrOrStderr(), p, out.need.For(p))
		if err != nil {
			return err
		}
		// The answer is printed even if the file cannot be written.
		unwritten := solution.write(p, a.Placement)
		return cmp.Or(unwritten, out.print(p, shown{Answer: a}))
	}
	return cmd
}

// search holds the flags that control a solver.
type search struct {
	solvers.Options
	solver *choice
	highs  string
	budget answer.Budget
}

func searchFlags(cmd *cobra.Command) *search {
	s := &search{solver: solverFlag(cmd), budget: answer.Budget{Began: started}}
	effortFlags(cmd, &s.budget.Limit, &s.Options)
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

// timeLeftBefore is what remains of the limit on the whole command, less the time to print. Zero means no limit, in both.
func timeLeftBefore(printing time.Duration, began time.Time, cmd *cobra.Command, limit time.Duration) time.Duration {
	budget := answer.Budget{Began: began, Limit: limit}
	noteIfSpent(cmd.ErrOrStderr(), budget)
	return budget.Left(printing)
}

func noteIfSpent(stderr io.Writer, budget answer.Budget) {
	if spent := time.Since(budget.Began); budget.Limit > 0 && spent >= budget.Limit {
		notify(stderr, fmt.Sprintf("reading the input took %v, which is all of --time", spent.Round(time.Millisecond)))
	}
}

// solve runs the solver, with a progress line if stderr is a terminal.
func (s *search) solve(ctx context.Context, stderr io.Writer, p *problem.Problem, need headroom.Need) (answer.Answer, error) {
	noteIfSpent(stderr, s.budget)
	options := s.Options
	if line, onTerminal := startProgress(stderr); onTerminal {
		defer line.Stop()
		options.Progress = line.Update
	}
	return answer.Solve(ctx, s.chosen(), p, need, options, s.budget)
}
