package problem

import "math"

// SpareScore is the part of a goal that scores every host, on or off, by the room left on it and in
// its cells.
type SpareScore struct {
	// Of is given what the host has free of each resource, and what its cells have, by cell and then
	// resource. That is empty for an undivided host, and 0 for a resource that is not divided. Both
	// are negative where there is an overload. It must neither keep nor change them, and may be
	// called from several goroutines at once.
	Of func(h HostID, free, cells []int64) int64
	// Step is about how much the score falls when one host's room is put to better use. The search
	// sets its temperature by it.
	Step int64
	// Most is a sum over all hosts that is never exceeded.
	Most int64
	// Tradeoff, if set, works out how far moves can lower the sum. It may take some milliseconds, so
	// only bounds call it, and it should remember its result.
	Tradeoff func() Tradeoff
}

// Tradeoff says that no placement of all the VMs that makes no overload worse scores less than Score,
// less PerMove for each VM that moves. All such scores are Step apart, and one of them could be Origin.
// The zero value says nothing.
type Tradeoff struct {
	Score, PerMove float64
	Origin, Step   int64
}

// tradeoffMargin makes up for the rounding of floats, as a share of a step or a move.
const tradeoffMargin = 1e-4

// Floor returns a score that no placement with at most so many moves goes below.
func (t Tradeoff) Floor(moves int) int64 {
	if t.Step == 0 {
		return 0
	}
	steps := math.Ceil((t.Score-t.PerMove*float64(moves)-float64(t.Origin))/float64(t.Step) - tradeoffMargin)
	return int64(max(0, min(float64(t.Origin)+steps*float64(t.Step), MaxTotal)))
}

// Moves returns a number of moves that every placement with at most that score needs.
func (t Tradeoff) Moves(score int64) int {
	if t.PerMove <= 0 {
		return 0
	}
	gain := t.Score - float64(score) - tradeoffMargin*float64(t.Step)
	return int(max(0, min(math.Ceil(gain/t.PerMove), math.MaxInt32)))
}

// spareFactor makes a large factor whole, so that placements of equal value tie.
func spareFactor(factor float64) float64 {
	const fine = 1e7
	if factor > fine {
		return math.Ceil(factor)
	}
	return factor
}

// plus returns the sum of the part, which may be nil, and a multiple of another.
func (part *SpareScore) plus(other *SpareScore, factor float64) *SpareScore {
	factor = spareFactor(factor)
	scale := func(score int64) int64 { return int64(factor*float64(score) + 0.5) }
	sum := &SpareScore{Step: scale(other.Step), Most: scale(other.Most)}
	sum.Of = func(h HostID, free, cells []int64) int64 { return scale(other.Of(h, free, cells)) }
	if added := sum.Of; part != nil {
		sum.Of = func(h HostID, free, cells []int64) int64 { return part.Of(h, free, cells) + added(h, free, cells) }
		sum.Step, sum.Most = max(sum.Step, part.Step), sum.Most+part.Most
	}
	return sum
}

// Spare returns a host's score under a part of a goal.
func (s *State) Spare(part *SpareScore, h HostID) int64 {
	if !s.Divided() {
		return part.Of(h, s.Free(h), nil)
	}
	return part.Of(h, s.Free(h), s.freeCells(h))
}

// SpareAfter returns what Spare would if some units left the host and then another, unless it is
// NoUnit, arrived. A unit of one VM takes the given cells, unless there are none; otherwise it takes
// those that Move picks. It also reports whether nothing would then be overloaded.
func (s *State) SpareAfter(part *SpareScore, h HostID, leaving []Unit, arriving Unit, cells CellSet) (score int64, fits bool) {
	free, freeCells := s.scratch, []int64(nil)
	copy(free, s.Free(h))
	for _, u := range leaving {
		for r, quantity := range s.Demand(u) {
			free[r] += quantity
		}
	}
	if arriving != NoUnit {
		for r, quantity := range s.Demand(arriving) {
			free[r] -= quantity
		}
	}
	if s.CellCount(h) > 0 {
		freeCells = s.cellsAfter(h, leaving, arriving, cells)
	}
	var signs int64
	for _, left := range free {
		signs |= left
	}
	for _, left := range freeCells {
		signs |= left
	}
	return part.Of(h, free, freeCells), signs >= 0
}

func (s *State) cellsAfter(h HostID, leaving []Unit, arriving Unit, cells CellSet) []int64 {
	s.trialFree = append(s.trialFree[:0], s.freeCells(h)...)
	d, free := s.divisions[h], s.trialFree
	for _, u := range leaving {
		for _, vm := range s.Members(u) {
			d.add(free, s.needs[vm].share, s.cells[vm], -1)
		}
	}
	switch {
	case arriving == NoUnit:
	case cells != 0:
		d.add(free, s.needs[s.Members(arriving)[0]].share, cells, 1)
	default:
		s.choose(arriving, h, free)
		for _, vm := range s.Members(arriving) {
			d.add(free, s.needs[vm].share, s.chosen[vm], 1)
		}
	}
	return free
}

// spareDelta prices one host's loss of a unit and gain of another. Either may be NoUnit.
func (s *State) spareDelta(part *SpareScore, h HostID, gained, lost Unit) int64 {
	if h == NoHost {
		return 0
	}
	leaving := []Unit{lost}
	if lost == NoUnit {
		leaving = nil
	}
	after, _ := s.SpareAfter(part, h, leaving, gained, 0)
	return after - s.Spare(part, h)
}
