package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/problem"
)

const filesHelp = `FILE... is one problem in any format that Stowage reads, told by its content:
files, a folder, or - for standard input.`

// input reads the problem that a command's arguments and flags describe.
type input struct {
	settings override.Settings
}

// problemInput makes a command take FILE... and the flags that change the problem in them.
func problemInput(cmd *cobra.Command) *input {
	in := &input{}
	cmd.Args = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name a problem file, or - for standard input")
		}
		return nil
	}
	listFlag(cmd, "goal", "`goals` to minimise, in order of priority: "+strings.Join(override.GoalNames(), ", "), &in.settings.Goals)
	listFlag(cmd, "drain", "`hosts` that must end empty; without --goal, the goal is then moves", &in.settings.Drain)
	countFlag(cmd, "max-moves", "move at most `N` running VMs", math.MaxInt32, func(n int) { in.settings.MaxMoves = &n })
	complete(cmd, "goal", completeGoals)
	complete(cmd, "drain", cobra.NoFileCompletions)
	return in
}

func (in *input) load(cmd *cobra.Command, paths []string) (*problem.Problem, error) {
	instance, err := instances.Load(cmd.InOrStdin(), paths...)
	if err != nil {
		return nil, badInput{err}
	}
	for _, note := range instance.Notes {
		notify(cmd.ErrOrStderr(), note)
	}
	p, err := in.settings.Apply(instance.Problem)
	if err != nil {
		return nil, badInput{err}
	}
	return p, nil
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
