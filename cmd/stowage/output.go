package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/answer"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/internal/runbook"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// output prints the result of solve, front or plan as the flags ask.
type output struct {
	cmd    *cobra.Command
	format *choice
	in     *input
	text   resultText
	need   *spareNeed
	page   *reportFile
}

// shown is an answer to print.
type shown struct {
	answer.Answer
	// front and verdict are set if the result is a point of a front.
	front   []*solvers.Result
	verdict string
}

type resultText func(io.Writer, *problem.Problem, *solvers.Result, render.Options) error

// resultOutput adds -o, --report and the flags of headroom.
func resultOutput(cmd *cobra.Command, in *input, text resultText) *output {
	format := outputFlag(cmd, formatText, formatJSON, formatCSV, formatScript, formatDOT, formatMermaid)
	return &output{cmd: cmd, format: format, in: in, text: text, need: spareFlags(cmd), page: reportFlag(cmd)}
}

// whole reports whether the format tells all about a result. With the others, the rest goes to standard error.
func (o *output) whole() bool { return o.format.value == formatText || o.format.value == formatJSON }

// suits returns why the format cannot show any answer to the problem, or nil.
func (o *output) suits(p *problem.Problem) error {
	if o.format.value == formatScript {
		if err := runbook.Supports(p); err != nil {
			return badInput{fmt.Errorf("-o script: %w", err)}
		}
	}
	return nil
}

// suitsSolved is suits for a solver's answer, which has a plan only if the problem is plannable.
// The variants that make a front have VMs of fixed sizes.
func (o *output) suitsSolved(p *problem.Problem) error {
	if services := p.Services(); len(services) > 0 && o.cmd.Name() == "front" {
		return badInput{fmt.Errorf("front cannot size the service %s: use solve, with --goal or --max-moves", services[0].Label)}
	}
	if o.drawn() && !p.Plannable() {
		reason := cmp.Or(p.NoPlan, "no VM runs now")
		return badInput{fmt.Errorf("-o %s draws the plan, but %s, so there is none: use -o text or -o json", o.format, reason)}
	}
	return o.suits(p)
}

// drawn reports whether the format shows only the plan.
func (o *output) drawn() bool { return o.format.value == formatDOT || o.format.value == formatMermaid }

func (o *output) print(p *problem.Problem, a shown) error {
	result := a.Result
	a.Ledger = o.in.ledger
	detail := render.Options{All: o.in.detail.All, Remarks: a.Remarks, Verdict: a.verdict}
	if o.in.benchmark() && !o.need.demanded(p) {
		detail.Headroom = nil
	}
	// The answer is printed even if the page cannot be written.
	unwritten := o.page.write(report.Page{Problem: p, Result: result, Ledger: a.Ledger, Headroom: a.Headroom, Front: a.front})
	var err error
	switch w := o.cmd.OutOrStdout(); o.format.value {
	case formatJSON:
		err = resultfile.WriteWith(w, p, result, a.Remarks)
	case formatCSV:
		err = render.CSV(w, p, result)
	case formatScript:
		if err = runbook.Write(w, p, result.Plan, result.Placement); err != nil {
			err = badInput{fmt.Errorf("-o script: %w", err)}
		}
	case formatDOT:
		err = render.DOT(w, p, result.Plan)
	case formatMermaid:
		err = render.Mermaid(w, p, result.Plan)
	default:
		err = o.text(w, p, result, detail)
	}
	if err == nil && !o.whole() {
		_ = render.Aside(o.cmd.ErrOrStderr(), p, result, detail) // a notice, which may be lost
	}
	if err = cmp.Or(err, unwritten); err != nil || result.Status.Complete() {
		return err
	}
	if !o.whole() {
		notify(o.cmd.ErrOrStderr(), "the plan ends with a VM left out or a rule still broken: -o text says which")
	}
	return errBroken
}

// refuse says why there is no plan. Unless the format is whole, that goes to standard error.
func (o *output) refuse(p *problem.Problem, refusal *resultfile.Refusal) error {
	if o.page.path != "" {
		notify(o.cmd.ErrOrStderr(), "there is no plan, so no report is written")
	}
	var err error
	switch w := o.cmd.OutOrStdout(); {
	case !o.whole():
		notify(o.cmd.ErrOrStderr(), "no plan: "+refusal.Reason)
	case o.format.value == formatJSON:
		err = resultfile.WriteRefusal(w, p, refusal)
	default:
		err = render.Refusal(w, p, refusal, o.in.detail)
	}
	if err != nil {
		return err
	}
	return errBroken
}
