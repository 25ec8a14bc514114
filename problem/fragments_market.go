package problem

import (
	"maps"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/internal/shor"
	"github.com/stowage-solver/stowage/internal/whole"
)

// market is a Lagrangian relaxation of making room for a shape, in the leading resource alone.
//
// Each kind of VM has a price, which a host pays to be rid of one and earns by taking one, and each
// move costs a fee besides. Every host then does what is best for itself, counting 1 for each slot
// that it ends with. Payments cancel in a real placement, so whatever the prices, the hosts' profits
// and the fees sum to at least its slots.
type market struct {
	*gauge
	problem *Problem
	// unit divides every share of the leading resource.
	unit  int64
	kinds []vmKind
	// kindOf is by VM, and -1 for one that takes none of the leading resource.
	kindOf []int32
	// grids is by the number of cells that divide the leading resource.
	grids   map[int]*grid
	sellers []seller
	// size counts the steps of one evaluation.
	size int
	// outlay is room for what each of a seller's offers costs it.
	outlay []float64
}

type vmKind struct {
	demand int64
	cells  int
	// fresh counts the new VMs of the kind, which hosts must take without another giving them up.
	fresh int
}

// grid has a point for each way in which a host's cells can have units free. An undivided host is one cell.
type grid struct {
	cells, side int
	slots       []float64
	// arrivals lead to lower points, and are in rising order of the point that they leave.
	arrivals []arrival
	// profit is the most that a host can make from each point, and first the arrival that it begins with, or -1.
	profit []float64
	first  []int32
}

type arrival struct{ from, to, kind int32 }

// seller stands for hosts that are alike.
type seller struct {
	// grid is nil for a host that is not active.
	grid  *grid
	hosts float64
	// offers has each set of VMs that could leave, the empty one first.
	offers []offer
}

// offer is an earlier offer with one more VM, and the point that it leaves the host at.
type offer struct{ earlier, kind, point int32 }

const (
	// A market is given up past these numbers of kinds, points in a grid, and steps in an evaluation.
	mostKinds, mostPoints, largestMarket = 48, 1 << 14, 1 << 20
	// marketWork limits the steps of all evaluations.
	marketWork = 100_000_000
)

// tradeoff looks for the prices that bound the score best at the limit of moves, where so much of the
// leading resource is free in all. It says nothing if VMs or hosts are too varied.
func (g *gauge) tradeoff(p *Problem, total int64) Tradeoff {
	m := &market{gauge: g, problem: p, grids: map[int]*grid{}}
	if !m.sortVMs() || !m.drawGrids() || !m.listSellers() {
		return Tradeoff{}
	}
	moves := float64(len(p.VMs))
	if p.MaxMoves != nil {
		moves = min(moves, float64(*p.MaxMoves))
	}
	// The last price is the fee. Below 0 it bounds nothing, so a steep slope leads back.
	fee := len(m.kinds)
	prices, slots := shor.Minimize(make([]float64, fee+1), min(marketWork/m.size, 100*(fee+1)), func(prices, slope []float64) float64 {
		profit := m.profit(prices[:fee], max(prices[fee], 0), slope)
		if prices[fee] < 0 {
			slope[fee] = -float64(len(p.VMs))
			return profit + slope[fee]*prices[fee]
		}
		slope[fee] += moves
		return profit + moves*prices[fee]
	})
	// Prices run away only if the VMs cannot all be placed, and then floats are not to be trusted.
	const wild = 1e4
	if !(slices.Max(prices) < wild && slices.Min(prices) > -wild) {
		return Tradeoff{}
	}
	size, perMove := float64(g.size), max(prices[fee], 0)
	return Tradeoff{Score: float64(total) - size*(slots-moves*perMove), PerMove: size * perMove, Origin: total, Step: g.size}
}

func (m *market) sortVMs() bool {
	m.unit = whole.GCD(m.gauge.size, shareOf(m.gauge.size, m.cells))
	for i := range m.problem.VMs {
		vm := &m.problem.VMs[i]
		kind := vmKind{demand: vm.Demand[m.lead], cells: max(vm.Cells, 1)}
		at := slices.IndexFunc(m.kinds, func(other vmKind) bool { return other.demand == kind.demand && other.cells == kind.cells })
		if at < 0 && kind.demand > 0 {
			if at, m.kinds = len(m.kinds), append(m.kinds, kind); at == mostKinds {
				return false
			}
			m.unit = whole.GCD(m.unit, whole.GCD(kind.demand, shareOf(kind.demand, kind.cells)))
		}
		if m.kindOf = append(m.kindOf, int32(at)); at >= 0 && m.problem.Home(VMID(i)) == NoHost {
			m.kinds[at].fresh++
		}
	}
	return true
}

// rooms returns what each cell of a host offers of the leading resource, and how many cells divide it.
func (m *market) rooms(h int) (rooms []int64, cells int) {
	host := &m.problem.Hosts[h]
	if !host.Divides(m.lead) {
		return []int64{host.Room(m.lead)}, 0
	}
	for _, cell := range host.Cells {
		rooms = append(rooms, cell[m.lead])
	}
	return rooms, len(rooms)
}

func (m *market) drawGrids() bool {
	sides := map[int]int64{}
	for h := range m.hosts {
		if rooms, cells := m.rooms(h); m.hosts[h].state == Active {
			sides[cells] = max(sides[cells], slices.Max(rooms)/m.unit+1)
		}
	}
	for _, cells := range slices.Sorted(maps.Keys(sides)) {
		points := math.Pow(float64(sides[cells]), float64(max(cells, 1)))
		if points > mostPoints || points*float64(len(m.kinds)+1)*math.Exp2(float64(cells)) > 4*largestMarket {
			return false
		}
		g := m.drawGrid(cells, int(sides[cells]), int(points))
		m.grids[cells], m.size = g, m.size+len(g.slots)+len(g.arrivals)
	}
	return true
}

func (m *market) drawGrid(cells, side, points int) *grid {
	g := &grid{cells: cells, side: side, profit: make([]float64, points), first: make([]int32, points)}
	// alone counts slots by the leading resource alone.
	alone := gauge{width: 1, cells: m.cells, whole: []portion{{0, m.gauge.size}}, hosts: make([]gaugedHost, 1)}
	free, total := make([]int64, max(cells, 1)), make([]int64, 1)
	if cells > 0 {
		alone.hosts[0].shares = []portion{{0, shareOf(m.gauge.size, m.cells)}}
	}
	for point := range int32(points) {
		total[0] = 0
		for cell, rest := 0, int(point); cell < len(free); cell, rest = cell+1, rest/side {
			free[cell] = int64(rest%side) * m.unit
			total[0] += free[cell]
		}
		g.slots = append(g.slots, float64(alone.slots(0, total, free)))
		for k, kind := range m.kinds {
			share, taken := g.need(kind)
			var open CellSet
			for cell, left := range free {
				if left >= share {
					open |= 1 << cell
				}
			}
			for set := open; set != 0; set = (set - 1) & open {
				if set.Len() == taken {
					g.arrivals = append(g.arrivals, arrival{point, point - g.shift(set, share/m.unit), int32(k)})
				}
			}
		}
	}
	return g
}

// need returns what a VM takes of each of its cells, and how many those are.
func (g *grid) need(kind vmKind) (share int64, cells int) {
	if g.cells == 0 {
		return kind.demand, 1
	}
	return shareOf(kind.demand, kind.cells), kind.cells
}

// shift returns by how many points a host rises when so many units come free in each of some cells.
func (g *grid) shift(cells CellSet, units int64) (points int32) {
	for stride := int32(units); cells != 0; cells, stride = cells>>1, stride*int32(g.side) {
		points += stride * int32(cells&1)
	}
	return points
}

// listSellers also reports false if a cell starts overloaded.
func (m *market) listSellers() bool {
	natives := m.problem.nativesByHost()
	var alike intern.Table
	for h, vms := range natives {
		rooms, cells := m.rooms(h)
		s := seller{hosts: 1}
		if m.hosts[h].state == Active {
			s.grid = m.grids[cells]
		}
		start, leavers, sound := m.survey(s.grid, rooms, vms)
		if !sound {
			return false
		}
		key := intern.Append(intern.Append(nil, cells, int(m.hosts[h].state), int(start)), leavers...)
		if id, isNew := alike.ID(key); !isNew {
			m.sellers[id].hosts++
			continue
		}
		s.offers = []offer{{point: start}}
		// Of equal VMs, a second leaves only with the first.
		from := 0
		for i, leaver := range leavers {
			if i > 0 && leaver != leavers[i-1] {
				from = 0
			}
			until := len(s.offers)
			for earlier := from; earlier < until; earlier++ {
				s.offers = append(s.offers, offer{int32(earlier), leaver % mostKinds, s.offers[earlier].point + leaver/mostKinds})
			}
			if from = until; m.size+len(s.offers) > largestMarket {
				return false
			}
		}
		m.sellers, m.size = append(m.sellers, s), m.size+len(s.offers)
	}
	m.size++
	return true
}

// survey returns the point at which a host starts, and its VMs that may leave, sorted. Each is the
// rise that it brings times mostKinds, plus its kind.
func (m *market) survey(g *grid, free []int64, vms []VMID) (start int32, leavers []int32, sound bool) {
	for _, vm := range vms {
		kind, rise := m.kindOf[vm], int32(0)
		if kind < 0 {
			continue
		}
		if g != nil {
			share, _ := g.need(m.kinds[kind])
			cells := CellsOf(0)
			if g.cells > 0 {
				cells = m.problem.HomeCells(vm)
			}
			for cell := range cells.All() {
				if free[cell] -= share; free[cell] < 0 {
					return 0, nil, false
				}
			}
			rise = g.shift(cells, share/m.unit)
		}
		if !m.problem.VMs[vm].Pinned {
			leavers = append(leavers, rise*mostKinds+kind)
		}
	}
	if g != nil {
		for cell, left := range free {
			start += g.shift(CellsOf(cell), left/m.unit)
		}
	}
	slices.Sort(leavers)
	return start, leavers, true
}

// profit returns what all hosts make at some prices, and writes how that changes with each price and
// lastly with the fee.
func (m *market) profit(prices []float64, fee float64, slope []float64) (sum float64) {
	for _, g := range m.grids {
		g.solve(prices)
	}
	slope[len(prices)] = 0
	for k, kind := range m.kinds {
		slope[k] = -float64(kind.fresh)
		sum += slope[k] * prices[k]
	}
	for i := range m.sellers {
		s := &m.sellers[i]
		best, profit := m.bestOffer(s, prices, fee)
		sum += s.hosts * profit
		for at := best; at > 0; at = s.offers[at].earlier {
			slope[s.offers[at].kind] -= s.hosts
			slope[len(prices)] -= s.hosts
		}
		for point := s.offers[best].point; s.grid != nil && s.grid.first[point] >= 0; {
			taken := s.grid.arrivals[s.grid.first[point]]
			slope[taken.kind] += s.hosts
			point = taken.to
		}
	}
	return sum
}

func (g *grid) solve(prices []float64) {
	copy(g.profit, g.slots)
	for point := range g.first {
		g.first[point] = -1
	}
	for i, a := range g.arrivals {
		if profit := g.profit[a.to] + prices[a.kind]; profit > g.profit[a.from] {
			g.profit[a.from], g.first[a.from] = profit, int32(i)
		}
	}
}

func (m *market) bestOffer(s *seller, prices []float64, fee float64) (best int32, most float64) {
	m.outlay = slices.Grow(m.outlay[:0], len(s.offers))[:len(s.offers)]
	m.outlay[0], most = 0, math.Inf(-1)
	for i, o := range s.offers {
		if i > 0 {
			m.outlay[i] = m.outlay[o.earlier] + prices[o.kind] + fee
		}
		profit := -m.outlay[i]
		if s.grid != nil {
			profit += s.grid.profit[o.point]
		}
		if profit > most {
			best, most = int32(i), profit
		}
	}
	return best, most
}
