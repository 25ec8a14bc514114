package main

import (
	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/problemfile"
)

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "schema",
		Short:             "Print the JSON Schema of the problem file",
		Long:              "Print the JSON Schema of the problem file, for editors and validators. It is JSON with either -o.",
		Example:           "  stowage schema > stowage.schema.json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(problemfile.Schema())
			return err
		},
	}
	outputFlag(cmd, formatJSON, formatText)
	return cmd
}
