// Package resultfile writes and reads the JSON form of a result, in which hosts and VMs have names.
package resultfile

import (
	"bufio"
	"io"
	"math"
	"strconv"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Version is the version of the format that [Write] writes, and the latest that [Read] reads.
const Version = 1

// Write writes a result of the problem, with VMs and hosts in the problem's order.
// It does not say how long the run took, so equal results give equal files.
func Write(w io.Writer, p *problem.Problem, result *solvers.Result) error {
	return WriteWith(w, p, result, Remarks{})
}

// WriteWith is [Write] with what else is known of the result.
func WriteWith(w io.Writer, p *problem.Problem, result *solvers.Result, remarks Remarks) error {
	doc := newStream(w)
	doc.result(p, result, remarks)
	return doc.finish()
}

// WriteFront writes the points of a front, each a whole result with its remarks. The ledger may be nil.
func WriteFront(
	w io.Writer, p *problem.Problem, points []*solvers.Result, remarks []Remarks, stop solvers.Stop, ledger *export.Ledger,
) error {
	doc := newStream(w)
	doc.key("version").number(Version)
	doc.key("stop").text(string(stop))
	doc.key("front").block('[', ']', func() {
		for i, point := range points {
			doc.item().block('{', '}', func() { doc.result(p, point, remarks[i]) })
		}
	})
	doc.ledger(ledger)
	return doc.finish()
}

func (d *stream) result(p *problem.Problem, result *solvers.Result, remarks Remarks) {
	d.key("version").number(Version)
	d.key("status").text(string(result.Status))
	d.key("solver").text(result.Solver)
	d.key("stop").text(string(result.Stop))
	if result.Impossible != "" {
		d.key("impossible").text(result.Impossible)
	}
	d.key("goals").goals(result.Goals, func(goal solvers.GoalValue) float64 { return goal.Value })
	d.key("bounds").goals(result.Goals, func(goal solvers.GoalValue) float64 { return goal.Bound })
	d.key("placement").block('{', '}', func() {
		for vm, host := range result.Placement.Host {
			if host != problem.NoHost {
				d.key(p.VMs[vm].Name).text(p.Hosts[host].Name)
			}
		}
	})
	d.placedCells(p, result.Placement)
	d.key("hosts_on").block('[', ']', func() {
		for h, on := range result.Placement.On {
			if on {
				d.item().text(p.Hosts[h].Name)
			}
		}
	})
	d.resizedAndStopped(p, result.Placement)
	d.services(ServicesOf(p, result.Placement), p)
	d.key("violations").block('[', ']', func() {
		for _, breach := range result.Violations {
			d.item().violation(ViolationOf(p, breach))
		}
	})
	d.key("unplaced").block('[', ']', func() {
		for _, left := range result.Unplaced {
			d.item().block('{', '}', func() {
				d.key("vm").text(p.VMs[left.VM].Name)
				d.key("reason").text(left.Reason)
			})
		}
	})
	d.remarks(p, result, remarks)
	if p.NoPlan != "" {
		d.key("no_plan").text(p.NoPlan)
	}
	if result.Plan != nil {
		d.key("plan").plan(p, result.Plan)
	}
}

// Violation is a breach as files state it.
type Violation struct {
	Rule    string   `json:"rule"`
	Where   string   `json:"where"`
	VMs     []string `json:"vms"`
	Message string   `json:"message"`
	// Old says that the current placement has the breach already.
	Old bool `json:"old"`
}

// ViolationOf puts the problem's names on a breach.
func ViolationOf(p *problem.Problem, breach problem.Violation) Violation {
	return Violation{Rule: breach.Rule, Where: breach.Where, VMs: vmNames(p, breach.VMs), Message: breach.Message, Old: breach.Old}
}

func vmNames(p *problem.Problem, vms []problem.VMID) []string {
	names := make([]string, len(vms))
	for i, vm := range vms {
		names[i] = p.VMs[vm].Name
	}
	return names
}

// stream writes one indented JSON object. encoding/json would hold a million placements in
// memory and sort them by name. The first error of the writer stays in out until finish.
type stream struct {
	out    *bufio.Writer
	depth  int
	empty  bool // the innermost block has no item yet
	inline bool // the items of the innermost block share a line
}

func newStream(w io.Writer) *stream {
	doc := &stream{out: bufio.NewWriterSize(w, 1<<16), depth: 1, empty: true}
	doc.out.WriteByte('{')
	return doc
}

func (d *stream) finish() error {
	d.out.WriteString("\n}\n")
	return d.out.Flush()
}

func (d *stream) newLine() {
	d.out.WriteByte('\n')
	for range d.depth {
		d.out.WriteString("  ")
	}
}

func (d *stream) item() *stream {
	if !d.empty {
		d.out.WriteByte(',')
	}
	if !d.inline {
		d.newLine()
	} else if !d.empty {
		d.out.WriteByte(' ')
	}
	d.empty = false
	return d
}

func (d *stream) key(name string) *stream {
	d.item().text(name)
	d.out.WriteString(": ")
	return d
}

func (d *stream) block(opening, closing byte, writeItems func()) {
	d.out.WriteByte(opening)
	d.depth++
	d.empty = true
	writeItems()
	d.depth--
	if !d.empty && !d.inline {
		d.newLine()
	}
	d.empty = false
	d.out.WriteByte(closing)
}

// oneLine is like block, but starts no new line.
func (d *stream) oneLine(opening, closing byte, writeItems func()) {
	outer := d.inline
	d.inline = true
	d.block(opening, closing, writeItems)
	d.inline = outer
}

func (d *stream) text(s string) {
	d.out.Write(printable.AppendJSONString(d.out.AvailableBuffer(), s))
}

// number keeps 15 digits, which drops the noise in a sum of floats.
func (d *stream) number(x float64) {
	d.out.Write(strconv.AppendFloat(d.out.AvailableBuffer(), x, 'g', 15, 64))
}

// goals leaves out the numbers that JSON cannot hold, such as the minus infinity of no bound.
func (d *stream) goals(goals []solvers.GoalValue, numberOf func(solvers.GoalValue) float64) {
	d.block('{', '}', func() {
		for _, goal := range goals {
			if x := numberOf(goal); !math.IsInf(x, 0) && !math.IsNaN(x) {
				d.key(goal.Name).number(x)
			}
		}
	})
}

func (d *stream) violation(breach Violation) {
	d.block('{', '}', func() {
		d.key("rule").text(breach.Rule)
		d.key("where").text(breach.Where)
		d.key("vms").texts(breach.VMs)
		d.key("message").text(breach.Message)
		d.key("old").out.WriteString(strconv.FormatBool(breach.Old))
	})
}
