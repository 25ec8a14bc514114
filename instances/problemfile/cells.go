package problemfile

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

var cellKeys = []string{"count", "capacity"}

// surveyCells returns the map of sizes of each cell of a host: from a list, or from a count and one capacity.
func (d *decoder) surveyCells(n document.Node) (cells []document.Node) {
	if n.Kind() == document.Map {
		o := d.object(n, cellKeys, closed)
		count, capacity := d.whole(d.need(&o, "count"), 0, problem.MaxCells), d.need(&o, "capacity")
		d.survey(capacity, true)
		return slices.Repeat([]document.Node{capacity}, count)
	}
	if d.is(n, document.List, "a list of capacities, or a map such as {count: 8, capacity: {gpu: 1}}") {
		cells = slices.Collect(n.Items())
	}
	if len(cells) > problem.MaxCells {
		d.fail(n, "there are more cells than the limit of %d", problem.MaxCells)
	}
	for _, cell := range cells {
		d.survey(cell, true)
	}
	return cells
}

// cellVectors returns the capacities of a host's cells, and their sum.
func (d *decoder) cellVectors(row hostRow) (cells [][]int64, sum []int64) {
	if len(row.cells) == 0 {
		return nil, nil
	}
	sum = make([]int64, len(d.problem.Resources))
	if d.sizes.cellEntries += max(row.count, 1) * len(row.cells) * len(sum); d.sizes.cellEntries > source.MaxEntries {
		d.fail(row.cells[0], "cells times resources come to more than the limit of %d", source.MaxEntries)
		return nil, nil
	}
	for _, cell := range row.cells {
		cells = append(cells, d.vector(cell, 1, sum))
	}
	return cells, sum
}

// cellMismatch says how a host's capacity contradicts its cells, or returns "". The cells may or may
// not count the host's overhead.
func cellMismatch(resources []problem.Resource, host *problem.Host) string {
	for r, resource := range resources {
		var sum int64
		for _, cell := range host.Cells {
			sum += cell[r]
		}
		if sum > 0 && (sum > host.Capacity[r] || sum < host.Room(r)) {
			return fmt.Sprintf("the capacity of %s is %s, but the cells have %s",
				resource.Name, resource.Format(host.Capacity[r]), resource.Format(sum))
		}
	}
	return ""
}

// cellSet reads a list of cells by their numbers.
func (d *decoder) cellSet(n document.Node) problem.CellSet {
	if !given(n) {
		return 0
	}
	var set problem.CellSet
	for item := range d.oneOrMore(n) {
		cell := d.whole(item, 0, problem.MaxCells-1)
		if set.Has(cell) {
			d.fail(item, "cell %d is listed twice", cell)
		}
		set |= problem.CellsOf(cell)
	}
	return set
}

// settleCells gives each running VM the cells that the file names, or else some that have room.
func (d *decoder) settleCells() {
	p := d.problem
	if d.err != nil {
		return
	}
	var stated []problem.CellSet
	var firstUnnamed document.Node
	unnamed, vm := 0, problem.VMID(0)
	for _, row := range d.sizes.vms {
		if row.count > 0 && d.judgeCells(row, vm) > 0 {
			if stated == nil {
				stated = make([]problem.CellSet, len(p.VMs))
			}
			copy(stated[vm:], slices.Repeat([]problem.CellSet{row.cells}, row.count))
			if row.cells == 0 {
				if unnamed += row.count; !given(firstUnnamed) {
					firstUnnamed = row.node
				}
			}
		}
		vm += problem.VMID(row.count)
	}
	if p.CurrentCells = stated; unnamed > 0 && d.err == nil {
		d.note(firstUnnamed, "the running VMs that have no host_cells, %d in all, are assumed to be in cells that have room: "+
			"name their cells before you follow a plan", unnamed)
		p.CurrentCells = p.FillCells(problem.Placement{Host: p.Current, Cells: stated}).Cells
	}
}

// judgeCells returns how many cells a row's VMs take where they run, and fails unless they can.
func (d *decoder) judgeCells(row vmRow, vm problem.VMID) (taken int) {
	p := d.problem
	home := p.Home(vm)
	if home == problem.NoHost {
		return 0
	}
	taken = p.CellsTaken(vm, home)
	switch host := &p.Hosts[home]; {
	case row.cells != 0 && len(host.Cells) == 0:
		d.fail(row.node, "host_cells is given, but %.60q has no cells", host.Name)
	case row.cells>>len(host.Cells) != 0:
		d.fail(row.node, "host_cells names a cell that %.60q lacks: its cells are 0 to %d", host.Name, len(host.Cells)-1)
	case taken > len(host.Cells):
		d.fail(row.node, "it spreads over %d cells, but %.60q has %d", taken, host.Name, len(host.Cells))
	case row.cells != 0 && taken == 0:
		d.fail(row.node, "host_cells is given, but the VM asks for nothing that the cells of %.60q have", host.Name)
	case row.cells != 0 && row.cells.Len() != taken:
		d.fail(row.node, "cells is %d, but host_cells lists %d", taken, row.cells.Len())
	}
	return taken
}

func (w *writer) cells(cells [][]int64) {
	if len(cells) == 0 {
		return
	}
	if slices.ContainsFunc(cells, func(cell []int64) bool { return !slices.Equal(cell, cells[0]) }) {
		w.key("cells").open("[")
		for _, cell := range cells {
			w.quantities(func(r int) bool { return cell[r] != 0 }, cell)
		}
		w.close("]")
		return
	}
	w.key("cells").open("{")
	w.key("count").number(float64(len(cells)))
	w.sizes("capacity", cells[0], false)
	w.close("}")
}

func (w *writer) cellsOfVM(vm problem.VMID) {
	if count := w.problem.VMs[vm].Cells; count > 1 {
		w.key("cells").number(float64(count))
	}
	if cells := w.problem.HomeCells(vm); cells != 0 {
		w.key("host_cells").open("[")
		for cell := range cells.All() {
			w.number(float64(cell))
		}
		w.close("]")
	}
}
