package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/problem"
)

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Print any input as a problem file, or as a model for a MIP solver",
		Long: `Print any input as a problem file, with every host and VM listed. -o text means YAML.
-o mps and -o lp print its assignment model, for Gurobi, CPLEX, CBC or HiGHS.

` + filesHelp,
		Example: `  stowage convert instance.vbp > problem.yaml
  stowage convert rvtools.xlsx --overcommit cpu=5 > cluster.yaml
  stowage convert cluster.yaml -o json
  stowage convert cluster.yaml -o mps > cluster.mps`,
	}
	in, format := problemInput(cmd), outputFlag(cmd, formatYAML, formatJSON, formatText, formatMPS, formatLP)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		return writeProblem(cmd.OutOrStdout(), p, format.value)
	}
	return cmd
}

func writeProblem(w io.Writer, p *problem.Problem, format string) error {
	switch format {
	case formatJSON:
		return problemfile.WriteJSON(w, p)
	case formatMPS:
		return mip.WriteMPS(w, p)
	case formatLP:
		return mip.WriteLP(w, p)
	}
	return problemfile.WriteYAML(w, p)
}
