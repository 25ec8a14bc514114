package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// output prints the result of solve or plan as the flags ask.
type output struct {
	cmd    *cobra.Command
	format *choice
	detail *render.Options
	text   resultText
}

type resultText func(io.Writer, *problem.Problem, *solvers.Result, render.Options) error

// resultOutput adds -o and --all.
func resultOutput(cmd *cobra.Command, text resultText) *output {
	return &output{cmd: cmd, format: outputFlag(cmd, formatText, formatJSON, formatDOT, formatMermaid), detail: detailFlag(cmd), text: text}
}

// drawn reports whether the format shows only the plan.
func (o *output) drawn() bool { return o.format.value == formatDOT || o.format.value == formatMermaid }

func (o *output) print(p *problem.Problem, result *solvers.Result) error {
	var err error
	switch w := o.cmd.OutOrStdout(); o.format.value {
	case formatJSON:
		err = resultfile.Write(w, p, result)
	case formatDOT:
		err = render.DOT(w, p, result.Plan)
	case formatMermaid:
		err = render.Mermaid(w, p, result.Plan)
	default:
		err = o.text(w, p, result, *o.detail)
	}
	if err != nil || result.Status.Complete() {
		return err
	}
	if o.drawn() {
		notify(o.cmd.ErrOrStderr(), "the plan ends with a VM left out or a rule still broken: -o text says which")
	}
	return errBroken
}

// refuse says why there is no plan. With a drawing, that goes to standard error.
func (o *output) refuse(p *problem.Problem, refusal *resultfile.Refusal) error {
	var err error
	switch w := o.cmd.OutOrStdout(); {
	case o.drawn():
		notify(o.cmd.ErrOrStderr(), "no plan: "+refusal.Reason)
	case o.format.value == formatJSON:
		err = resultfile.WriteRefusal(w, p, refusal)
	default:
		err = render.Refusal(w, p, refusal, *o.detail)
	}
	if err != nil {
		return err
	}
	return errBroken
}
