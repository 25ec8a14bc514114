package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// CSV writes a row for each VM: where it is, where it goes, how, in which wave, and why. With
// services, a last column has its size, and the spares that stay unused are left out. With cells, two last
// columns have those before and after.
func CSV(w io.Writer, p *problem.Problem, result *solvers.Result) error {
	journeys := journeysOf(p, result)
	hostName := func(h problem.HostID) string {
		if h == problem.NoHost {
			return ""
		}
		return CSVText(p.Hosts[h].Name)
	}
	// The writer keeps its first error until it is flushed.
	out := csv.NewWriter(w)
	header, sized := []string{"vm", "from", "to", "action", "wave", "reason"}, len(p.Services()) > 0
	if sized {
		header = append(header, "size")
	}
	divided := p.Divided()
	if divided {
		header = append(header, "from_cells", "to_cells")
	}
	out.Write(header)
	for vm := range problem.VMID(len(p.VMs)) {
		if resultfile.Unused(p, result.Placement, vm) {
			continue
		}
		j := journeys[vm]
		j.conclude(p, result.Placement, vm)
		from, to := hostName(p.Home(vm)), hostName(result.Placement.Host[vm])
		row := []string{CSVText(p.VMs[vm].Name), from, to, j.action, j.wave, CSVText(strings.Join(j.reasons, "; "))}
		if sized {
			row = append(row, CSVText(SizeText(p.Resources, p.Demand(result.Placement, vm))))
		}
		if divided {
			row = append(row, spaced(p.HomeCells(vm)), spaced(result.Placement.CellsOf(vm)))
		}
		out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// spaced lists cells such that no spreadsheet takes them for a decimal or a date.
func spaced(cells problem.CellSet) string {
	return strings.Trim(fmt.Sprint(slices.Collect(cells.All())), "[]")
}

// journey is a VM's last step, and what else there is to say about it.
type journey struct {
	action, wave string
	reasons      []string
}

func journeysOf(p *problem.Problem, result *solvers.Result) map[problem.VMID]journey {
	journeys := map[problem.VMID]journey{}
	for _, left := range result.Unplaced {
		journeys[left.VM] = journey{action: "unplaced", reasons: []string{left.Reason}}
	}
	if result.Plan == nil {
		return journeys
	}
	latest := map[problem.VMID]*plan.Step{}
	for n, wave := range result.Plan.Waves() {
		for _, i := range wave {
			step := &result.Plan.Steps[i]
			if step.VM == plan.NoVM {
				continue
			}
			j := journeys[step.VM]
			if earlier := latest[step.VM]; earlier != nil {
				_, where := Describe(p, earlier)
				j.reasons = append(j.reasons, fmt.Sprintf("wave %s: %s %s", j.wave, j.action, where))
			}
			j.action, j.wave = string(step.Action), strconv.Itoa(n+1)
			journeys[step.VM], latest[step.VM] = j, step
		}
	}
	return journeys
}

// conclude adds what the placement alone shows.
func (j *journey) conclude(p *problem.Problem, pl problem.Placement, vm problem.VMID) {
	home, moved := p.Home(vm), p.Moved(pl, vm)
	switch {
	case j.action != "":
	case home == problem.NoHost:
		j.action = string(plan.Start)
	case moved:
		j.action = "move"
	case pl.Stopped[vm]:
		j.action = string(plan.Stop)
	case resultfile.Resized(p, pl, vm):
		j.action = string(plan.Resize)
	default:
		j.action = "stay"
	}
	switch {
	case p.VMs[vm].Pinned:
		j.reasons = append(j.reasons, "pinned")
	case moved && p.Hosts[home].State == problem.Drain:
		j.reasons = append(j.reasons, "its host is drained")
	case moved && !pl.On[home]:
		j.reasons = append(j.reasons, "frees its host")
	}
	if warning := p.VMs[vm].Warning; moved && warning != "" {
		j.reasons = append(j.reasons, warning)
	}
}

// CSVText puts an apostrophe before text that a spreadsheet would run as a formula.
func CSVText(text string) string {
	text = printable.Text(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
