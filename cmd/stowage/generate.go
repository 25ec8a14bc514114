package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/generate"
)

func generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate [FAMILY]",
		Short: "Print a seeded problem, or list the families",
		Long: `Print a problem file of a family. The same flags always give the same file. -o text means YAML.
With no family, list them.`,
		Example: `  stowage generate
  stowage generate planted --vms 2000 --seed 7 > problem.yaml
  stowage generate planted | stowage solve -`,
		Args: cobra.MaximumNArgs(1),
	}
	family := &choice{kind: "family"}
	var families []listed
	var completions []cobra.Completion
	for _, known := range generate.Families() {
		family.known = append(family.known, known.Name)
		families = append(families, listed{Name: known.Name, Summary: known.Summary})
		completions = append(completions, cobra.CompletionWithDesc(known.Name, known.Summary))
	}
	cmd.ValidArgs = completions
	format := outputFlag(cmd, formatYAML, formatJSON, formatText)
	var options generate.Options
	seedFlag(cmd, &options.Seed, "draw the problem from the seed `N` (default 0)")
	countFlag(cmd, "vms", "make `N` VMs (default: the family's own)", math.MaxInt32, func(n int) { options.VMs = n })
	countFlag(cmd, "hosts", "make `N` hosts (default: the family's own)", math.MaxInt32, func(n int) { options.Hosts = n })
	countFlag(cmd, "resources", "make `N` resources (default: the family's own)", math.MaxInt32, func(n int) { options.Resources = n })

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return writeList(cmd.OutOrStdout(), families, format.value)
		}
		if err := family.Set(args[0]); err != nil {
			return badInput{err}
		}
		instance, err := generate.New(family.value, options)
		if err != nil {
			return badInput{err}
		}
		return writeProblem(cmd.OutOrStdout(), instance.Problem, format.value)
	}
	return cmd
}
