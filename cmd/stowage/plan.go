package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/answer"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/plan"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE... --to R.json",
		Short: "Plan a safe way to a placement of your choice",
		Long: `Plan a safe way from the current placement to the one in a result file.

` + filesHelp + `

The target needs only "placement", with a host for each running VM. "sizes" resizes VMs and
"stopped" deletes them. Exits 3 if the target breaks something, or no safe way to it is found.`,
		Example: `  stowage plan cluster.yaml --to result.json
  stowage plan cluster.yaml --to result.json -o dot | dot -Tsvg > plan.svg
  echo '{"placement": {"web": "esx-02", "db": "esx-01"}}' | stowage plan cluster.yaml --to -`,
	}
	in, replicas := problemInput(cmd), replicasFlag(cmd)
	out := resultOutput(cmd, in, render.Plan)
	cmd.Flags().Lookup("spare").Usage = "say whether the target survives the loss of any `N` hosts in each cluster (default 1)"
	targetPath := cmd.Flags().String("to", "", "the JSON `file` with the target placement, or - for standard input")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *targetPath == "" {
			return badInput{errors.New(`give the target with --to: a JSON file with a "placement", or - for standard input`)}
		}
		if err := out.page.prepare(append(slices.Clip(paths), *targetPath)...); err != nil {
			return err
		}
		p, target, err := in.loadWithResult(cmd, paths, *targetPath)
		if err != nil {
			return err
		}
		if err := out.suits(p); err != nil {
			return err
		}
		options := plan.Options{Replicas: plan.Chooser(replicas.value)}
		a, refusal, err := answer.Plan(untilInterrupted(cmd.Context()), p, target.Placement, out.need.For(p), options)
		switch {
		case err != nil:
			return err
		case refusal != nil:
			return out.refuse(p, refusal)
		}
		return out.print(p, shown{Answer: a})
	}
	return cmd
}

func replicasFlag(cmd *cobra.Command) *choice {
	replicas := &choice{kind: "method", value: string(plan.Auto)}
	for _, chooser := range plan.Choosers() {
		replicas.known = append(replicas.known, string(chooser))
	}
	cmd.Flags().Var(replicas, "replicas", "how to choose between migrating and recreating replaceable VMs: "+replicas.list())
	complete(cmd, "replicas", cobra.FixedCompletions(replicas.known, cobra.ShellCompDirectiveNoFileComp))
	return replicas
}
