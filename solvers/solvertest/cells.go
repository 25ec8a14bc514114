package solvertest

import (
	"slices"
	"testing"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// inTwoCells halves each host of the roomy problem, and spreads the last VM over both halves.
func inTwoCells(change func(*problem.Problem)) func(*problem.Problem) {
	return func(p *problem.Problem) {
		for h := range p.Hosts {
			p.Hosts[h].Cells = [][]int64{{8, 32}, {8, 32}}
		}
		p.VMs[5].Cells = 2
		change(p)
	}
}

// runningInCells starts the VMs that have a host in its first cell, or in both for the last.
func runningInCells(current hosts, change func(*problem.Problem)) func(*problem.Problem) {
	return inTwoCells(running(current, func(p *problem.Problem) {
		p.CurrentCells = make([]problem.CellSet, len(current))
		for vm, h := range current {
			if h != none {
				p.CurrentCells[vm] = problem.CellsOf(0, max(0, p.VMs[vm].Cells-1))
			}
		}
		change(p)
	}))
}

var cellCases = []scenario{
	{name: "cells", change: inTwoCells(func(*problem.Problem) {})},
	{name: "cells that hold less than their host", change: inTwoCells(func(p *problem.Problem) {
		for vm := range 5 {
			p.VMs[vm].Demand[0] = 5
		}
	})},
	{name: "a VM too large for a cell", expect: leavesOut(2), change: inTwoCells(func(p *problem.Problem) { p.VMs[2].Demand[0] = 9 })},
	{name: "a VM over more cells than there are", expect: leavesOut(2), change: inTwoCells(func(p *problem.Problem) { p.VMs[2].Cells = 3 })},
	{name: "cells on some hosts", change: inTwoCells(func(p *problem.Problem) { p.Hosts[3].Cells, p.VMs[2].Demand[0] = nil, 9 })},
	{name: "together in cells", change: inTwoCells(func(p *problem.Problem) {
		for vm, cpu := range []int64{5, 4, 0, 0, 0, 4} {
			p.VMs[vm].Demand[0] = cpu
		}
		p.Rules = []problem.Rule{problem.Together{VMs: vms{0, 1, 5}}}
	})},
	{name: "running in cells", change: runningInCells(spread, func(p *problem.Problem) { p.VMs[3].Pinned = true })},
	{name: "balance in cells", change: runningInCells(bunched, func(p *problem.Problem) { p.Goals = []problem.Goal{problem.Balance} })},
	{name: "an overloaded cell", change: runningInCells(bunched, func(p *problem.Problem) { p.VMs[0].Demand[0] = 5 })},
	{
		name:   "no moves to mend a cell",
		change: runningInCells(bunched, func(p *problem.Problem) { p.VMs[0].Demand[0], p.MaxMoves = 5, new(0) }),
		expect: func(t *testing.T, p *problem.Problem, r *solvers.Result) {
			staysInBreach(problem.RuleCapacity)(t, p, r)
			if !slices.Equal(r.Placement.Cells[:4], p.CurrentCells[:4]) {
				t.Errorf("VMs change cells to %v, though none may move", r.Placement.Cells)
			}
		},
	},
}

// divide gives most hosts cells of some of the resources, which need not be equal or add up.
func (d dice) divide() {
	p := d.p
	divided := 1 + d.IntN(len(p.Resources))
	for h := range p.Hosts {
		host := &p.Hosts[h]
		switch {
		case h > 0 && d.oneIn(6):
			continue
		case h > 0 && d.oneIn(2):
			host.Cells = p.Hosts[h-1].Cells
			continue
		}
		count := 2 + d.IntN(4)/3
		for range count {
			cell := make([]int64, len(p.Resources))
			for r := range divided {
				cell[r] = host.Capacity[r]/int64(count) + d.Int64N(3)
			}
			host.Cells = append(host.Cells, cell)
		}
		if d.oneIn(8) {
			divided = 1 + d.IntN(len(p.Resources))
		}
	}
	for vm := range p.VMs {
		p.VMs[vm].Cells = []int{0, 1, 1, 1, 2, 2, 3}[d.IntN(7)]
	}
	if p.Current == nil {
		return
	}
	p.CurrentCells = make([]problem.CellSet, len(p.VMs))
	for vm := range problem.VMID(len(p.VMs)) {
		if len(cellChoices(p, vm, p.Home(vm))) == 0 {
			p.VMs[vm].Cells = 1
		}
		choices := cellChoices(p, vm, p.Home(vm))
		p.CurrentCells[vm] = choices[d.IntN(len(choices))]
	}
}

// cellChoices lists each set of cells that a VM could be given on a host, room or not.
func cellChoices(p *problem.Problem, vm problem.VMID, h problem.HostID) []problem.CellSet {
	taken := p.CellsTaken(vm, h)
	if taken == 0 {
		return []problem.CellSet{0}
	}
	var choices []problem.CellSet
	for set := range problem.CellSet(1) << len(p.Hosts[h].Cells) {
		if set.Len() == taken {
			choices = append(choices, set)
		}
	}
	return choices
}
