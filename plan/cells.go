package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// addCells adds a ledger for each divided resource of each cell: by host, resource and then cell.
func (b *books) addCells(from problem.Placement) {
	p := b.model.Problem
	if !p.Divided() {
		return
	}
	b.firstCell = make([]int32, len(p.Hosts))
	for h, loads := range p.CellLoads(from) {
		b.firstCell[h] = int32(len(b.ledgers))
		for r := range p.Resources {
			if !p.Hosts[h].Divides(r) {
				continue
			}
			for cell, room := range p.Hosts[h].Cells {
				start := level{free: room[r] - loads[cell][r]}
				b.ledgers = append(b.ledgers, ledger{start: start, host: problem.HostID(h), cell: problem.CellsOf(cell), resource: r, rule: -1})
			}
		}
	}
}

// lodging appends what a VM holds in some cells of a host.
func (b *books) lodging(claims []claim, vm problem.VMID, h problem.HostID, cells problem.CellSet) []claim {
	if cells == 0 {
		return claims
	}
	p, first := b.model.Problem, b.firstCell[h]
	for r := range p.Resources {
		if !p.Hosts[h].Divides(r) {
			continue
		}
		if share := p.CellShare(vm, h, r); share > 0 {
			for cell := range cells.All() {
				claims = append(claims, claim{first + int32(cell), level{free: share}})
			}
		}
		first += int32(len(p.Hosts[h].Cells))
	}
	return claims
}

// cellsCrossed returns the cells that a step leaves and those that it enters.
func (s *Step) cellsCrossed() (left, entered problem.CellSet) {
	if s.From == s.To {
		return s.FromCells &^ s.ToCells, s.ToCells &^ s.FromCells
	}
	return s.FromCells, s.ToCells
}

// relocates reports whether a VM has another host, or other cells, in the second placement.
func relocates(from, to problem.Placement, vm problem.VMID) bool {
	return from.Host[vm] != to.Host[vm] || to.Cells != nil && to.Host[vm] != problem.NoHost && from.CellsOf(vm) != to.Cells[vm]
}

// mayReturn reports whether a VM that is to end on its own host may leave that for a while.
func mayReturn(m *problem.Model, vm problem.VMID) bool {
	targets, _ := m.Targets(m.UnitOf(vm))
	return targets.Has(m.Problem.Home(vm))
}

// evictsInPlace reports whether a leg would evict a VM to other cells of its host. The platform
// takes no such order.
func (d *draft) evictsInPlace(id legID) bool {
	return d.legs[id].Action == Evict && d.legs[id].From == d.legs[id].To
}

// refuseResizes returns an error if hosts have cells and a VM is to change its size.
func refuseResizes(p *problem.Problem, to problem.Placement) error {
	if len(to.Size) == 0 || !p.Divided() {
		return nil
	}
	for vm := range p.VMs {
		if !slices.Equal(p.VMs[vm].Demand, p.Demand(to, problem.VMID(vm))) {
			return fmt.Errorf("%w: %s is resized, but no plan resizes VMs where hosts have cells", ErrTarget, p.VMs[vm].Name)
		}
	}
	return nil
}

// waitingCells returns the cells of a host in which a leg's VM can wait, beside the claims of others
// that go with it. It prefers those that no other job needs, and reports whether there are enough.
func (q *sequencer) waitingCells(l *leg, h problem.HostID, beside []claim) (problem.CellSet, bool) {
	p := q.model.Problem
	wanted := p.CellsTaken(l.VM, h)
	if wanted == 0 {
		return 0, true
	}
	const kept, spare, needed, inTheWay = 0, 1, 2, 3
	type option struct{ cell, rank int }
	var options []option
	q.looks -= len(p.Hosts[h].Cells)
	for cell := range p.Hosts[h].Cells {
		claims := q.lodging(nil, l.VM, h, problem.CellsOf(cell))
		switch held := h == l.From && l.FromCells.Has(cell); {
		case held && slices.ContainsFunc(claims, q.contended):
			options = append(options, option{cell, inTheWay})
		case held:
			options = append(options, option{cell, kept})
		case !q.affords(q.levels, mergeClaims(slices.Concat(claims, beside))):
		case slices.ContainsFunc(claims, q.wouldContend):
			options = append(options, option{cell, needed})
		default:
			options = append(options, option{cell, spare})
		}
	}
	if len(options) < wanted {
		return 0, false
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(a.rank, b.rank) })
	var cells problem.CellSet
	for _, o := range options[:wanted] {
		cells |= problem.CellsOf(o.cell)
	}
	if h == l.From && !slices.ContainsFunc(options[wanted:], func(o option) bool { return o.rank == inTheWay }) {
		// On its own host, to wait helps only by clearing a cell.
		return 0, false
	}
	return cells, h != l.To || cells != l.ToCells
}
