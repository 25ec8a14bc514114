package replay

import (
	"fmt"
	"strings"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// inPlace reports whether a step only takes its VM to other cells of its host. Rules do not see that.
func inPlace(step *plan.Step) bool { return step.Action.Transfers() && step.From == step.To }

// cellsOf returns the cells of a step's VM before and after it. It reads only those that the action names.
func cellsOf(step *plan.Step) (from, to problem.CellSet) {
	if step.Action.Transfers() || step.Action == plan.Stop {
		from = step.FromCells
	}
	if arrives(step) {
		to = step.ToCells
	}
	return from, to
}

// seatName names a host, and any cells of it.
func (c *checker) seatName(host problem.HostID, cells problem.CellSet) string {
	var numbers []string
	for cell := range cells.All() {
		numbers = append(numbers, fmt.Sprint(cell))
	}
	switch len(numbers) {
	case 0:
		return c.hostName(host)
	case 1:
		return "cell " + numbers[0] + " of " + c.hostName(host)
	}
	return "cells " + strings.Join(numbers, ", ") + " of " + c.hostName(host)
}

// checkCellFields makes sure that each VM arrives in as many cells as it takes, and that they exist.
func (c *checker) checkCellFields() {
	divided := c.p.Divided()
	for i := range c.steps {
		step := &c.steps[i]
		switch {
		case divided && setsSize(step):
			c.fault(i, "%s gives a size, but VMs are not resized where hosts have cells", c.describe(i))
		case !arrives(step):
		case step.ToCells>>len(c.p.Hosts[step.To].Cells) != 0:
			c.fault(i, "%s names a cell that does not exist", c.describe(i))
		case step.ToCells.Len() != c.p.CellsTaken(step.VM, step.To):
			c.fault(i, "%s must name %d of that host's cells, but names %d", c.describe(i), c.p.CellsTaken(step.VM, step.To), step.ToCells.Len())
		}
	}
}

// checkCells takes the steps of a host, and what the VMs use of its cells at the start.
func (c *checker) checkCells(host problem.HostID, steps []int, used [][]int64) {
	for cell, rooms := range c.p.Hosts[host].Cells {
		for r, room := range rooms {
			c.checkRoom(steps, r, room, used[cell][r], c.seatName(host, problem.CellsOf(cell)), func(i int) (by int64) {
				step := &c.steps[i]
				from, to := cellsOf(step)
				if step.From == host && from.Has(cell) {
					by -= c.p.CellShare(step.VM, host, r)
				}
				if step.To == host && to.Has(cell) {
					by += c.p.CellShare(step.VM, host, r)
				}
				return by
			})
		}
	}
}
