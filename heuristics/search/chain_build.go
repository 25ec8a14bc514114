package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

const (
	// A chain begins by sending a moved unit back, by sending it on, by lifting any unit, or else by clearing room.
	recallShare, shiftShare, kickShare = 0.15, 0.1, 0.02
	// With a unit go back these shares of those that left the same cells, and other cells of its host.
	// Then, with retryShare, room is cleared there in another way.
	sameCellShare, otherCellShare, retryShare = 0.9, 0.3, 0.3
	// So many units at most are lifted to clear room, and to make way for one that is set down.
	mostCleared, mostEjected = 6, 4
	// A chain makes way at most mostEjections times, each at the best of ejectionDraws places.
	// It looks for one at eagerShare of the times that it need not.
	mostEjections, ejectionDraws, eagerShare = 3, 8, 0.1
)

// chain is a series of moves under way. Units are lifted off their hosts, and each is then set down
// elsewhere, which may lift others.
type chain struct {
	lifted []link
	// links are the moves made so far, as the places that they left. linkCells has their VMs' cells.
	links     []link
	linkCells []problem.CellSet
	// cellsByVM passes cells to the state.
	cellsByVM            []problem.CellSet
	leaving, bestLeaving []problem.Unit
	candidates           []problem.Unit
}

// link is a unit with a place that it has left. The cells are those of its first VM.
type link struct {
	unit problem.Unit
	spot
	// The versions that the hosts left and entered had before.
	left, entered uint64
}

// spot is a place for a unit. With no cells, the state chooses them.
type spot struct {
	host  problem.HostID
	cells problem.CellSet
}

func newChain(m *problem.Model) chain {
	return chain{cellsByVM: make([]problem.CellSet, len(m.Problem.VMs))}
}

// tryChain draws a chain, and keeps it if it adds at most the allowance to the energy.
func (c *chainer) tryChain(allowance float64) bool {
	ceiling := c.energy() + allowance
	c.lifted, c.links, c.linkCells = c.lifted[:0], c.links[:0], c.linkCells[:0]
	if !c.begin(allowance) || !c.finish(ceiling) || c.energy() > ceiling || c.harms() || c.orderly && c.deadlocked() {
		c.undo()
		return false
	}
	for _, l := range c.links {
		c.listAway(l.unit)
	}
	return true
}

// begin lifts the first units of a chain.
func (c *chainer) begin(allowance float64) bool {
	switch draw := c.random.fraction(); {
	case draw < kickShare:
		return c.liftIfMovable(problem.Unit(c.random.below(c.s.Units())))
	case len(c.away) == 0 || draw >= kickShare+shiftShare+recallShare:
		return c.clearRoom(pick(&c.random, c.open.hosts), allowance)
	case draw < kickShare+shiftShare:
		return c.liftIfMovable(pick(&c.random, c.away))
	default:
		return c.giveUpRoom(pick(&c.random, c.away), allowance)
	}
}

// giveUpRoom sends back a unit and some that left its host, as one alone seldom saves what the room was worth.
func (c *chainer) giveUpRoom(u problem.Unit, allowance float64) bool {
	home, ceiling := c.s.Home(u), c.energy()+allowance
	if home == problem.NoHost {
		return c.liftIfMovable(u)
	}
	if !c.recall(u) {
		return false
	}
	for _, v := range c.natives[home] {
		share := otherCellShare
		if overlap(c.homeCells(u), c.homeCells(v)) {
			share = sameCellShare
		}
		if c.s.Host(v) != problem.NoHost && c.isAway(v) && c.random.fraction() < share && !c.recall(v) {
			return false
		}
	}
	if c.random.fraction() < retryShare {
		c.clearRoom(home, ceiling-c.energy()-c.hope())
	}
	return true
}

func (c *chainer) movable(u problem.Unit) bool {
	h := c.s.Host(u)
	return h != problem.NoHost && c.open.has(h) && !c.s.Pinned(u)
}

func (c *chainer) liftIfMovable(u problem.Unit) bool {
	movable := c.movable(u)
	if movable {
		c.lift(u)
	}
	return movable
}

// clearRoom lifts a few units off a host, if their leaving makes room of use and could be worth
// their moves.
func (c *chainer) clearRoom(h problem.HostID, allowance float64) bool {
	residents := c.s.Residents(h)
	if len(residents) == 0 {
		return false
	}
	c.gather(h, c.cellsOf(pick(&c.random, residents)))
	now, hope, moves := c.s.Spare(c.part, h), 0.0, 0.0
	for c.leaving = c.leaving[:0]; len(c.leaving) < mostCleared && len(c.candidates) > 0; {
		u := c.drawCandidate()
		c.leaving = append(c.leaving, u)
		hope, moves = hope+c.worthOf(u), moves+c.liftPrice(u)
		after, _ := c.spareAfter(h, c.leaving, problem.NoUnit, 0)
		if change := float64(after-now) + hope; change < 0 && change+moves <= allowance {
			for _, u := range c.leaving {
				c.lift(u)
			}
			return true
		}
	}
	return false
}

// recall sends a unit back to where it started, and lifts those that have taken its room.
func (c *chainer) recall(u problem.Unit) bool {
	s, home := c.s, c.s.Home(u)
	if !c.open.has(home) || !c.liftIfMovable(u) || !c.admits(u, home) {
		return false
	}
	c.lifted = c.lifted[:len(c.lifted)-1]
	c.note(u, home)
	s.MoveHome(u)
	if !c.overfull(home) {
		return true
	}
	for c.gather(home, c.homeCells(u)); len(c.candidates) > 0; {
		if v := c.drawCandidate(); c.liftPrice(v) == 0 && v != u {
			if c.lift(v); !c.overfull(home) {
				return true
			}
		}
	}
	return false
}

func (c *chainer) overfull(h problem.HostID) bool {
	return c.s.Overloaded(h) || !c.underCeiling(h, nil, problem.NoUnit)
}

// finish sets down the lifted units, largest first. It gives up once the energy cannot end below the ceiling.
func (c *chainer) finish(ceiling float64) bool {
	for ejections := mostEjections; len(c.lifted) > 0; {
		allowance := ceiling - c.energy() - c.hope()
		if allowance < 0 {
			return false
		}
		at := 0
		for i, l := range c.lifted {
			if c.size[l.unit] > c.size[c.lifted[at].unit] {
				at = i
			}
		}
		l := c.lifted[at]
		c.lifted = slices.Delete(c.lifted, at, at+1)
		to, cost := c.bestGap(l)
		worth := c.worthOf(l.unit)
		c.bestLeaving = c.bestLeaving[:0]
		if ejections > 0 && (cost > worth || c.random.fraction() < eagerShare) {
			to, cost = c.bestEjection(l, to, cost)
		}
		if math.IsInf(cost, 1) || cost-worth > allowance {
			return false
		}
		if len(c.bestLeaving) > 0 {
			ejections--
		}
		for _, v := range c.bestLeaving {
			c.lift(v)
		}
		if len(c.bestLeaving) > 0 && !c.s.Admits(l.unit, to.host) {
			return false
		}
		c.setDown(l.unit, to)
	}
	return true
}

// hope returns the least that setting down the lifted units is expected to add to the score.
func (c *chainer) hope() float64 {
	sum := 0.0
	for _, l := range c.lifted {
		sum += c.worthOf(l.unit)
	}
	return sum
}

// bestEjection draws places that a unit could take from others, and returns the one that promises
// to cost least, with those others in bestLeaving. If all cost more than the given place, it returns that.
func (c *chainer) bestEjection(l link, best spot, least float64) (spot, float64) {
	u, worth := l.unit, c.worthOf(l.unit)
	for range ejectionDraws {
		to := spot{host: pick(&c.random, c.open.hosts)}
		if len(c.away) > 0 && c.random.below(2) == 0 {
			v := pick(&c.random, c.away)
			to = spot{c.s.Host(v), c.cellsOf(v)}
		}
		c.spent += 20
		if to.host == problem.NoHost || !c.open.has(to.host) || !c.couldHold(to.host, u) || !c.admits(u, to.host) {
			continue
		}
		if !c.takesOneCell(u, to.host) {
			to.cells = 0
		} else if to.cells.Len() != 1 {
			to.cells = 1 << c.random.below(c.s.CellCount(to.host))
		}
		if to == l.spot {
			continue
		}
		c.gather(to.host, to.cells)
		now, extra := c.s.Spare(c.part, to.host), 0.0
		for c.leaving = c.leaving[:0]; len(c.leaving) < mostEjected && len(c.candidates) > 0; {
			v := c.drawCandidate()
			if c.kind[v] == c.kind[u] || worth+extra+c.liftPrice(v) > least {
				continue
			}
			c.leaving, extra = append(c.leaving, v), extra+c.liftPrice(v)
			after, fits := c.spareAfter(to.host, c.leaving, u, to.cells)
			if !fits {
				continue
			}
			cost := float64(after-now) + extra
			for _, v := range c.leaving {
				cost += c.worthOf(v)
			}
			if cost <= least {
				best, least, c.bestLeaving = to, cost, append(c.bestLeaving[:0], c.leaving...)
			}
			break
		}
		if least <= worth && len(c.bestLeaving) > 0 {
			break
		}
	}
	return best, least
}

// gather lists as candidates the units of a host that may be lifted and have a part in some cells.
func (c *chainer) gather(h problem.HostID, cells problem.CellSet) {
	c.candidates = c.candidates[:0]
	for _, u := range c.s.Residents(h) {
		if !c.s.Pinned(u) && overlap(cells, c.cellsOf(u)) {
			c.candidates = append(c.candidates, u)
		}
	}
	c.spent += int64(30 + 6*len(c.s.Residents(h)))
}

func (c *chainer) drawCandidate() problem.Unit {
	at, last := c.random.below(len(c.candidates)), len(c.candidates)-1
	u := c.candidates[at]
	c.candidates[at], c.candidates = c.candidates[last], c.candidates[:last]
	return u
}

// overlap reports whether two sets share a cell. An empty set stands for the whole host.
func overlap(a, b problem.CellSet) bool { return a == 0 || b == 0 || a&b != 0 }

func (c *chainer) cellsOf(u problem.Unit) problem.CellSet { return c.s.Cells(c.s.Members(u)[0]) }

func (c *chainer) homeCells(u problem.Unit) problem.CellSet {
	return c.s.Problem.HomeCells(c.s.Members(u)[0])
}

// liftPrice returns the price of the moves that lifting a placed unit adds.
func (c *chainer) liftPrice(u problem.Unit) float64 {
	return c.price * float64(c.extraMoves(u, problem.NoHost))
}

func (c *chainer) lift(u problem.Unit) {
	c.note(u, problem.NoHost)
	c.lifted = append(c.lifted, c.links[len(c.links)-1])
	c.s.Move(u, problem.NoHost)
}

func (c *chainer) setDown(u problem.Unit, to spot) {
	if c.note(u, to.host); to.cells == 0 {
		c.s.Move(u, to.host)
	} else {
		c.s.MoveIn(u, to.host, to.cells)
	}
}

// note records where a unit is, before it moves to a host.
func (c *chainer) note(u problem.Unit, to problem.HostID) {
	c.touch(u)
	from := c.s.Host(u)
	c.links = append(c.links, link{unit: u, spot: spot{from, c.cellsOf(u)}, left: c.renew(from), entered: c.renew(to)})
	for _, vm := range c.s.Members(u) {
		c.linkCells = append(c.linkCells, c.s.Cells(vm))
	}
	c.spent += 200
}

func (c *chainer) undo() {
	for _, l := range slices.Backward(c.links) {
		members := c.s.Members(l.unit)
		first := len(c.linkCells) - len(members)
		for i, vm := range members {
			c.cellsByVM[vm] = c.linkCells[first+i]
		}
		c.linkCells = c.linkCells[:first]
		c.revert(c.s.Host(l.unit), l.entered)
		c.revert(l.host, l.left)
		c.s.MoveWith(l.unit, l.host, c.cellsByVM)
	}
}
