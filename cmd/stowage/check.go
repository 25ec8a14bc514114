package main

import (
	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/audit"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Judge the current placement, or a result and its plan",
		Long: `Judge the current placement, or a result and its plan, against every capacity and rule.

` + filesHelp + `

Exits 3 if something is broken. In the current placement, new VMs that wait for a host break
nothing. In a result, each breach (old or new), VM left out and misstated goal does, and so
does a plan that is unsafe in any order that it allows. With --spare, so does a placement
that is not shown to survive that loss. Without it, an export's headroom is only reported.`,
		Example: `  stowage check cluster.yaml
  stowage check cluster.yaml --spare 1
  stowage check cluster.yaml --result result.json
  stowage solve cluster.yaml --drain esx-03 -o json | stowage check cluster.yaml --drain esx-03 --result -`,
	}
	in, format := problemInput(cmd), outputFlag(cmd, formatText, formatJSON)
	need := spareFlags(cmd)
	resultPath := cmd.Flags().String("result", "", "judge the result in this JSON `file`, or - for standard input")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var p *problem.Problem
		var report *audit.Report
		var err error
		if cmd.Flags().Changed("result") {
			p, report, err = auditResult(cmd, in, paths, *resultPath)
		} else {
			p, report, err = auditCurrent(cmd, in, paths)
		}
		if err != nil {
			return err
		}
		if loss := need.For(p); loss.Spare > 0 {
			if err := report.JudgeHeadroom(cmd.Context(), p, loss, need.demanded(p)); err != nil {
				return blame(err)
			}
		}
		if format.value == formatJSON {
			err = report.WriteJSON(cmd.OutOrStdout(), p)
		} else {
			err = render.Audit(cmd.OutOrStdout(), p, report, in.detail)
		}
		if err == nil && !report.OK() {
			return errBroken
		}
		return err
	}
	return cmd
}

func auditCurrent(cmd *cobra.Command, in *input, paths []string) (*problem.Problem, *audit.Report, error) {
	p, err := in.load(cmd, paths)
	if err != nil {
		return nil, nil, err
	}
	report, err := audit.Current(p)
	return p, report, err
}

func auditResult(cmd *cobra.Command, in *input, paths []string, resultPath string) (*problem.Problem, *audit.Report, error) {
	p, claim, err := in.loadWithResult(cmd, paths, resultPath)
	if err != nil {
		return nil, nil, err
	}
	report, err := audit.Result(p, claim)
	if err != nil {
		return nil, nil, badInput{err}
	}
	return p, report, nil
}
