package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/compare"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

const mostSeeds = 10_000

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare FILE...",
		Short: "Run many solvers on many instances and seeds, and print one table",
		Long: `Run many solvers on many instances and seeds, and print one table with totals by solver.

Each file that is a problem by itself is an instance, and a folder stands for what it holds.
Files that make a problem only together, as those of an export do, are one instance.
So is each ROADEF model_X.txt with its assignment_X.txt.

Runs go one at a time, so that their times are fair. Ctrl-C prints those that are done.
Exits 3 if on some instance no run placed every VM with nothing broken.`,
		Example: `  stowage compare cluster.yaml
  stowage compare instances/ --solver auto,ffd,dot --time 1s --threads 1
  stowage compare a.vbp b.vbp --seeds 5 -o csv > runs.csv`,
	}
	in, trial := problemInput(cmd), trialFlags(cmd)
	format := outputFlag(cmd, formatText, formatCSV, formatJSON)
	var highs string
	highsFlag(cmd, &highs)

	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		stderr := cmd.ErrOrStderr()
		if trial.Instances, err = findInstances(cmd, in, paths); err != nil {
			return err
		}
		if len(trial.Solvers) == 0 {
			trial.Solvers = defaultEntrants(trial.Instances)
		}
		for i, solver := range trial.Solvers {
			trial.Solvers[i] = withHiGHS(solver, highs)
		}
		show := statusLine(stderr)
		trial.Starting = func(number int, instance, solver string) {
			show(fmt.Sprintf("run %d of %d: %s on %s", number, trial.Size(), solver, instance))
		}
		c := trial.Run(untilInterrupted(cmd.Context()))
		show("")
		if len(c.Runs) < c.Planned {
			notify(stderr, fmt.Sprintf("interrupted after %d of %d runs", len(c.Runs), c.Planned))
		}
		write := map[string]func(io.Writer) error{formatText: c.WriteText, formatCSV: c.WriteCSV, formatJSON: c.WriteJSON}[format.value]
		if err = write(cmd.OutOrStdout()); err == nil && c.Unsolved > 0 {
			return errBroken
		}
		return err
	}
	return cmd
}

// defaultEntrants are the solvers that need no HiGHS. If every instance has services, they must size them.
func defaultEntrants(instances []compare.Instance) (entrants []solvers.Solver) {
	someRigid := slices.ContainsFunc(instances, func(instance compare.Instance) bool { return len(instance.Problem.Services()) == 0 })
	for _, entry := range catalog.All() {
		if _, molds := entry.Solver.(solvers.Molder); !entry.NeedsHiGHS() && (molds || someRigid) {
			entrants = append(entrants, entry.Solver)
		}
	}
	return entrants
}

// findInstances reads every instance before any run, so that bad input costs no time.
func findInstances(cmd *cobra.Command, in *input, paths []string) ([]compare.Instance, error) {
	// Some readings are only tried, so each has its own settings, and its notices are held back.
	load := func(paths ...string) (compare.Instance, error) {
		var notices strings.Builder
		own := *in
		p, err := own.read(cmd.InOrStdin(), &notices, paths)
		return compare.Instance{Problem: p, Export: own.ledger != nil, Notices: notices.String()}, cmp.Or(usersFault(err), err)
	}
	found, skipped, err := compare.Find(load, paths)
	if err != nil {
		return nil, badInput{err}
	}
	for _, cause := range skipped {
		notify(cmd.ErrOrStderr(), "skipped "+cause.Error())
	}
	for _, instance := range found {
		if instance.Notices != "" && len(found) > 1 {
			notify(cmd.ErrOrStderr(), "in "+instance.Name+":")
		}
		fmt.Fprint(cmd.ErrOrStderr(), instance.Notices)
	}
	return found, nil
}

func trialFlags(cmd *cobra.Command) *compare.Trial {
	trial := &compare.Trial{Seeds: []uint64{0}}
	var names []string
	for _, entry := range catalog.All() {
		names = append(names, entry.Solver.Name())
	}
	cmd.Flags().Func("solver", "the `solvers` to run, between commas (default all that need no HiGHS)", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			solver, known := catalog.Named(strings.TrimSpace(name))
			if !known {
				return override.Unknown("solver", name, names)
			}
			if !slices.ContainsFunc(trial.Solvers, func(s solvers.Solver) bool { return s.Name() == solver.Name() }) {
				trial.Solvers = append(trial.Solvers, solver)
			}
		}
		return nil
	})
	complete(cmd, "solver", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().Func("time", "`limit` for each run, such as 500ms or 2m; a bare number is seconds", func(text string) (err error) {
		trial.Options.TimeLimit, err = parseTime(text)
		return err
	})
	complete(cmd, "time", cobra.NoFileCompletions)
	cmd.Flags().Func("seeds", "run with `N` seeds from 0, or with a list such as 1,4,10-12", func(text string) (err error) {
		trial.Seeds, err = parseSeeds(text)
		return err
	})
	complete(cmd, "seeds", cobra.NoFileCompletions)
	seedFlag(cmd, &trial.Seeds[0], "run with the one seed `N` (default 0)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("seed") && cmd.Flags().Changed("seeds") {
			return badInput{errors.New("give --seed or --seeds, not both")}
		}
		return nil
	}
	countFlag(cmd, "threads", "use `N` cores in each run (default all)", solvers.MaxThreads, func(n int) { trial.Options.Threads = n })
	return trial
}

// parseSeeds reads a count of seeds, or a list of seeds and ranges of them.
func parseSeeds(text string) ([]uint64, error) {
	if count, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64); err == nil {
		if count == 0 {
			return nil, errors.New("a bare number counts the seeds: give 1 or more, or use --seed")
		}
		text = fmt.Sprint("0-", count-1)
	}
	var seeds []uint64
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
		last, badLast := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
		if badFirst != nil || badLast != nil || last < first {
			return nil, errors.New("give a count such as 5, or a list such as 1,4,10-12")
		}
		if last-first >= uint64(mostSeeds-len(seeds)) {
			return nil, fmt.Errorf("give at most %d seeds", mostSeeds)
		}
		for offset := range last - first + 1 {
			seeds = append(seeds, first+offset)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}
