package resultfile

import (
	"io"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Refusal is why there is no plan to a target.
type Refusal struct {
	// Status is Infeasible if the target breaks something, and Partial if no way to it was found.
	Status solvers.Status
	Reason string
	// Blocked are the VMs that wait for each other.
	Blocked []problem.VMID
	// Violations are the target's new breaches.
	Violations []problem.Violation
}

// WriteRefusal writes why there is no plan. The file has no placement, so [Read] refuses it.
func WriteRefusal(w io.Writer, p *problem.Problem, refusal *Refusal) error {
	violations := make([]Violation, len(refusal.Violations))
	for i, breach := range refusal.Violations {
		violations[i] = ViolationOf(p, breach)
	}
	return printable.WriteJSON(w, struct {
		Version    int            `json:"version"`
		Status     solvers.Status `json:"status"`
		NoPlan     string         `json:"no_plan"`
		Blocked    []string       `json:"blocked"`
		Violations []Violation    `json:"violations"`
	}{Version, refusal.Status, refusal.Reason, vmNames(p, refusal.Blocked), violations})
}

func (d *stream) plan(p *problem.Problem, steps *plan.Plan) {
	d.block('{', '}', func() {
		d.key("seconds").number(steps.Seconds())
		d.key("bytes").number(steps.Bytes())
		d.key("critical_path").ids(steps.CriticalPath())
		d.key("steps").block('[', ']', func() {
			for i := range steps.Steps {
				d.item().oneLine('{', '}', func() { d.step(p, i, &steps.Steps[i]) })
			}
		})
	})
}

func (d *stream) step(p *problem.Problem, index int, step *plan.Step) {
	host := func(key string, h problem.HostID) {
		if h != problem.NoHost {
			d.key(key).text(p.Hosts[h].Name)
		}
	}
	d.key("id").number(float64(index + 1))
	d.key("action").text(string(step.Action))
	if step.VM != plan.NoVM {
		d.key("vm").text(p.VMs[step.VM].Name)
	}
	host("from", step.From)
	d.cells("from_cells", step.FromCells)
	host("to", step.To)
	d.cells("to_cells", step.ToCells)
	host("host", step.Host)
	if step.Size != nil {
		d.key("size").size(p, step.Size)
	}
	d.key("after").ids(step.After)
	d.key("start").number(step.Start)
	d.key("end").number(step.End)
	if step.Bytes > 0 {
		d.key("bytes").number(step.Bytes)
	}
	if step.Parking {
		d.key("parking").out.WriteString("true")
	}
}

// ids writes the ids of the steps with those indices.
func (d *stream) ids(indices []int) {
	d.oneLine('[', ']', func() {
		for _, i := range indices {
			d.item().number(float64(i + 1))
		}
	})
}

// size writes bytes as text with a unit, and other quantities as numbers.
func (d *stream) size(p *problem.Problem, size []int64) {
	d.oneLine('{', '}', func() {
		for r, resource := range p.Resources {
			exact := quantity.Format(size[r], max(resource.Scale, 1), resource.Bytes)
			if d.key(resource.Name); resource.Bytes {
				d.text(exact)
			} else {
				d.out.WriteString(exact)
			}
		}
	})
}
