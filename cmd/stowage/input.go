package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
)

const filesHelp = `FILE... is one problem in any format that Stowage reads, told by its content:
files, a folder, or - for standard input. It may be a problem file, an export of Kubernetes,
vSphere (RVTools), Proxmox VE or OpenStack, tables of hosts and VMs, or a public benchmark.`

// input reads the problem that a command's arguments and flags describe.
type input struct {
	settings override.Settings
	options  export.Options
	detail   render.Options
	// ledger is that of the export that was loaded, if it was one.
	ledger *export.Ledger
	format string
}

// benchmark reports whether the input is a packing instance, of which nobody asks what happens if a host fails.
func (in *input) benchmark() bool {
	return slices.Contains([]string{"vbp", "vmp", "alibaba", "alibaba-gpu", "roadef", "bytedance"}, in.format)
}

// problemInput makes a command take FILE... and the flags that change the problem in them.
func problemInput(cmd *cobra.Command) *input {
	in := &input{options: export.Options{Overcommit: map[string]float64{}}}
	cmd.Args = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name a problem file or an export, or - for standard input")
		}
		return nil
	}
	listFlag(cmd, "goal", "`goals` to minimise, in order of priority: "+strings.Join(override.GoalNames(), ", ")+
		", or the file's own; with parameters or as a sum: fragments:cpu=16, '10*overuse:cpu+moves'", &in.settings.Goals)
	listFlag(cmd, "drain", "`hosts` that must end empty; without --goal, the goal is then moves", &in.settings.Drain)
	countFlag(cmd, "max-moves", "move at most `N` running VMs", math.MaxInt32, func(n int) { in.settings.MaxMoves = &n })
	overcommitFlag(cmd, in.options.Overcommit)
	in.settings.MaxUse = map[string]float64{}
	maxUseFlag(cmd, in.settings.MaxUse)
	cmd.Flags().BoolVar(&in.options.CountPoweredOff, "count-powered-off", false, "keep room for the VMs that are switched off")
	listFlag(cmd, "allow", "`kinds` of disruption to accept in an export, as its ledger names them, or all", &in.options.Allow)
	cmd.Flags().BoolVar(&in.detail.All, "all", false, "in text and the ledger, list every host, VM, step and breach, however many")
	complete(cmd, "allow", cobra.NoFileCompletions)
	complete(cmd, "goal", completeGoals)
	complete(cmd, "drain", cobra.NoFileCompletions)
	return in
}

func (in *input) load(cmd *cobra.Command, paths []string) (*problem.Problem, error) {
	return in.read(cmd.InOrStdin(), cmd.ErrOrStderr(), paths)
}

// read loads the problem, tells stderr what was assumed, and applies the flags.
func (in *input) read(stdin io.Reader, stderr io.Writer, paths []string) (*problem.Problem, error) {
	for i, kind := range in.options.Allow {
		in.options.Allow[i] = strings.ToLower(kind)
	}
	instance, err := instances.LoadWith(in.options, stdin, paths...)
	if err == nil {
		err = checkAllowed(in.options.Allow, instance.Format)
	}
	if err != nil {
		return nil, badInput{err}
	}
	in.format = instance.Format
	for _, note := range instance.Notes {
		notify(stderr, note)
	}
	if in.ledger = instance.Ledger; in.ledger != nil {
		// Like any notice, the ledger may be lost if standard error is closed.
		_ = render.Ledger(stderr, instance.Format, in.ledger, in.detail)
	} else {
		in.settings.Overcommit, in.settings.CountPoweredOff = in.options.Overcommit, in.options.CountPoweredOff
		if instance.Problem.Platform != "" && len(in.options.Overcommit) > 0 {
			notify(stderr, "--overcommit multiplies this file's capacities, which already hold the ratios that it was converted with")
		}
	}
	p, err := in.settings.Apply(instance.Problem)
	if err != nil {
		return nil, badInput{err}
	}
	if len(in.settings.MaxUse) > 0 {
		notify(stderr, "with --max-use, capacities and percentages are of the part of each host that it allows")
	}
	return p, nil
}

// checkAllowed refuses the values of --allow that mean nothing in a format.
func checkAllowed(allowed []string, format string) error {
	known := instances.Allowances(format)
	for _, kind := range allowed {
		switch {
		case len(known) == 0:
			return fmt.Errorf("--allow has no effect on this input: the format %q refuses no disruption", format)
		case kind != "all" && !slices.Contains(known, kind):
			return fmt.Errorf("--allow: %w", override.Unknown("kind", kind, append(known, "all")))
		}
	}
	return nil
}

// loadWithResult also reads a result of the problem, from a file or - for standard input.
func (in *input) loadWithResult(cmd *cobra.Command, paths []string, resultPath string) (*problem.Problem, *resultfile.Claim, error) {
	if resultPath == "-" && slices.Contains(paths, "-") {
		return nil, nil, badInput{errors.New("the problem and the result cannot both come from standard input")}
	}
	p, err := in.load(cmd, paths)
	if err != nil {
		return nil, nil, err
	}
	source, name := cmd.InOrStdin(), "<stdin>"
	if resultPath != "-" {
		file, err := os.Open(resultPath)
		if err != nil {
			return nil, nil, badInput{fmt.Errorf("cannot read the result: %w", err)}
		}
		defer file.Close()
		source, name = file, resultPath
	}
	claim, err := resultfile.Read(name, source, p)
	if err != nil {
		return nil, nil, badInput{err}
	}
	return p, claim, nil
}

// completeGoals completes the last goal of a list.
func completeGoals(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var lists []cobra.Completion
	for _, goal := range override.GoalNames() {
		if !slices.Contains(strings.Split(earlier, ","), goal) {
			lists = append(lists, earlier+goal)
		}
	}
	return lists, cobra.ShellCompDirectiveNoFileComp
}
