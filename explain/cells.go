package explain

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/stowage-solver/stowage/internal/subsets"
	"github.com/stowage-solver/stowage/problem"
)

// shiftOf returns the shift that leads to where the state has a unit.
func (e *Explainer) shiftOf(u problem.Unit) shift {
	s := shift{unit: u, to: e.state.Host(u)}
	if e.state.Divided() {
		for _, vm := range e.state.Members(u) {
			s.cells = append(s.cells, e.state.Cells(vm))
		}
	}
	return s
}

// putBack returns a unit to a host, in the cells that the answer gives it.
func (e *Explainer) putBack(u problem.Unit, h problem.HostID) {
	e.state.MoveWith(u, h, e.answer.Placement.Cells)
}

// seatName names a host, with any cells of it.
func (e *Explainer) seatName(h problem.HostID, cells problem.CellSet) string {
	if cells == 0 || h == problem.NoHost {
		return e.hostName(h)
	}
	return fmt.Sprintf("%s (%s)", e.hostName(h), e.cellNames(h, cells))
}

func (e *Explainer) cellNames(h problem.HostID, cells problem.CellSet) string {
	return numbered(e.p.CellNoun(e.state.DividedResources(h)...), slices.Collect(cells.All()))
}

// numbered writes "card 0" or "cells 0, 1".
func numbered(noun string, cells []int) string {
	if len(cells) > 1 {
		noun += "s"
	}
	var numbers []string
	for _, cell := range cells {
		numbers = append(numbers, fmt.Sprint(cell))
	}
	return noun + " " + list(numbers, len(numbers))
}

// roomiestCells returns the cells of a host that lack least for a VM, and the most that one of them
// lacks of each resource. It returns none if the host has too few.
func (e *Explainer) roomiestCells(vm problem.VMID, h problem.HostID) (problem.CellSet, []int64) {
	s := e.state
	share, wanted := s.CellNeed(vm)
	if wanted > s.CellCount(h) {
		return 0, nil
	}
	lacks, order := make([][]int64, s.CellCount(h)), make([]int, s.CellCount(h))
	for cell := range lacks {
		lacks[cell], order[cell] = make([]int64, s.Width()), cell
		for _, r := range s.DividedResources(h) {
			if share[r] > 0 {
				lacks[cell][r] = max(0, share[r]-s.CellFree(h, cell)[r])
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(lacks[a], share), weight(lacks[b], share)) })
	most := make([]int64, s.Width())
	for _, cell := range order[:wanted] {
		for r := range most {
			most[r] = max(most[r], lacks[cell][r])
		}
	}
	return problem.CellsOf(order[:wanted]...), most
}

// cramp finds what a host's cells lack for a unit, if anything.
func (e *Explainer) cramp(u problem.Unit, o *obstacles) {
	if o.cramped = !e.state.CellsFit(u, o.host); !o.cramped {
		return
	}
	o.scattered = slices.Max(o.short) == 0
	if members := e.state.Members(u); len(members) == 1 {
		o.cells, o.cellShort = e.roomiestCells(members[0], o.host)
	}
	for r, short := range o.cellShort {
		o.short[r] = max(o.short[r], short*int64(o.cells.Len()))
	}
}

// widen adds to the cells of a host what they lack, and returns the words for that.
func (e *Explainer) widen(host *problem.Host, o obstacles) string {
	if !o.cramped {
		return ""
	}
	host.Cells = slices.Clone(host.Cells)
	for cell := range o.cells.All() {
		host.Cells[cell] = slices.Clone(host.Cells[cell])
		for r, short := range o.cellShort {
			host.Cells[cell][r] += short
		}
	}
	where := e.cellNames(o.host, o.cells)
	if o.cells.Len() > 1 {
		where = "each of " + where
	}
	return fmt.Sprintf(", with %s in %s", amounts(e.p, o.cellShort), where)
}

// seatings yields the cells of a host that a VM may take, but for exchanges of like cells.
func (s *searcher) seatings(vm problem.VMID, h problem.HostID) iter.Seq[uint64] {
	var open []int
	for cell, free := range s.cellFree[h] {
		fits := !s.p.VMs[vm].Pinned || s.p.HomeCells(vm).Has(cell)
		for r := range free {
			fits = fits && s.p.CellShare(vm, h, r) <= free[r]
		}
		if s.work--; fits {
			open = append(open, cell)
		}
	}
	return subsets.Of(open, s.p.CellsTaken(vm, h), func(a, b int) bool {
		return !s.anchored[h] && slices.Equal(s.cellFree[h][a], s.cellFree[h][b])
	})
}
