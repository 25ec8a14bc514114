package problem

import (
	"cmp"
	"math"
	"slices"
)

// division is a host's cells, made ready for choosing among them. Its methods take what is free by
// cell and then resource.
type division struct {
	id, cells, width int
	// resources lists those that are divided.
	resources []int
	// room is what is free on the empty host.
	room []int64
	// scale is, by resource, one over the most that a cell has.
	scale []float64
}

func newDivision(host *Host) *division {
	width := len(host.Capacity)
	d := &division{cells: len(host.Cells), width: width, room: slices.Concat(host.Cells...), scale: make([]float64, width)}
	for r := range width {
		var most int64
		for _, cell := range host.Cells {
			most = max(most, cell[r])
		}
		if most > 0 {
			d.resources, d.scale[r] = append(d.resources, r), 1/float64(most)
		}
	}
	return d
}

// need is what a VM asks of cells.
type need struct {
	// share is what it takes of each resource in each of its cells, if the resource is divided.
	share []int64
	cells int
}

// needIn returns the need of a demand that is spread over so many cells, and keeps it in share.
func needIn(share, demand []int64, cells int) need {
	for r, quantity := range demand {
		share[r] = shareOf(quantity, cells)
	}
	return need{share, max(cells, 1)}
}

// taken returns how many cells the need takes here.
func (d *division) taken(n need) int {
	for _, r := range d.resources {
		if n.share[r] > 0 {
			return n.cells
		}
	}
	return 0
}

func (d *division) cell(free []int64, cell int) []int64 { return free[cell*d.width:][:d.width] }

// holds reports whether one cell has room for a share.
func (d *division) holds(free []int64, cell int, share []int64) bool {
	for _, r := range d.resources {
		if share[r] > free[cell*d.width+r] && share[r] > 0 {
			return false
		}
	}
	return true
}

// open returns the cells that have room for a share.
func (d *division) open(free, share []int64) CellSet {
	var set CellSet
	for cell := range d.cells {
		if d.holds(free, cell, share) {
			set |= 1 << cell
		}
	}
	return set
}

func (d *division) fits(free []int64, n need) bool {
	wanted := d.taken(n)
	for cell := 0; cell < d.cells && wanted > 0; cell++ {
		if d.holds(free, cell, n.share) {
			wanted--
		}
	}
	return wanted == 0
}

// add takes a share from each of the cells, or with a sign of -1 gives it back.
func (d *division) add(free, share []int64, cells CellSet, sign int64) {
	for ; cells != 0; cells &= cells - 1 {
		left := d.cell(free, cells.first())
		for _, r := range d.resources {
			left[r] -= sign * share[r]
		}
	}
}

// pick returns the tightest cells that have room, and then the least overloaded. It returns all
// the cells if there are too few.
func (d *division) pick(free []int64, n need) CellSet {
	wanted := d.taken(n)
	if wanted >= d.cells {
		return firstCells(d.cells)
	}
	var chosen CellSet
	for range wanted {
		if len(d.resources) == 1 {
			chosen |= 1 << d.pickByOne(free, n.share[d.resources[0]], chosen)
			continue
		}
		best, leastOver, leastLeft := 0, math.Inf(1), 0.0
		for cell := range d.cells {
			if chosen.Has(cell) {
				continue
			}
			over, left := 0.0, 0.0
			for _, r := range d.resources {
				rest := free[cell*d.width+r] - n.share[r]
				left += float64(max(rest, 0)) * d.scale[r]
				if n.share[r] > 0 {
					over += float64(max(-rest, 0)) * d.scale[r]
				}
			}
			if over < leastOver || over == leastOver && left < leastLeft {
				best, leastOver, leastLeft = cell, over, left
			}
		}
		chosen |= 1 << best
	}
	return chosen
}

// pickByOne is a quicker step of pick where one resource is divided.
func (d *division) pickByOne(free []int64, share int64, chosen CellSet) int {
	best, least := 0, uint64(math.MaxUint64)
	for cell, at := 0, d.resources[0]; cell < d.cells; cell, at = cell+1, at+d.width {
		cost := uint64(free[at] - share)
		if free[at] < share {
			cost = 1<<63 | uint64(share-free[at])
		}
		if cost < least && !chosen.Has(cell) {
			best, least = cell, cost
		}
	}
	return best
}

// lodger is a VM that is being given cells.
type lodger struct {
	need
	vm    VMID
	given CellSet
}

// packSteps limits the search for the cells of one host's VMs.
const packSteps = 2000

// packing is how a search for cells ended.
type packing int

const (
	packed packing = iota
	unpackable
	undecided
)

// pack gives cells to the lodgers, which it reorders. If it finds no way in which all have room,
// each gets what pick gives it. It leaves free as it was.
func (d *division) pack(free []int64, lodgers []lodger) packing {
	size := func(l lodger) (sum float64) {
		for _, r := range d.resources {
			sum += float64(l.share[r]) * d.scale[r]
		}
		return sum
	}
	slices.SortFunc(lodgers, func(a, b lodger) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(b.cells, a.cells), slices.Compare(b.share, a.share), cmp.Compare(a.vm, b.vm))
	})
	if d.packGreedily(free, lodgers) {
		return packed
	}
	for i := range lodgers {
		lodgers[i].given = 0
	}
	steps := packSteps + len(lodgers)
	if d.packFrom(free, lodgers, 0, &steps) {
		return packed
	}
	d.packGreedily(free, lodgers)
	if steps > 0 {
		return unpackable
	}
	return undecided
}

func (d *division) packGreedily(free []int64, lodgers []lodger) bool {
	fits := true
	for i := range lodgers {
		l := &lodgers[i]
		fits = fits && d.fits(free, l.need)
		l.given = d.pick(free, l.need)
		d.add(free, l.share, l.given, 1)
	}
	for _, l := range lodgers {
		d.add(free, l.share, l.given, -1)
	}
	return fits
}

// packFrom searches in depth. The first lodger may have some of its cells, and takes its next one
// from first on. Of cells with the same room left, only one is tried.
func (d *division) packFrom(free []int64, lodgers []lodger, first int, steps *int) bool {
	for len(lodgers) > 0 && lodgers[0].given.Len() == d.taken(lodgers[0].need) {
		lodgers, first = lodgers[1:], 0
	}
	if len(lodgers) == 0 {
		return true
	}
	l := &lodgers[0]
	for cell := first; cell < d.cells && *steps > 0; cell++ {
		if !d.holds(free, cell, l.share) || d.repeats(free, first, cell) {
			continue
		}
		*steps--
		d.add(free, l.share, 1<<cell, 1)
		l.given |= 1 << cell
		done := d.packFrom(free, lodgers, cell+1, steps)
		d.add(free, l.share, 1<<cell, -1)
		if done {
			return true
		}
		l.given &^= 1 << cell
	}
	return false
}

// repeats reports whether an earlier cell, from first on, has the same room left as this one.
func (d *division) repeats(free []int64, first, cell int) bool {
	for earlier := first; earlier < cell; earlier++ {
		if slices.Equal(d.cell(free, earlier), d.cell(free, cell)) {
			return true
		}
	}
	return false
}

// FillCells returns the placement with cells for each placed VM that lacks the right number. A VM
// on its current host keeps its current cells. The others are packed as well as a small search
// can, which may leave a cell overloaded. It does not change pl.
func (p *Problem) FillCells(pl Placement) Placement {
	if !p.Divided() {
		return pl
	}
	cells := make([]CellSet, len(p.VMs))
	lodgers := make([][]lodger, len(p.Hosts))
	for i, h := range pl.Host {
		if h == NoHost {
			continue
		}
		vm, demand := VMID(i), p.Demand(pl, VMID(i))
		switch taken := p.cellsTaken(vm, demand, h); {
		case pl.CellsOf(vm).Len() == taken:
			cells[vm] = pl.CellsOf(vm)
		case h == p.Home(vm) && p.HomeCells(vm).Len() == taken:
			cells[vm] = p.HomeCells(vm)
		case taken > 0:
			lodgers[h] = append(lodgers[h], lodger{need: needIn(make([]int64, len(demand)), demand, taken), vm: vm})
		}
	}
	pl.Cells = cells
	for h, loads := range p.CellLoads(pl) {
		if len(lodgers[h]) == 0 {
			continue
		}
		d, free := newDivision(&p.Hosts[h]), slices.Concat(loads...)
		for i, room := range d.room {
			free[i] = room - free[i]
		}
		d.pack(free, lodgers[h])
		for _, l := range lodgers[h] {
			cells[l.vm] = l.given
		}
	}
	return pl
}
