package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// How much is shown, unless [Options.All] is set.
const (
	mostInLedger = 3 // names on a line
	mostWarnings = 40
)

// Ledger writes what an import read, skipped and assumed.
func Ledger(w io.Writer, format string, ledger *export.Ledger, o Options) error {
	pg := newPage(w, nil, o)
	pg.line("Import (", format, "):")
	width := 0
	for _, entry := range ledger.Entries {
		width = max(width, len(Whole(entry.Count)))
	}
	row := func(heading, count, text string) {
		pg.line(fmt.Sprintf("  %-9s  %*s  %s", heading, width, count, text))
	}
	for _, kind := range export.Kinds() {
		entries := slices.DeleteFunc(slices.Clone(ledger.Entries), func(entry export.Entry) bool { return entry.Kind != kind })
		heading, shown := string(kind), pg.shown(len(entries), mostRows)
		for _, entry := range entries[:shown] {
			count := ""
			if entry.Count > 0 {
				count = Whole(entry.Count)
			}
			row(heading, count, pg.ledgerLine(entry))
			heading = ""
		}
		if hidden := len(entries) - shown; hidden > 0 {
			row("", "", "and "+Whole(hidden)+" more lines (--all lists them)")
		}
	}
	pg.line()
	return pg.out.Flush()
}

func (pg *page) ledgerLine(entry export.Entry) string {
	text := entry.Label()
	if len(entry.Names) == 0 {
		return text
	}
	if pg.All || len(entry.Names) <= mostInLedger {
		return text + ": " + strings.Join(entry.Names, ", ")
	}
	return text + ": " + strings.Join(entry.Names[:mostInLedger], ", ") + " and " + Whole(len(entry.Names)-mostInLedger) + " more"
}

// Aside writes what a user must know of a result that is printed as a table, script or drawing. For
// a problem that has nothing to warn of and came from no platform, it writes nothing.
func Aside(w io.Writer, p *problem.Problem, result *solvers.Result, o Options) error {
	pg := newPage(w, p, o)
	if p.Platform != "" {
		pg.line(string(result.Status), ": ", changeTo(p, result.Placement).summary())
	}
	if p.Platform != "" || pg.Headroom != nil && pg.Headroom.Verdict != headroom.Survives {
		pg.headroom(pg.Headroom)
	}
	pg.startup()
	pg.cautions(result)
	if p.NoPlan != "" {
		pg.section("No plan: ", p.NoPlan)
	}
	return pg.out.Flush()
}

func (pg *page) headroom(report *headroom.Report) {
	if report != nil {
		pg.line(report.Summary)
	}
}

func (pg *page) startup() {
	if pg.Startup == nil {
		return
	}
	const flag = " (--count-powered-off keeps room for them)"
	vms := Counted(pg.Startup.VMs, "powered-off VM")
	if pg.Startup.Fits {
		pg.line("Starting the ", vms, " too would take ", Counted(pg.Startup.Hosts, "host"), " in all", flag)
	} else {
		pg.line("Starting the ", vms, " too would not fit: no room was found, even with every host on")
	}
}

// cautions writes the solver's notes, and the warnings of the VMs that move.
func (pg *page) cautions(result *solvers.Result) {
	if len(result.Notes) > 0 {
		pg.line()
	}
	for _, note := range result.Notes {
		pg.line("Note: ", note)
	}
	warnings := resultfile.Warnings(pg.p, result)
	if len(warnings) > 0 {
		pg.section("Warnings for VMs that move:")
	}
	shown := pg.shown(len(warnings), mostWarnings)
	for _, warning := range warnings[:shown] {
		pg.line("  ", warning.Text, " (", Whole(len(warning.VMs)), "): ", pg.vmNames(warning.VMs))
	}
	pg.more(len(warnings) - shown)
}
