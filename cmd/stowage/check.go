package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/resultfile"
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
	resultPath := cmd.Flags().String("result", "", "judge the result in this `file` (JSON, or a ROADEF solution), or - for standard input")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var p *problem.Problem
		var claim *resultfile.Claim
		var err error
		if cmd.Flags().Changed("result") {
			p, claim, err = in.loadWithResult(cmd, paths, *resultPath)
		} else {
			p, err = in.load(cmd, paths)
		}
		if err != nil {
			return err
		}
		report, err := auditOf(cmd.Context(), p, claim, need)
		if err != nil {
			return err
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

// auditOf judges a result, or the current placement if claim is nil.
func auditOf(ctx context.Context, p *problem.Problem, claim *resultfile.Claim, need *spareNeed) (report *audit.Report, err error) {
	if claim == nil {
		report, err = audit.Current(p)
	} else if report, err = audit.Result(p, claim); err != nil {
		err = badInput{err}
	}
	if loss := need.For(p); err == nil && loss.Spare > 0 {
		err = report.JudgeHeadroom(ctx, p, loss, need.demanded(p))
	}
	return report, err
}
