package render

import (
	"fmt"
	"io"

	"github.com/stowage-solver/stowage/internal/audit"
	"github.com/stowage-solver/stowage/problem"
)

// Audit writes the judgement of a placement.
func Audit(w io.Writer, p *problem.Problem, report *audit.Report, o Options) error {
	pg := newPage(w, p, o)
	pg.line(auditVerdict(report))
	pg.headroom(report.Headroom)
	if report.Headroom != nil && len(report.Headroom.Failures) > 1 {
		others := report.Headroom.Failures[1:]
		shown := pg.shown(len(others), mostRows)
		for _, failure := range others[:shown] {
			pg.line("  ", failure.Message)
		}
		pg.more(len(others) - shown)
	}
	if report.Plan == audit.PlanAbsent {
		pg.line("It has no plan to check, so this says nothing of the way there: stowage plan finds one.")
	}
	pg.planFaults(report.Faults)
	pg.breaches("Breaches", report.Violations, report.Subject == audit.StoredResult)
	if len(report.Unplaced) > 0 {
		pg.section("Left out: ", pg.vmNames(report.Unplaced))
	}
	if len(report.Misstated) > 0 {
		pg.section("Misstated goals: ", Whole(len(report.Misstated)))
	}
	for _, wrong := range report.Misstated {
		pg.line(fmt.Sprintf("  %s: the file says %.12g, but its placement has %.12g", wrong.Goal, wrong.Stated, wrong.Actual))
	}
	if len(report.Waiting) > 0 {
		pg.section("Waiting for a host: ", pg.vmNames(report.Waiting))
	}
	rows := [][]string{{"GOAL", "VALUE"}}
	for _, goal := range report.Goals {
		rows = append(rows, []string{goal.Name, Amount(goal.Name, goal.Value)})
		rows = append(rows, pg.termRows(goal.Name, report.Placement)...)
	}
	pg.line()
	pg.table("lr", rows)
	pg.services(report.Placement, report.Subject == audit.StoredResult && p.Running())
	pg.use(report.Placement)
	return pg.out.Flush()
}

func auditVerdict(report *audit.Report) string {
	subject := "the result"
	if report.Subject == audit.CurrentPlacement {
		subject = "the current placement"
	}
	if wrong := faults(len(report.Unplaced), len(report.Violations)); wrong != "" {
		return "broken: " + subject + " has " + wrong
	}
	if len(report.Faults) > 0 {
		return "broken: the placement keeps every rule, but the plan has " + Counted(len(report.Faults), "fault")
	}
	if len(report.Misstated) > 0 {
		return "broken: " + subject + " keeps every rule, but misstates " + Counted(len(report.Misstated), "goal")
	}
	if report.Short {
		return "broken: " + subject + " keeps every rule, but is not shown to survive " + report.Headroom.Need.String()
	}
	if report.Plan == audit.PlanSafe {
		return "ok: " + subject + " keeps every capacity and rule, and so does its plan in any order that it allows"
	}
	return "ok: " + subject + " keeps every capacity and rule"
}

func (pg *page) planFaults(faults []audit.Fault) {
	if len(faults) == 0 {
		return
	}
	pg.section("Faults of the plan: ", Whole(len(faults)))
	shown := pg.shown(len(faults), mostRows)
	for _, fault := range faults[:shown] {
		if fault.Step == "" {
			pg.line("  ", fault.Message)
		} else {
			pg.line("  step ", string(fault.Step), ": ", fault.Message)
		}
	}
	pg.more(len(faults) - shown)
}
