package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/audit"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Judge the current placement, or a result",
		Long: `Judge the current placement, or a result, against every capacity and rule.

` + filesHelp + `

Exits 3 if something is broken. In the current placement, new VMs that wait for a host break
nothing. In a result, each breach (old or new), VM left out and misstated goal does.`,
		Example: `  stowage check cluster.yaml
  stowage check cluster.yaml --result result.json
  stowage solve cluster.yaml --drain esx-03 -o json | stowage check cluster.yaml --drain esx-03 --result -`,
	}
	in, format, detail := problemInput(cmd), outputFlag(cmd, formatText, formatJSON), detailFlag(cmd)
	resultPath := cmd.Flags().String("result", "", "judge the result in this JSON `file`, or - for standard input")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *resultPath == "-" && slices.Contains(paths, "-") {
			return badInput{errors.New("the problem and the result cannot both come from standard input")}
		}
		p, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		var report *audit.Report
		if cmd.Flags().Changed("result") {
			report, err = auditResult(cmd, *resultPath, p)
		} else {
			report, err = audit.Current(p)
		}
		if err != nil {
			return err
		}
		if format.value == formatJSON {
			err = report.WriteJSON(cmd.OutOrStdout(), p)
		} else {
			err = render.Audit(cmd.OutOrStdout(), p, report, *detail)
		}
		if err == nil && !report.OK() {
			return errBroken
		}
		return err
	}
	return cmd
}

func auditResult(cmd *cobra.Command, path string, p *problem.Problem) (*audit.Report, error) {
	source, name := cmd.InOrStdin(), "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, badInput{fmt.Errorf("--result: %w", err)}
		}
		defer file.Close()
		source, name = file, path
	}
	claim, err := resultfile.Read(source, p)
	if err != nil {
		return nil, badInput{fmt.Errorf("%s: %w", name, err)}
	}
	return audit.Result(p, claim)
}
