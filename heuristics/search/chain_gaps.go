package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

const (
	// worthDraws is the number of hosts from which a kind's worth is first guessed.
	worthDraws = 32
	// gapWork limits one search for a free place.
	gapWork = 4000
	// Of up to so many places that cost least the tightest is taken, which keeps large gaps whole.
	choosiness = 16
)

// gaps remembers what setting a unit down on a host does to the score. Units of one kind, which ask
// for the same, share that knowledge.
type gaps struct {
	kind []int32
	// worth is, by kind, the least that setting such a unit down has ever added to the score.
	worth []float64
	// version changes with what a host holds, and changes back when that is undone.
	version     []uint64
	lastVersion uint64
	// known is by row and then host. Kinds share rows if there are many.
	known []gap
	rows  int32
}

// gap is the best place for a kind of unit on one version of a host.
type gap struct {
	version uint64
	cells   problem.CellSet
	// cost is infinite if there is no room.
	cost float64
	// left is the size of what the cell, or else the host, has free before.
	left float32
	kind int32
}

func newGaps(m *problem.Model) gaps {
	g := gaps{kind: make([]int32, m.Units()), version: make([]uint64, m.Hosts())}
	var kinds intern.Table
	var key []byte
	for u := range problem.Unit(m.Units()) {
		key = key[:0]
		for _, vm := range m.Members(u) {
			key = intern.Append(intern.Append(key, m.Problem.VMs[vm].Demand...), m.Problem.VMs[vm].Cells)
		}
		g.kind[u], _ = kinds.ID(key)
	}
	const mostKnown = 1 << 18
	g.worth = slices.Repeat([]float64{math.Inf(1)}, kinds.Len())
	g.rows = int32(max(1, min(kinds.Len(), mostKnown/max(1, m.Hosts()))))
	g.known = make([]gap, int(g.rows)*m.Hosts())
	return g
}

// renew gives a host a new version, and returns the old.
func (g *gaps) renew(h problem.HostID) (old uint64) {
	if h == problem.NoHost {
		return 0
	}
	g.lastVersion++
	old, g.version[h] = g.version[h], g.lastVersion
	return old
}

func (g *gaps) revert(h problem.HostID, version uint64) {
	if h != problem.NoHost {
		g.version[h] = version
	}
}

// worthOf returns the least that setting the unit down is expected to add to the score. The first guess comes
// from a few hosts and its own, and is never above 0.
func (c *chainer) worthOf(u problem.Unit) float64 {
	worth := &c.worth[c.kind[u]]
	if math.IsInf(*worth, 1) {
		for range worthDraws {
			h := pick(&c.random, c.open.hosts)
			*worth = min(*worth, c.findGap(u, h).cost)
		}
		if h := c.s.Host(u); h != problem.NoHost {
			after, _ := c.spareAfter(h, []problem.Unit{u}, problem.NoUnit, 0)
			*worth = min(*worth, float64(c.s.Spare(c.part, h)-after))
		}
		*worth = min(*worth, 0)
	}
	return *worth
}

// bestGap returns the free place that costs least for a lifted unit, other than the one that it left.
// The cost is infinite if it finds none. It starts at a random host and stops after some places that are as
// good as any has been, or after an amount of work.
func (c *chainer) bestGap(l link) (best spot, least float64) {
	u, hosts := l.unit, c.open.hosts
	kind, worth := c.kind[u], c.worthOf(u)
	row := c.known[int(kind%c.rows)*c.s.Hosts():]
	least = math.Inf(1)
	tightest, wanted := float32(0), 1+c.random.below(choosiness)
	at, until := c.random.below(len(hosts)), c.spent+gapWork
	for left := len(hosts); left > 0 && c.spent < until; left-- {
		if at++; at == len(hosts) {
			at = 0
		}
		h := hosts[at]
		known := &row[h]
		if c.spent += 2; known.version != c.version[h] || known.kind != kind {
			*known = c.findGap(u, h)
		}
		if known.cost <= worth {
			wanted--
		}
		better := known.cost < least || known.cost == least && known.left < tightest
		if better && (h != l.host || known.cells != l.cells && known.cells != 0) && c.admits(u, h) {
			best, least, tightest = spot{h, known.cells}, known.cost, known.left
		}
		if least <= worth && wanted <= 0 {
			break
		}
	}
	c.worth[kind] = min(worth, least)
	return best, least
}

func (c *chainer) findGap(u problem.Unit, h problem.HostID) gap {
	s := c.s
	found := gap{version: c.version[h], kind: c.kind[u], cost: math.Inf(1)}
	if c.spent += 12; !s.Fits(u, h) {
		return found
	}
	now := s.Spare(c.part, h)
	try := func(cells problem.CellSet, free []int64) {
		if after, fits := c.spareAfter(h, nil, u, cells); fits && float64(after-now) < found.cost {
			found.cells, found.cost, found.left = cells, float64(after-now), float32(heuristics.Size(free, c.scarcity))
		}
	}
	if !c.takesOneCell(u, h) {
		try(0, s.Free(h))
		return found
	}
	share, _ := s.CellNeed(s.Members(u)[0])
	for i, first := 0, c.random.below(s.CellCount(h)); i < s.CellCount(h); i++ {
		cell := (first + i) % s.CellCount(h)
		if free := s.CellFree(h, cell); !slices.ContainsFunc(s.DividedResources(h), func(r int) bool { return share[r] > free[r] }) {
			try(1<<cell, free)
		}
	}
	return found
}

// takesOneCell reports whether the unit is one VM that takes one of the host's cells. Only for those
// do chains choose the cell.
func (c *chainer) takesOneCell(u problem.Unit, h problem.HostID) bool {
	members := c.s.Members(u)
	if c.s.CellCount(h) == 0 || len(members) > 1 {
		return false
	}
	share, cells := c.s.CellNeed(members[0])
	return cells == 1 && slices.ContainsFunc(c.s.DividedResources(h), func(r int) bool { return share[r] > 0 })
}

// spareAfter is [problem.State.SpareAfter] under the ceiling on use.
func (c *chainer) spareAfter(h problem.HostID, leaving []problem.Unit, arriving problem.Unit, cells problem.CellSet) (int64, bool) {
	if c.spent += 15; arriving != problem.NoUnit && !c.underCeiling(h, leaving, arriving) {
		return 0, false
	}
	c.spent += int64(40 + 10*len(leaving) + 8*c.s.CellCount(h))
	return c.s.SpareAfter(c.part, h, leaving, arriving, cells)
}

func (c *chainer) underCeiling(h problem.HostID, leaving []problem.Unit, arriving problem.Unit) bool {
	withheld, demand := c.withheld[int(h)*c.s.Width():], c.demandOf(arriving)
	for r, free := range c.s.Free(h) {
		for _, u := range leaving {
			free += c.s.Demand(u)[r]
		}
		if free-demand[r] < withheld[r] {
			return false
		}
	}
	return true
}

// admits reports whether a lifted unit may go to a host. In a large problem it must not have to wait
// for a rival to leave, as only waits for room are followed.
func (c *chainer) admits(u problem.Unit, h problem.HostID) bool {
	s, guard := c.s, c.team.guard
	if h == s.Home(u) {
		return s.Admits(u, h)
	}
	c.spent += 20
	return c.permits(u, h) && s.Admits(u, h) && (guard == nil || s.Home(u) == problem.NoHost || !guard.start.Crowded(u, h, true))
}
