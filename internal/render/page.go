// Package render writes results and reports as text that a person reads at a glance.
//
// Every line passes through [printable.Text], so no name can send a command to the terminal.
package render

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/problem"
)

// How much is shown, unless [Options.All] is set.
const (
	mostHosts = 40
	mostRows  = 10
	mostNames = 10
)

// Options control how much is shown.
type Options struct {
	// All lists every host, VM, step and breach, however many there are.
	All bool
	// Remarks are shown where they are known, but for the ledger, which [Ledger] writes.
	resultfile.Remarks
	// Verdict, if set, is said of a complete result in place of what its status means.
	Verdict string
}

// page is text about one problem. The first error of the writer stays in out until it is flushed.
type page struct {
	Options
	out *bufio.Writer
	p   *problem.Problem
}

func newPage(w io.Writer, p *problem.Problem, o Options) *page {
	return &page{Options: o, out: bufio.NewWriterSize(w, 1<<16), p: p}
}

func (pg *page) line(parts ...string) {
	for _, part := range parts {
		pg.out.WriteString(printable.Text(part))
	}
	pg.out.WriteByte('\n')
}

// section starts a new part of the page with a line.
func (pg *page) section(parts ...string) {
	pg.line()
	pg.line(parts...)
}

// shown returns how many of count things to list. A few too many take no more room than saying so.
func (pg *page) shown(count, most int) int {
	if pg.All || count <= most+2 {
		return count
	}
	return most
}

// more says how many rows were left off a list.
func (pg *page) more(hidden int) {
	if hidden > 0 {
		pg.line("  and ", Whole(hidden), " more (--all lists them)")
	}
}

// names joins the first few of count names.
func (pg *page) names(count int, nameOf func(int) string) string {
	names := make([]string, pg.shown(count, mostNames))
	for i := range names {
		names[i] = nameOf(i)
	}
	if hidden := count - len(names); hidden > 0 {
		return strings.Join(names, ", ") + " and " + Whole(hidden) + " more"
	}
	return strings.Join(names, ", ")
}

func (pg *page) vmNames(vms []problem.VMID) string {
	return pg.names(len(vms), func(i int) string { return pg.p.VMs[vms[i]].Name })
}

func (pg *page) table(align string, rows [][]string) {
	for _, line := range columns(align, rows) {
		pg.out.WriteString(line + "\n")
	}
}

// columns lays out each row as a line. align has l or r for each column; any further ones go left.
func columns(align string, rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for c := range row {
			row[c] = printable.Text(row[c])
			if c == len(widths) {
				widths = append(widths, 0)
			}
			widths[c] = max(widths[c], utf8.RuneCountInString(row[c]))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		var line strings.Builder
		for c, cell := range row {
			right := c < len(align) && align[c] == 'r'
			padding := widths[c] - utf8.RuneCountInString(cell)
			switch {
			case right:
				line.WriteString(strings.Repeat(" ", padding) + cell + "  ")
			case c == len(row)-1:
				line.WriteString(cell)
			default:
				line.WriteString(cell + strings.Repeat(" ", padding+2))
			}
		}
		lines[i] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

// Table writes rows in columns.
func Table(w io.Writer, rows [][]string) error { return Aligned(w, "", rows) }

// Aligned is [Table] with l or r for each column. Any further ones go left.
func Aligned(w io.Writer, align string, rows [][]string) error {
	pg := newPage(w, nil, Options{})
	pg.table(align, rows)
	return pg.out.Flush()
}
