package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/cloudsim"
	"github.com/stowage-solver/stowage/simulate/policies"
)

// The values of --model.
const (
	modelSound    = "sound"
	modelCloudSim = "cloudsim"
)

// simulation holds the flags of simulate.
type simulation struct {
	model, kind, format *choice
	page                *reportFile
	policies, problem   []string
	vms, steps          int
	traffic             bool
	seed                uint64
}

func simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate TRACES...",
		Short: "Replay a trace of changing load, and compare policies on it",
		Long: `Replay a trace of changing load under one or more policies, and show what each costs in energy,
migrations and unserved demand.

TRACES... are the files or folders of one trace, told by their content: PlanetLab, Bitbrains,
Materna, Google, Azure, Alibaba, arrivals with lifetimes, or a CSV with the columns time, vm and cpu.

` + policies.Help() + `

Ctrl-C prints the policies that have finished; a second one ends at once.`,
		Example: `  stowage simulate --generate daily --policy auto,lr-mmt,static --report day.html
  stowage simulate planetlab/20110303 --model cloudsim --policy lr-mmt -o json
  stowage simulate usage.csv --problem cluster.yaml`,
	}
	s := simulateFlags(cmd)
	cmd.Args = s.checkUsage
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		chosen, err := s.chosenPolicies()
		if err != nil {
			return badInput{err}
		}
		inputs := slices.Concat(paths, s.problem)
		if len(inputs) == 0 {
			inputs = []string{""}
		}
		if err := s.page.prepare(inputs...); err != nil {
			return err
		}
		scenario, err := s.load(cmd, paths)
		if err != nil {
			return badInput{err}
		}
		return s.replay(cmd, scenario, chosen)
	}
	return cmd
}

func simulateFlags(cmd *cobra.Command) *simulation {
	s := &simulation{
		model:  &choice{kind: "model", value: modelSound, known: []string{modelSound, modelCloudSim}},
		kind:   &choice{kind: "kind", known: []string{"daily", "ehealth", "ubiquitous"}},
		format: outputFlag(cmd, formatText, formatJSON, formatCSV), page: reportFlag(cmd), vms: 200, steps: 288, seed: 1,
	}
	listFlag(cmd, "policy", "`policies` to run side by side (default "+policies.Default+")", &s.policies)
	complete(cmd, "policy", cobra.FixedCompletions(policies.Names(), cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().Var(s.model, "model", "the world: sound, or cloudsim to repeat CloudSim's experiment with its quirks")
	complete(cmd, "model", cobra.FixedCompletions(s.model.known, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringArrayVar(&s.problem, "problem", nil, "take the hosts, VMs and rules from this problem `file` or export; repeat it for several files")
	cmd.Flags().Var(s.kind, "generate", "make up a trace in place of TRACES: "+s.kind.list())
	complete(cmd, "generate", cobra.FixedCompletions(s.kind.known, cobra.ShellCompDirectiveNoFileComp))
	countFlag(cmd, "vms", fmt.Sprintf("generate `N` VMs (default %d)", s.vms), math.MaxInt32, func(n int) { s.vms = n })
	countFlag(cmd, "steps", fmt.Sprintf("generate `N` steps (default %d)", s.steps), simulate.MaxSteps, func(n int) { s.steps = n })
	cmd.Flags().BoolVar(&s.traffic, "traffic", false, "add periodic traffic between VMs")
	seedFlag(cmd, &s.seed, "the `number` from which --generate and --traffic draw (default 1)")
	return s
}

func (s *simulation) checkUsage(cmd *cobra.Command, paths []string) error {
	generated := s.kind.value != ""
	switch {
	case !generated && len(paths) == 0:
		return errors.New("name the files or the folder of a trace, or make one up with --generate daily")
	case generated && len(paths) > 0:
		return errors.New("give either a trace or --generate, not both")
	case !generated && (cmd.Flags().Changed("vms") || cmd.Flags().Changed("steps")):
		return errors.New("--vms and --steps go with --generate; a trace is replayed whole")
	case slices.Contains(s.problem, ""):
		return errors.New("--problem: name a file, such as cluster.yaml")
	case s.model.value == modelCloudSim && (len(s.problem) > 0 || s.traffic):
		return errors.New("--model cloudsim has its own fleet and no network, so it takes neither --problem nor --traffic")
	}
	return nil
}

func (s *simulation) chosenPolicies() ([]simulate.Policy, error) {
	if len(s.policies) == 0 {
		s.policies = []string{policies.Default}
	}
	var chosen []simulate.Policy
	for _, name := range s.policies {
		policy, err := policies.Named(name, s.model.value == modelCloudSim)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(chosen, func(earlier simulate.Policy) bool { return earlier.Name() == policy.Name() }) {
			return nil, fmt.Errorf("--policy: %s is given twice", policy.Name())
		}
		chosen = append(chosen, policy)
	}
	return chosen, nil
}

// load returns a valid scenario. Every error means bad input.
func (s *simulation) load(cmd *cobra.Command, paths []string) (*simulate.Scenario, error) {
	var t *trace.Trace
	var err error
	if s.kind.value == "" {
		t, err = trace.Load(paths...)
	} else {
		s.page.title = "Generated load: " + s.kind.value
		t, err = trace.Generate(s.kind.value, s.vms, s.steps, s.seed)
	}
	if err != nil {
		return nil, err
	}
	scenario, err := s.scenarioOf(cmd, t)
	for _, note := range t.Notes {
		notify(cmd.ErrOrStderr(), note)
	}
	if err != nil {
		return nil, err
	}
	if s.traffic {
		trace.AddTraffic(scenario, s.seed)
	}
	return scenario, scenario.Validate()
}

func (s *simulation) scenarioOf(cmd *cobra.Command, t *trace.Trace) (_ *simulate.Scenario, err error) {
	if s.model.value == modelCloudSim {
		names, percent, err := t.Percentages()
		if err != nil {
			return nil, fmt.Errorf("--model cloudsim: %w", err)
		}
		return cloudsim.Scenario(names, percent), nil
	}
	var p *problem.Problem
	if len(s.problem) > 0 {
		if p, err = new(input).load(cmd, s.problem); err != nil {
			return nil, err
		}
	}
	return t.Scenario(p)
}

// replay prints the policies that finish, even if another does not or the page cannot be written.
func (s *simulation) replay(cmd *cobra.Command, scenario *simulate.Scenario, chosen []simulate.Policy) error {
	ctx, model := untilInterrupted(cmd.Context()), simulate.Run
	if s.model.value == modelCloudSim {
		model = cloudsim.Run
	}
	runs, err := policies.Compare(ctx, model, scenario, chosen...)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("interrupted: %d of %d policies had finished", len(runs), len(chosen))
	}
	if len(runs) == 0 {
		return err
	}
	r := render.Replay{Scenario: scenario, Model: s.model.value, Runs: runs}
	unwritten := s.page.save(func(w io.Writer) error { return report.WriteReplay(w, s.page.title, r) })
	write := map[string]func(io.Writer) error{formatText: r.WriteText, formatJSON: r.WriteJSON, formatCSV: r.WriteCSV}[s.format.value]
	return cmp.Or(write(cmd.OutOrStdout()), err, unwritten)
}
