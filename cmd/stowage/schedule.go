package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/instances/taskfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/solvers"
)

// What --time keeps back to check the front and print it.
const (
	reserveForFront = 50 * time.Millisecond
	reserveForTask  = 60 * time.Microsecond
)

// scheduling holds the flags of schedule.
type scheduling struct {
	solvers.Options
	schedulers     []batch.Scheduler
	solver, format *choice
	page           *reportFile
	detail         render.Options
	fleet          string
	tasks, pick    int
	limit          time.Duration
}

func scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule LOG",
		Short: "Schedule batch tasks on VMs, for a short makespan and little energy",
		Long: `Schedule parallel batch tasks on VMs, and show the trade-off between makespan and energy.

LOG is a file, or - for standard input, told by its content: a log in the Standard Workload Format,
a table (CSV or xlsx) with the columns name, cores and seconds, or YAML or JSON with tasks. All
tasks are ready at time 0. Those that cannot run are counted and named.

Without --time the solver stops by itself, and the same input and seed give the same answer.
Ctrl-C prints the best front so far; a second one ends at once.`,
		Example: `  stowage schedule jobs.swf --tasks 200 --time 5s
  stowage schedule tasks.csv --fleet fleet.yaml --report schedule.html
  zcat jobs.swf.gz | stowage schedule - --solver min-min -o json`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) != 1 {
				return errors.New("name one log or task file, or - for standard input; a fleet goes after --fleet")
			}
			return nil
		},
	}
	s := scheduleFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := s.page.prepare(paths[0], s.fleet); err != nil {
			return err
		}
		b, err := s.load(cmd, paths[0])
		if err != nil {
			return badInput{err}
		}
		if err := s.solve(cmd, &b); err != nil {
			return err
		}
		// The answer is printed even if the page cannot be written.
		unwritten := s.page.save(func(w io.Writer) error { return report.WriteSchedule(w, s.page.title, b) })
		if s.format.value == formatJSON {
			return cmp.Or(taskfile.WriteResult(cmd.OutOrStdout(), b.Workload, b.Result, b.Interrupted), unwritten)
		}
		return cmp.Or(render.Schedule(cmd.OutOrStdout(), b, s.detail), unwritten)
	}
	return cmd
}

func scheduleFlags(cmd *cobra.Command) *scheduling {
	s := &scheduling{solver: &choice{kind: "solver"}, format: outputFlag(cmd, formatText, formatJSON), page: reportFlag(cmd)}
	s.schedulers = append([]batch.Scheduler{blemo.Scheduler{}, blemo.Scheduler{NSGA2: true}}, batch.Baselines()...)
	for _, scheduler := range s.schedulers {
		s.solver.known = append(s.solver.known, scheduler.Name())
	}
	s.solver.value = s.solver.known[0]
	cmd.Flags().Var(s.solver, "solver", "the algorithm: "+s.solver.list())
	complete(cmd, "solver", cobra.FixedCompletions(s.solver.known, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().Func("fleet", "take the hosts and VMs from this `file` (default the task file's, or a fleet made to fit)", func(path string) error {
		if s.fleet = path; path == "" {
			return errors.New("name a file, such as fleet.yaml")
		}
		return nil
	})
	s.tasks, s.pick = -1, -1
	countFlag(cmd, "pick", "show the schedule of point `N` of the front, counted from 1", math.MaxInt32, func(n int) { s.pick = n })
	countFlag(cmd, "tasks", "schedule only the first `N` tasks that can run", math.MaxInt32, func(n int) { s.tasks = n })
	effortFlags(cmd, &s.limit, &s.Options)
	cmd.Flags().BoolVar(&s.detail.All, "all", false, "in text, list every point, task and VM, however many")
	return s
}

// load returns a valid workload. Every error means bad input.
func (s *scheduling) load(cmd *cobra.Command, path string) (b render.Batch, err error) {
	switch {
	case s.tasks == 0:
		return b, errors.New("--tasks: give 1 or more")
	case s.pick == 0:
		return b, errors.New("--pick: points are counted from 1")
	case path == "-" && s.fleet == "-":
		return b, errors.New("the tasks and the fleet cannot both come from standard input")
	}
	if b.Workload, err = taskfile.Load(cmd.InOrStdin(), path); err != nil {
		return b, err
	}
	if len(b.Tasks) == 0 {
		return b, fmt.Errorf("%s: there are no tasks; a file that holds only a fleet goes after --fleet", path)
	}
	if s.fleet != "" {
		fleet, err := taskfile.Load(cmd.InOrStdin(), s.fleet)
		if err != nil {
			return b, err
		}
		if b.Hosts, b.VMs = fleet.Hosts, fleet.VMs; len(b.Hosts) == 0 {
			return b, fmt.Errorf("--fleet: %s has no hosts", s.fleet)
		}
	}
	if b.DefaultFleet = len(b.Hosts) == 0; b.DefaultFleet {
		b.Tasks = firstRunnable(b.Tasks, s.tasks, math.MaxInt)
	} else {
		b.Tasks = firstRunnable(b.Tasks, s.tasks, b.Cores())
	}
	if len(b.Tasks) > batch.MaxTasks {
		return b, fmt.Errorf("%s: %d tasks are more than the limit of %d: take fewer with --tasks", path, len(b.Tasks), batch.MaxTasks)
	}
	if b.DefaultFleet {
		b.Hosts, b.VMs = batch.DefaultFleet(b.Tasks)
	}
	if err := b.Validate(); err != nil {
		return b, fmt.Errorf("%s: %w", cmp.Or(s.fleet, path), err)
	}
	return b, nil
}

// firstRunnable cuts the tasks after count of them that can run on so many cores. A negative count keeps all.
func firstRunnable(tasks []batch.Task, count, cores int) []batch.Task {
	for i, task := range tasks {
		if task.Seconds > 0 && task.Cores > 0 && task.Cores <= cores {
			if count--; count == 0 {
				return tasks[:i+1]
			}
		}
	}
	return tasks
}

func (s *scheduling) solve(cmd *cobra.Command, b *render.Batch) (err error) {
	ctx, options := untilInterrupted(cmd.Context()), s.Options
	options.TimeLimit = timeLeftBefore(reserveForFront+reserveForTask*time.Duration(len(b.Tasks)), started, cmd, s.limit)
	b.Result, err = batch.Solve(ctx, s.schedulers[slices.Index(s.solver.known, s.solver.value)], b.Workload, options)
	b.Interrupted = ctx.Err() != nil
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s had no schedule within --time: give it more, or take fewer tasks with --tasks", s.solver)
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("%s was interrupted before it had a schedule", s.solver)
	case err != nil:
		return err
	case len(b.Skipped) == len(b.Tasks):
		return badInput{errors.New("no task can run:\n" + strings.Join(b.SkippedLines(s.detail), "\n"))}
	case s.pick > len(b.Front):
		return badInput{fmt.Errorf("--pick %d: the front ends at point %d", s.pick, len(b.Front))}
	case s.pick > 0:
		b.Chosen = s.pick - 1
	}
	return nil
}
