package plan

import (
	"cmp"
	"container/heap"
	"slices"
)

// clock is the state of one run.
type clock struct {
	*scheduler
	timing
	now     float64
	running endings
	levels  []level
	// left is the work that each host has not yet started, and busy its migrations under way.
	left []float64
	busy []int
	// expected and leaving count the favoured legs that have yet to start, by target and by source.
	expected, leaving []int
	// unmet counts the legs that each job still waits for.
	unmet    []int
	admitted []bool
	begun    []bool
	// candidates are the legs that may have become able to start.
	candidates []candidate
	listed     []bool
}

type candidate struct {
	leg      legID
	priority float64
}

// run returns nil if the jobs deadlock.
func (s *scheduler) run() *timing {
	c := &clock{
		scheduler: s, levels: s.startLevels(), left: slices.Clone(s.work), busy: make([]int, len(s.work)),
		unmet: make([]int, len(s.jobs)), admitted: make([]bool, len(s.jobs)), begun: make([]bool, len(s.legs)), listed: make([]bool, len(s.legs)),
	}
	c.timing = timing{
		start: make([]float64, len(s.legs)), started: make([]legID, 0, len(s.legs)), events: make([]event, 0, len(s.legs)+len(s.jobs)),
	}
	c.expected, c.leaving = make([]int, len(s.work)), make([]int, len(s.work))
	for id := range s.legs {
		c.expect(legID(id), 1)
	}
	for j := range s.jobs {
		c.unmet[j] = len(s.waits[j])
		c.consider(s.jobs[j].legs)
	}
	for c.startCandidates(); len(c.running) > 0; c.startCandidates() {
		c.now = c.running[0].at
		var ended []legID
		for len(c.running) > 0 && c.running[0].at == c.now {
			ended = append(ended, heap.Pop(&c.running).(ending).leg)
			c.finish(ended[len(ended)-1])
		}
		for _, id := range ended {
			c.wake(id)
		}
	}
	if len(c.started) < len(s.legs)-s.dropped {
		return nil
	}
	c.seconds = c.now
	return &c.timing
}

func (c *clock) expect(id legID, count int) {
	if c.favoured[id] {
		c.expected[c.legs[id].To] += count
		c.leaving[c.legs[id].From] += count
	}
}

func (c *clock) canStart(id legID) bool {
	l := &c.legs[id]
	if c.begun[id] || c.unmet[l.job] > 0 || l.Action.Transfers() && max(c.busy[l.From], c.busy[l.To]) >= c.costs.PerHost {
		return false
	}
	if l.Action.Transfers() && !c.favoured[id] && !c.admitted[l.job] &&
		(c.expected[l.To] > 0 || c.leaving[l.From] > 0 && c.busy[l.From] >= max(1, c.costs.PerHost-1)) {
		return false
	}
	return c.admitted[l.job] || c.affords(c.levels, c.jobs[l.job].takes)
}

func (c *clock) consider(legs []legID) {
	for _, id := range legs {
		if c.listed[id] || !c.canStart(id) {
			continue
		}
		l, priority := &c.legs[id], c.urgency[id]
		if l.Action.Transfers() {
			// The busiest hosts set the plan's length, and long migrations fit worst at its end.
			priority += max(c.left[l.From], c.left[l.To]) + min(c.left[l.From], c.left[l.To])/4 + l.End
		}
		if c.admitted[l.job] {
			// Its group is split until it has moved.
			priority += c.floor
		}
		c.listed[id], c.candidates = true, append(c.candidates, candidate{id, priority})
	}
}

func (c *clock) startCandidates() {
	slices.SortFunc(c.candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.leg, b.leg))
	})
	for _, next := range c.candidates {
		c.listed[next.leg] = false
		if !c.canStart(next.leg) {
			continue
		}
		j := c.legs[next.leg].job
		if !c.admitted[j] {
			c.admitted[j], c.events = true, append(c.events, event{job: j})
			for _, taken := range c.jobs[j].takes {
				c.levels[taken.ledger] = c.levels[taken.ledger].take(taken.level)
			}
		}
		c.begin(next.leg)
		for _, id := range c.jobs[j].legs {
			if c.canStart(id) {
				c.begin(id)
			}
		}
	}
	c.candidates = c.candidates[:0]
}

func (c *clock) begin(id legID) {
	l := &c.legs[id]
	c.begun[id], c.start[id], c.started = true, c.now, append(c.started, id)
	c.expect(id, -1)
	heap.Push(&c.running, ending{c.now + l.End, id})
	if l.Action.Transfers() {
		for h := range l.turns {
			c.busy[h]++
			c.left[h] -= l.End / float64(c.costs.PerHost)
		}
	}
}

func (c *clock) finish(id legID) {
	l := &c.legs[id]
	c.events = append(c.events, event{job: noJob, leg: id})
	for _, given := range l.gives {
		c.levels[given.ledger] = c.levels[given.ledger].give(given.level)
	}
	for _, j := range c.followers[id] {
		c.unmet[j]--
	}
	if l.Action.Transfers() {
		for h := range l.turns {
			c.busy[h]--
		}
	}
}

// wake considers the legs that the end of another may have freed.
func (c *clock) wake(id legID) {
	l := &c.legs[id]
	for _, j := range c.followers[id] {
		if c.unmet[j] == 0 {
			c.consider(c.jobs[j].legs)
		}
	}
	for _, given := range l.gives {
		if c.tight(given) && !c.queued(given.ledger) {
			for _, j := range c.ledgers[given.ledger].takers {
				c.consider(c.jobs[j].legs)
			}
		}
	}
	if l.Action.Transfers() {
		c.consider(c.onHost[l.From])
		c.consider(c.onHost[l.To])
	}
}

type ending struct {
	at  float64
	leg legID
}

// endings is a heap of the legs under way, the first to end on top.
type endings []ending

func (e endings) Len() int      { return len(e) }
func (e endings) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *endings) Push(x any)   { *e = append(*e, x.(ending)) }

func (e endings) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].leg < e[j].leg
}

func (e *endings) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
