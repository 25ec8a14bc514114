package solvertest

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// BruteForce returns a placement of the best rank, by trying them all. It shares no code with any
// solver. Its time grows as the hosts, or their cells, to the power of the VMs. Of the sizes that a
// service allows, it tries only a few.
func BruteForce(p *problem.Problem) (problem.Placement, Rank) {
	best := p.Start()
	bestRank := RankOf(p, best)
	mayGo := func(vm problem.VMID, h problem.HostID) bool { return h != none || p.Home(vm) == none }
	eachPlacement(p, true, mayGo, func(pl problem.Placement) {
		if rank := RankOf(p, pl); rank.Compare(bestRank) < 0 {
			best, bestRank = pl.Clone(), rank
		}
	})
	return best, bestRank
}

// enumeration is a placement being chosen, VM after VM.
type enumeration struct {
	p *problem.Problem
	// whole is the problem without cells, so that its placements come with none chosen.
	whole problem.Problem
	mayGo func(problem.VMID, problem.HostID) bool
	visit func(problem.Placement)
	// sizes has the choices for each VM of a service.
	sizes map[problem.VMID][][]int64

	chosen problem.Placement
	// free is what each host can still take of each resource.
	free [][]int64
}

// eachPlacement visits every placement that keeps the pins and puts each VM where it may go; a
// service's VM may also stop. It skips those that overload a host, or if oldOverloads is set, those
// that overload one more than the start does. The visitor must not keep the placement.
func eachPlacement(p *problem.Problem, oldOverloads bool, mayGo func(problem.VMID, problem.HostID) bool, visit func(problem.Placement)) {
	e := enumeration{p: p, whole: *p, mayGo: mayGo, visit: visit, sizes: sizeChoices(p)}
	e.chosen.Host = make(hosts, len(p.VMs))
	if p.Divided() {
		e.chosen.Cells = make([]problem.CellSet, len(p.VMs))
	}
	if len(e.sizes) > 0 {
		e.chosen.Size = map[problem.VMID][]int64{}
	}
	e.whole.Hosts = slices.Clone(p.Hosts)
	for h, load := range p.Loads(p.Start()) {
		e.whole.Hosts[h].Cells = nil
		free := make([]int64, len(load))
		for r := range free {
			free[r] = max(0, p.Hosts[h].Room(r))
			if oldOverloads {
				free[r] = max(free[r], load[r])
			}
		}
		e.free = append(e.free, free)
	}
	e.choose(0)
}

func (e *enumeration) choose(vm problem.VMID) {
	if int(vm) == len(e.p.VMs) {
		pl := e.whole.Place(e.chosen.Host)
		pl.Cells, pl.Size = e.chosen.Cells, e.chosen.Size
		e.visit(pl)
		return
	}
	sizes, moldable := e.sizes[vm]
	for h := none; int(h) < len(e.p.Hosts); h++ {
		if !moldable && !e.mayGo(vm, h) || e.p.VMs[vm].Pinned && h != e.p.Home(vm) {
			continue
		}
		e.chosen.Host[vm] = h
		if !moldable || h == none {
			e.put(vm, h, e.p.VMs[vm].Demand)
			continue
		}
		for _, size := range sizes {
			e.chosen.Size[vm] = size
			e.put(vm, h, size)
		}
		delete(e.chosen.Size, vm)
	}
}

// put goes on from a VM of some size on a host, in each choice of cells.
func (e *enumeration) put(vm problem.VMID, h problem.HostID, size []int64) {
	if h != none {
		if !problem.Fits(size, e.free[h]) {
			return
		}
		e.release(h, size, -1)
		defer e.release(h, size, 1)
	}
	for _, cells := range cellChoices(e.p, vm, h) {
		if e.chosen.Cells != nil {
			e.chosen.Cells[vm] = cells
		}
		e.choose(vm + 1)
	}
}

func (e *enumeration) release(h problem.HostID, size []int64, sign int64) {
	for r, quantity := range size {
		e.free[h][r] += sign * quantity
	}
}

// sizeChoices gives each VM of a service its own size, and the least that serve some shares of the rate.
func sizeChoices(p *problem.Problem) map[problem.VMID][][]int64 {
	choices := map[problem.VMID][][]int64{}
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			sizes := [][]int64{p.VMs[vm].Demand}
			for quarters := range int64(4) {
				size := make([]int64, len(p.Resources))
				service.SizeFor(size, (quarters+1)*problem.FullRate/4)
				sizes = append(sizes, size)
			}
			slices.SortFunc(sizes, slices.Compare)
			choices[vm] = slices.CompactFunc(sizes, slices.Equal)
		}
	}
	return choices
}
