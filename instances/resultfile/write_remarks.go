package resultfile

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Remarks are what a result file can say beside the solver's result. Each may be nil.
type Remarks struct {
	Ledger   *export.Ledger
	Startup  *Startup
	Headroom *headroom.Report
	// Conflict is a small impossible part of the problem.
	Conflict *explain.Conflict
}

// Startup is what it would take to start the VMs that are switched off, once a result is reached.
type Startup struct {
	VMs int
	// Fits says that room was found for them all, with so many Hosts on in all.
	Fits  bool
	Hosts int
}

// Warning is what moving some VMs costs.
type Warning struct {
	Text string
	VMs  []problem.VMID
}

// Warnings groups the warnings of the VMs that a result moves, in the order in which they first appear.
func Warnings(p *problem.Problem, result *solvers.Result) []Warning {
	// A VM that is parked and comes home has moved too.
	left := map[problem.VMID]bool{}
	if result.Plan != nil {
		for _, step := range result.Plan.Steps {
			if step.Parking {
				left[step.VM] = true
			}
		}
	}
	var warnings []Warning
	index := map[string]int{}
	for vm := range problem.VMID(len(p.VMs)) {
		text := p.VMs[vm].Warning
		if text == "" || !p.Moved(result.Placement, vm) && !left[vm] {
			continue
		}
		if _, known := index[text]; !known {
			index[text], warnings = len(warnings), append(warnings, Warning{Text: text})
		}
		warnings[index[text]].VMs = append(warnings[index[text]].VMs, vm)
	}
	return warnings
}

// remarks writes the keys that mostly come with imports.
func (d *stream) remarks(p *problem.Problem, result *solvers.Result, remarks Remarks) {
	if warnings := Warnings(p, result); len(warnings) > 0 {
		d.key("warnings").block('[', ']', func() {
			for _, warning := range warnings {
				d.item().oneLine('{', '}', func() {
					d.key("message").text(warning.Text)
					d.key("vms").texts(vmNames(p, warning.VMs))
				})
			}
		})
	}
	if len(result.Notes) > 0 {
		d.key("notes").texts(result.Notes)
	}
	if remarks.Conflict != nil {
		// Neither call can fail on a struct of names that is written to memory.
		var conflict, indented bytes.Buffer
		_ = printable.WriteJSON(&conflict, remarks.Conflict)
		_ = json.Indent(&indented, bytes.TrimSpace(conflict.Bytes()), strings.Repeat("  ", d.depth), "  ")
		d.key("conflict").out.Write(indented.Bytes())
	}
	if remarks.Headroom != nil {
		d.key("headroom").headroom(HeadroomOf(p, remarks.Headroom))
	}
	if fleet := FleetOf(p, result); fleet != nil {
		d.key("fleet").fleet(fleet)
	}
	if startup := remarks.Startup; startup != nil {
		d.key("powered_off").oneLine('{', '}', func() {
			d.key("vms").number(float64(startup.VMs))
			d.key("fits").out.WriteString(strconv.FormatBool(startup.Fits))
			if startup.Fits {
				d.key("hosts").number(float64(startup.Hosts))
			}
		})
	}
	d.ledger(remarks.Ledger)
}

func (d *stream) ledger(ledger *export.Ledger) {
	if ledger != nil {
		d.key("ledger").block('[', ']', func() {
			for _, entry := range ledger.Entries {
				d.item().oneLine('{', '}', func() { d.ledgerEntry(entry) })
			}
		})
	}
}

func (d *stream) ledgerEntry(entry export.Entry) {
	d.key("kind").text(string(entry.Kind))
	d.key("text").text(entry.Text)
	if entry.Count > 0 {
		d.key("count").number(float64(entry.Count))
	}
	if len(entry.Names) > 0 {
		d.key("names").texts(entry.Names)
	}
}

func (d *stream) texts(texts []string) {
	d.block('[', ']', func() {
		for _, text := range texts {
			d.item().text(text)
		}
	})
}
