package problem

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// MaxCells limits the cells of one host.
const MaxCells = 64

// CellSet is a set of one host's cells: bit i stands for cell i of [Host.Cells].
type CellSet uint64

// CellsOf returns the set of the given cells, each from 0 and below [MaxCells].
func CellsOf(indices ...int) CellSet {
	var set CellSet
	for _, i := range indices {
		set |= 1 << i
	}
	return set
}

// Len returns the number of cells in the set.
func (c CellSet) Len() int { return bits.OnesCount64(uint64(c)) }

// Has reports whether cell i is in the set.
func (c CellSet) Has(i int) bool { return c>>i&1 != 0 }

// All yields the cells in rising order.
func (c CellSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := c; rest != 0 && yield(rest.first()); {
			rest &= rest - 1
		}
	}
}

func (c CellSet) first() int { return bits.TrailingZeros64(uint64(c)) }

// Divides reports whether resource r belongs to the host's cells, and not to the host as a whole.
func (h *Host) Divides(r int) bool {
	return slices.ContainsFunc(h.Cells, func(cell []int64) bool { return cell[r] > 0 })
}

// Divided reports whether some host has cells.
func (p *Problem) Divided() bool {
	for h := range p.Hosts {
		if len(p.Hosts[h].Cells) > 0 {
			return true
		}
	}
	return false
}

// HomeCells returns the cells of its current host in which a VM runs now.
func (p *Problem) HomeCells(vm VMID) CellSet {
	if p.CurrentCells == nil {
		return 0
	}
	return p.CurrentCells[vm]
}

// CellsOf returns the cells that a VM takes on its host.
func (pl Placement) CellsOf(vm VMID) CellSet {
	if pl.Cells == nil {
		return 0
	}
	return pl.Cells[vm]
}

// CellsTaken returns how many cells a VM takes on a host: none if it asks for nothing that is
// divided there, or on NoHost.
func (p *Problem) CellsTaken(vm VMID, h HostID) int { return p.cellsTaken(vm, p.VMs[vm].Demand, h) }

func (p *Problem) cellsTaken(vm VMID, demand []int64, h HostID) int {
	if h == NoHost || len(p.Hosts[h].Cells) == 0 {
		return 0
	}
	for r, quantity := range demand {
		if quantity > 0 && p.Hosts[h].Divides(r) {
			return max(1, p.VMs[vm].Cells)
		}
	}
	return 0
}

// CellShare returns what a VM takes of resource r in each of its cells on a host. It is 0 if r is
// not divided there.
func (p *Problem) CellShare(vm VMID, h HostID, r int) int64 {
	if h == NoHost || !p.Hosts[h].Divides(r) {
		return 0
	}
	return shareOf(p.VMs[vm].Demand[r], p.VMs[vm].Cells)
}

// shareOf divides a quantity among some cells, rounding up.
func shareOf(quantity int64, cells int) int64 {
	if cells <= 1 {
		return quantity
	}
	return (quantity + int64(cells) - 1) / int64(cells)
}

// CellLoads returns what the VMs take, by host, cell and resource. It is 0 for a resource that is
// not divided. Cells that do not exist are passed over.
func (p *Problem) CellLoads(pl Placement) [][][]int64 {
	width := len(p.Resources)
	loads := make([][][]int64, len(p.Hosts))
	for h := range loads {
		if count := len(p.Hosts[h].Cells); count > 0 {
			loads[h] = slices.AppendSeq(make([][]int64, 0, count), slices.Chunk(make([]int64, count*width), width))
		}
	}
	for vm, cells := range pl.Cells {
		h := pl.Host[vm]
		if h == NoHost || cells == 0 {
			continue
		}
		for r, quantity := range p.Demand(pl, VMID(vm)) {
			if quantity == 0 || !p.Hosts[h].Divides(r) {
				continue
			}
			for cell := range (cells & firstCells(len(loads[h]))).All() {
				loads[h][cell][r] += shareOf(quantity, p.VMs[vm].Cells)
			}
		}
	}
	return loads
}

// firstCells returns the set of all the cells of a host that has so many.
func firstCells(count int) CellSet { return CellSet(1)<<count - 1 }

// wrongCells says what is wrong with the cells given to a VM on a host, without the subject, or
// returns "".
func (p *Problem) wrongCells(vm VMID, demand []int64, h HostID, cells CellSet) string {
	host := &p.Hosts[h]
	if beyond := cells &^ firstCells(len(host.Cells)); beyond != 0 {
		return fmt.Sprintf("is in cell %d of %s, which has %s", beyond.first(), host.Name, countCells(len(host.Cells)))
	}
	if taken := p.cellsTaken(vm, demand, h); cells.Len() != taken {
		return fmt.Sprintf("takes %s of %s, but is given %s", countCells(taken), host.Name, countCells(cells.Len()))
	}
	return ""
}

func countCells(count int) string {
	switch count {
	case 0:
		return "no cells"
	case 1:
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", count)
}

// cellBreaches finds the VMs whose cells are wrong, and the cells that are overloaded.
func (p *Problem) cellBreaches(pl Placement) []Violation {
	if pl.Cells == nil && !p.Divided() {
		return nil
	}
	var found []Violation
	residents := make([][]VMID, len(p.Hosts))
	for i, h := range pl.Host {
		if h == NoHost {
			continue
		}
		vm, name := VMID(i), p.VMs[i].Name
		residents[h] = append(residents[h], vm)
		add := func(rule, fault string) {
			where := name + " on " + p.Hosts[h].Name
			found = append(found, Violation{Rule: rule, Where: where, VMs: []VMID{vm}, Amount: 1, Message: name + " " + fault})
		}
		if fault := p.wrongCells(vm, p.Demand(pl, vm), h, pl.CellsOf(vm)); fault != "" {
			add(RuleCells, fault)
		} else if p.VMs[vm].Pinned && h == p.Home(vm) && p.Moved(pl, vm) {
			add(RulePinned, "is pinned to its cells of "+p.Hosts[h].Name+", but leaves them")
		}
	}
	for h, cells := range p.CellLoads(pl) {
		for cell, load := range cells {
			for r, room := range p.Hosts[h].Cells[cell] {
				if load[r] <= room {
					continue
				}
				where, resource := fmt.Sprintf("cell %d of %s", cell, p.Hosts[h].Name), p.Resources[r]
				found = append(found, Violation{
					Rule: RuleCapacity, Where: where, Amount: load[r] - room, source: r,
					VMs: slices.DeleteFunc(slices.Clone(residents[h]), func(vm VMID) bool {
						return !pl.CellsOf(vm).Has(cell) || p.Demand(pl, vm)[r] == 0
					}),
					Message: fmt.Sprintf("%s is overloaded: it has %s %s and needs %s more",
						where, resource.Format(room), resource.Name, resource.Format(load[r]-room)),
				})
			}
		}
	}
	return found
}

func (p *Problem) validateCells() error {
	total := make([]int64, len(p.Resources))
	for h := range p.Hosts {
		host := &p.Hosts[h]
		if len(host.Cells) > MaxCells {
			return fmt.Errorf("host %q: has %d cells, and at most %d are supported", host.Name, len(host.Cells), MaxCells)
		}
		for i, cell := range host.Cells {
			if err := p.addQuantities("capacity", cell, total); err != nil {
				return fmt.Errorf("host %q: cell %d: %w", host.Name, i, err)
			}
		}
	}
	if p.CurrentCells != nil && len(p.CurrentCells) != len(p.VMs) {
		return fmt.Errorf("the current placement has cells for %d VMs, but there are %d", len(p.CurrentCells), len(p.VMs))
	}
	for i := range p.VMs {
		vm, home, cells := &p.VMs[i], p.Home(VMID(i)), p.HomeCells(VMID(i))
		switch {
		case vm.Cells < 0 || vm.Cells > MaxCells:
			return fmt.Errorf("VM %q: spreads over %d cells: it must be between 1 and %d", vm.Name, vm.Cells, MaxCells)
		case home == NoHost && cells != 0:
			return fmt.Errorf("VM %q: is in cell %d, but has no host", vm.Name, cells.first())
		case home != NoHost:
			if fault := p.wrongCells(VMID(i), vm.Demand, home, cells); fault != "" {
				return fmt.Errorf("VM %q: %s", vm.Name, fault)
			}
		}
	}
	if p.Divided() && len(p.Services()) > 0 {
		return errors.New("services cannot be sized on hosts that have cells: list their VMs, or leave the cells out")
	}
	return nil
}
