package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

func solversCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solvers",
		Short: "List the solvers, the default first",
		Example: `  stowage solvers
  stowage solvers -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := outputFlag(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var list []listed
		for _, entry := range catalog.All() {
			list = append(list, listed{Name: entry.Solver.Name(), Summary: entry.Summary})
		}
		return writeList(cmd.OutOrStdout(), list, format.value)
	}
	return cmd
}

// listed is something that users choose by name.
type listed struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func writeList(w io.Writer, list []listed, format string) error {
	if format == formatJSON {
		return printable.WriteJSON(w, list)
	}
	rows := make([][]string, len(list))
	for i, entry := range list {
		rows[i] = []string{entry.Name, entry.Summary}
	}
	return render.Table(w, rows)
}
