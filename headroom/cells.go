package headroom

import (
	"iter"
	"slices"

	"github.com/stowage-solver/stowage/internal/subsets"
	"github.com/stowage-solver/stowage/problem"
)

// placeIn is [problem.Problem.Place] with given cells.
func placeIn(p *problem.Problem, hosts []problem.HostID, cells []problem.CellSet) problem.Placement {
	pl := p.Place(hosts)
	pl.Cells = cells
	return pl
}

// settle moves a unit for good.
func (x *site) settle(u problem.Unit, h problem.HostID) {
	x.s.Move(u, h)
	if x.home[u] = h; x.cells != nil {
		for _, vm := range x.s.Members(u) {
			x.cells[vm] = x.s.Cells(vm)
		}
	}
}

// seatings puts a unit on a host that takes it, in each way that differs in the room that it leaves.
// It leaves the unit there if the loop breaks, and otherwise on no host.
func (k *packing) seatings(u problem.Unit, h problem.HostID) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		s := k.s
		vm := s.Members(u)[0]
		if s.CellCount(h) == 0 || len(s.Members(u)) > 1 {
			k.partial = k.partial || s.CellCount(h) > 1
			if s.Move(u, h); yield(struct{}{}) {
				s.Move(u, problem.NoHost)
			}
			return
		}
		var open []int
		share, _ := s.CellNeed(vm)
		for cell := range s.CellCount(h) {
			if !slices.ContainsFunc(s.DividedResources(h), func(r int) bool { return share[r] > max(0, s.CellFree(h, cell)[r]) }) {
				open = append(open, cell)
			}
		}
		alike := func(a, b int) bool { return slices.Equal(s.CellFree(h, a), s.CellFree(h, b)) }
		for cells := range subsets.Of(open, s.Problem.CellsTaken(vm, h), alike) {
			if s.MoveIn(u, h, problem.CellSet(cells)); !yield(struct{}{}) {
				return
			}
			if s.Move(u, problem.NoHost); k.work > k.limit {
				return
			}
		}
	}
}
