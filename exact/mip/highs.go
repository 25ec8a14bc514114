package mip

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/solvers"
)

// ErrNoHiGHS is wrapped by the error of a solver that cannot find the highs program.
var ErrNoHiGHS = errors.New("HiGHS is not installed")

// With no deadline, HiGHS stops after defaultNodes nodes of its tree, which gives the same answer
// each time. As a single node can take hours, it also stops after defaultTime.
const (
	defaultNodes = 2000
	defaultTime  = time.Minute
)

// The files of one run, in a folder of its own.
const (
	modelFile     = "model.mps"
	optionsFile   = "options.txt"
	startFile     = "start.sol"
	solutionFile  = "final.sol"
	improvingFile = "improving.sol"
)

// status is how a run ended.
type status uint8

const (
	stopped status = iota // by a limit or the context, with nothing proved but the bound
	optimal
	infeasible
)

// outcome is what HiGHS found.
type outcome struct {
	// values has one for each variable, as HiGHS gave it, or is nil if it found no solution.
	values []float64
	// bound is below the objective of every solution, up to HiGHS's tolerances. It is minus infinity
	// where none is known.
	bound  float64
	status status
}

// findHiGHS returns the absolute path of the program that a user named, or of highs on PATH.
func findHiGHS(path string) (string, error) {
	where := fmt.Sprintf(" at %q", path)
	if path == "" {
		path, where = "highs", " on PATH"
	}
	found, err := exec.LookPath(path)
	if err != nil {
		return "", fmt.Errorf(`%w%s: install it with "conda install -c conda-forge highs" or "brew install highs"`, ErrNoHiGHS, where)
	}
	return filepath.Abs(found)
}

// solve runs HiGHS, from the start if that is not nil. When the context ends, it kills HiGHS and
// returns what that had found.
func (p *program) solve(ctx context.Context, path string, start []float64, o solvers.Options) (outcome, error) {
	nothing := outcome{bound: math.Inf(-1)}
	path, err := findHiGHS(path)
	if err != nil || ctx.Err() != nil {
		return nothing, err
	}
	nodes := math.MaxInt32
	if _, has := ctx.Deadline(); !has {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultTime)
		defer cancel()
		nodes = defaultNodes
	}
	folder, err := os.MkdirTemp("", "stowage-highs-")
	if err != nil {
		return nothing, fmt.Errorf("making a folder for HiGHS: %w", err)
	}
	defer os.RemoveAll(folder)
	adopt, release := guard(folder)
	defer release()
	arguments, err := p.writeInputs(ctx, folder, start, nodes, o)
	if ctx.Err() != nil {
		return nothing, nil
	}
	if err != nil {
		return nothing, fmt.Errorf("writing the model for HiGHS: %w", err)
	}

	log := &highsLog{bound: math.Inf(-1)}
	command := exec.CommandContext(ctx, path, arguments...)
	command.Dir, command.Stdout, command.Stderr = folder, log, log
	command.WaitDelay = 100 * time.Millisecond
	adopt(command)
	exit := command.Run()
	return p.readOutcome(folder, log, exit, ctx.Err() != nil)
}

// writeInputs writes the files that HiGHS reads, and returns its arguments.
func (p *program) writeInputs(ctx context.Context, folder string, start []float64, nodes int, o solvers.Options) ([]string, error) {
	if err := writeFile(ctx, filepath.Join(folder, modelFile), p.writeMPS); err != nil {
		return nil, err
	}
	arguments := []string{"--model_file", modelFile, "--options_file", optionsFile, "--solution_file", solutionFile}
	if start != nil {
		arguments = append(arguments, "--read_solution_file", startFile)
		if err := writeFile(ctx, filepath.Join(folder, startFile), func(w io.Writer) error { return p.writeStart(w, start) }); err != nil {
			return nil, err
		}
	}
	// HiGHS looks at its clock only now and then, and starts it after reading the model.
	deadline, _ := ctx.Deadline()
	left := time.Until(deadline)
	left -= min(left/10, time.Second) + time.Duration(p.nonzeros())*time.Microsecond
	options := []string{
		"time_limit = " + spell(max(left, time.Millisecond).Seconds()),
		fmt.Sprint("mip_max_nodes = ", nodes),
		fmt.Sprint("random_seed = ", o.Seed%math.MaxInt32),
		// Its idle threads spin, so more of them than cores slow it down.
		fmt.Sprint("threads = ", min(o.Threads, runtime.GOMAXPROCS(0))),
		"mip_rel_gap = 0",
		"mip_abs_gap = 0",
		"mip_min_logging_interval = 0.2",
		"mip_improving_solution_save = true",
		"mip_improving_solution_file = " + improvingFile,
	}
	return arguments, os.WriteFile(filepath.Join(folder, optionsFile), []byte(strings.Join(options, "\n")+"\n"), 0o600)
}

// writeStart writes a solution as HiGHS itself does.
func (p *program) writeStart(w io.Writer, start []float64) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Model status\nUnknown\n\n# Primal solution values\nFeasible\nObjective %s\n", spell(p.objectiveAt(start)))
	fmt.Fprintf(out, "# Columns %d\n", len(p.variables)+1)
	for v, variable := range p.variables {
		value := start[v]
		if variable.integer {
			// HiGHS would mend a fraction by solving a smaller program, and log that program's bounds.
			value = math.Round(value)
		}
		fmt.Fprintln(out, safeName("x", v, variable.name), spell(value))
	}
	fmt.Fprintln(out, safeName("x", len(p.variables), "one"), 1)
	return out.Flush()
}

// writeFile gives up when the context ends.
func writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return errors.Join(write(file), file.Close())
}
