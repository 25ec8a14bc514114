package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// cellList writes a set of cells as 0,1, and a longer run of them as 0-7.
func cellList(cells problem.CellSet) string {
	list := slices.Collect(cells.All())
	if last := len(list) - 1; last > 1 && list[last]-list[0] == last {
		return strconv.Itoa(list[0]) + "-" + strconv.Itoa(list[last])
	}
	numbers := make([]string, len(list))
	for i, cell := range list {
		numbers[i] = strconv.Itoa(cell)
	}
	return strings.Join(numbers, ",")
}

// spot names a host, and the cells of it that are meant, as in esx-01[0,1].
func spot(p *problem.Problem, h problem.HostID, cells problem.CellSet) string {
	if cells == 0 {
		return p.Hosts[h].Name
	}
	return p.Hosts[h].Name + "[" + cellList(cells) + "]"
}

// cellUsage returns the use of one host's cells, as if each were a host. The resources that are not divided are NaN.
func (u usage) cellUsage(h problem.HostID) usage {
	cells := make([]problem.Host, len(u.p.Hosts[h].Cells))
	for i := range cells {
		cells[i].Capacity = u.p.Hosts[h].Cells[i]
	}
	return usage{p: &problem.Problem{Resources: u.p.Resources, Hosts: cells}, loads: u.cellLoads[h]}
}

// cellRows returns a row for each cell of a host, to go below the host's own. With named, it lists their VMs.
func (pg *page) cellRows(u usage, h problem.HostID, pl problem.Placement, guests []problem.VMID, named bool) (rows [][]string) {
	cells := u.cellUsage(h)
	for cell := range cells.p.Hosts {
		inCell := slices.DeleteFunc(slices.Clone(guests), func(vm problem.VMID) bool { return !pl.CellsOf(vm).Has(cell) })
		row := append([]string{"  cell " + strconv.Itoa(cell), Whole(len(inCell))}, cells.gauges(problem.HostID(cell))...)
		if named {
			row = append(row, pg.vmNames(inCell))
		}
		rows = append(rows, row)
	}
	return rows
}

// cellShares returns the use of the fullest resource of each cell of the hosts that are on.
func (u usage) cellShares() (shares []float64) {
	for _, h := range u.on {
		if len(u.p.Hosts[h].Cells) == 0 {
			continue
		}
		cells := u.cellUsage(h)
		for cell := range cells.p.Hosts {
			_, share := cells.fullest(problem.HostID(cell))
			shares = append(shares, share)
		}
	}
	return shares
}
