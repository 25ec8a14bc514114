package report

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// data is what page.js draws and searches. It is kept in columns, as that is far shorter in JSON.
// Hosts are indices into fleet.shown, or -1.
type data struct {
	Compared  bool       `json:"compared"`
	Resources []string   `json:"resources"`
	Groups    []group    `json:"groups"`
	Hosts     hostData   `json:"hosts"`
	VMs       vmData     `json:"vms"`
	Steps     *stepData  `json:"steps"`
	Front     *frontData `json:"front"`
}

type hostData struct {
	Name []string `json:"name"`
	Fate []fate   `json:"fate"`
	// Before and After give the percentage in use of each resource, or -1 for one that the host
	// lacks. They are null while the host is off.
	Before [][]int `json:"before"`
	After  [][]int `json:"after"`
	// CellsBefore and CellsAfter give the same for each cell of the hosts that have cells.
	CellsBefore map[int][][]int `json:"cellsBefore"`
	CellsAfter  map[int][][]int `json:"cellsAfter"`
	// Offer has the type of each host to buy.
	Offer map[int]string `json:"offer"`
}

type vmData struct {
	Name []string `json:"name"`
	From []int    `json:"from"`
	To   []int    `json:"to"`
	// Cells has the cells before and after of the VMs that take any.
	Cells cellPairs `json:"cells"`
	// Size and Remark are indices into Texts.
	Size   []int    `json:"size"`
	Remark []int    `json:"remark"`
	Texts  []string `json:"texts"`
	// rows gives the place of each of the problem's VMs in the columns, which leave out unused spares.
	rows []int
}

type stepData struct {
	Actions []plan.Action `json:"actions"`
	// Action is an index into Actions.
	Action []int `json:"action"`
	VM     []int `json:"vm"`
	// From is the host of a step that has only one.
	From     []int     `json:"from"`
	To       []int     `json:"to"`
	Cells    cellPairs `json:"cells"`
	Start    []float64 `json:"start"`
	End      []float64 `json:"end"`
	Critical []int     `json:"critical"`
}

// cellPairs gives, by row, the cells on a first and a second host. It leaves out the rows with neither.
type cellPairs map[int][2][]int

func (pairs cellPairs) add(row int, from, to problem.CellSet) {
	if from|to != 0 {
		pairs[row] = [2][]int{slices.AppendSeq([]int{}, from.All()), slices.AppendSeq([]int{}, to.All())}
	}
}

// hostIndex gives the place of each host in fleet.shown.
type hostIndex map[problem.HostID]int

func (index hostIndex) of(h problem.HostID) int {
	if i, shown := index[h]; shown {
		return i
	}
	return -1
}

func dataOf(page Page, f *fleet) data {
	d := data{Compared: f.compared, Resources: []string{}, Groups: f.groups(), Front: frontDataOf(page)}
	for i := range d.Groups {
		d.Groups[i].Name = printable.Text(d.Groups[i].Name)
	}
	resources := first(f.p.Resources, mostInSearch).Shown
	for _, resource := range resources {
		d.Resources = append(d.Resources, printable.Text(resource.Name))
	}
	index := hostIndex{}
	d.Hosts = hostData{Name: []string{}, Offer: map[int]string{}, CellsBefore: map[int][][]int{}, CellsAfter: map[int][][]int{}}
	for i, h := range f.shown {
		index[h] = i
		d.Hosts.Name = append(d.Hosts.Name, printable.Text(f.p.Hosts[h].Name))
		d.Hosts.Fate = append(d.Hosts.Fate, f.fate(h))
		d.Hosts.Before = append(d.Hosts.Before, f.percentages(f.before, h, len(resources)))
		d.Hosts.After = append(d.Hosts.After, f.percentages(f.after, h, len(resources)))
		for cell, capacity := range f.p.Hosts[h].Cells {
			capacity = capacity[:len(resources)]
			d.Hosts.CellsBefore[i] = append(d.Hosts.CellsBefore[i], percentages(f.before.cellLoads[h][cell], capacity))
			d.Hosts.CellsAfter[i] = append(d.Hosts.CellsAfter[i], percentages(f.after.cellLoads[h][cell], capacity))
		}
		if offer := f.p.Hosts[h].Offer; offer != "" {
			d.Hosts.Offer[i] = printable.Text(offer)
		}
	}
	d.VMs = vmDataOf(page, resources, index)
	if steps := page.Result.Plan; steps != nil && len(steps.Steps) > 0 {
		d.Steps = stepDataOf(steps, index, d.VMs.rows)
	}
	return d
}

func (f *fleet) percentages(s side, h problem.HostID, resources int) []int {
	if !s.On[h] {
		return nil
	}
	return percentages(s.loads[h], f.p.Hosts[h].Capacity[:resources])
}

// percentages never rounds an overload down to 100.
func percentages(loads, capacities []int64) []int {
	shares := make([]int, len(capacities))
	for r, capacity := range capacities {
		load := loads[r]
		switch share := math.Round(100 * float64(load) / float64(capacity)); {
		case load > capacity:
			shares[r] = int(min(max(share, 101), 999))
		case capacity == 0:
			shares[r] = -1
		default:
			shares[r] = int(share)
		}
	}
	return shares
}

func vmDataOf(page Page, resources []problem.Resource, index hostIndex) vmData {
	p, pl := page.Problem, page.Result.Placement
	d, known := vmData{Name: make([]string, 0, len(p.VMs)), Cells: cellPairs{}}, map[string]int{}
	intern := func(text string) int {
		i, seen := known[text]
		if !seen {
			i, known[text] = len(d.Texts), len(d.Texts)
			d.Texts = append(d.Texts, printable.Text(text))
		}
		return i
	}
	sizes := map[[mostInSearch]int64]int{}
	for i := range p.VMs {
		vm := problem.VMID(i)
		if d.rows = append(d.rows, len(d.Name)); resultfile.Unused(p, pl, vm) {
			continue
		}
		var demand [mostInSearch]int64
		copy(demand[:], p.Demand(pl, vm))
		if _, seen := sizes[demand]; !seen {
			sizes[demand] = intern(render.SizeText(resources, demand[:]))
		}
		remark := ""
		if p.Moved(pl, vm) {
			remark = p.VMs[i].Warning
		} else if p.VMs[i].Pinned {
			remark = "pinned"
		}
		d.Cells.add(len(d.Name), p.HomeCells(vm), pl.CellsOf(vm))
		d.Name = append(d.Name, printable.Text(p.VMs[i].Name))
		d.From, d.To = append(d.From, index.of(p.Home(vm))), append(d.To, index.of(pl.Host[i]))
		d.Size, d.Remark = append(d.Size, sizes[demand]), append(d.Remark, intern(remark))
	}
	for _, left := range page.Result.Unplaced {
		d.Remark[d.rows[left.VM]] = intern(left.Reason)
	}
	return d
}

func stepDataOf(steps *plan.Plan, index hostIndex, vmRows []int) *stepData {
	d := &stepData{Critical: steps.CriticalPath(), Cells: cellPairs{}}
	tenths := func(seconds float64) float64 { return math.Round(10*seconds) / 10 }
	for i, step := range steps.Steps {
		if !slices.Contains(d.Actions, step.Action) {
			d.Actions = append(d.Actions, step.Action)
		}
		from, to := step.From, step.To
		if step.Action.Transfers() {
			d.Cells.add(i, step.FromCells, step.ToCells)
		} else {
			from, to = max(step.From, step.To, step.Host), problem.NoHost
			d.Cells.add(i, step.FromCells|step.ToCells, 0)
		}
		vm := -1
		if step.VM != plan.NoVM {
			vm = vmRows[step.VM]
		}
		d.Action, d.VM = append(d.Action, slices.Index(d.Actions, step.Action)), append(d.VM, vm)
		d.From, d.To = append(d.From, index.of(from)), append(d.To, index.of(to))
		d.Start, d.End = append(d.Start, tenths(step.Start)), append(d.End, tenths(step.End))
	}
	return d
}
