package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// molder orders jobs among which services trade rate for room. Where none can run, it gives their
// VMs sizes, and starts VMs, that the target does not ask for.
type molder struct {
	*sequencer
	// left has the jobs that had not run at the last look, of those below known.
	left  []jobID
	known jobID
	// route lists the legs of each service's VM in order. Those that have run may be missing.
	route map[problem.VMID][]legID
	// reshaped counts the resizes added for each VM, and pressed those that took room that was needed.
	reshaped, pressed map[problem.VMID]int
	// entangled marks the VMs that some rule besides their service counts. It is filled when needed.
	entangled []bool
	// effort is how many more jobs, VMs and hosts may be looked at.
	effort int
}

// latitude is how far a remedy may go.
type latitude int

const (
	// worthwhile allows only large steps. Room that some job needs is not lent.
	worthwhile latitude = iota
	// slight allows steps of any size.
	slight
	// pressing also lends room that some job needs later.
	pressing
)

// mold runs all the jobs that are left, and reports whether it could.
func (q *sequencer) mold() bool {
	m := &molder{
		sequencer: q, route: map[problem.VMID][]legID{}, reshaped: map[problem.VMID]int{}, pressed: map[problem.VMID]int{},
		effort: 10_000_000 + 1000*len(q.jobs),
	}
	for id, l := range q.legs {
		if !q.done[l.job] && q.serviceOf[l.VM] != nil {
			m.route[l.VM] = append(m.route[l.VM], legID(id))
		}
	}
	// Each is tried only if those before it change nothing.
	remedies := []func(){
		func() { q.ready = append(q.ready, m.left...) },
		func() { m.split(worthwhile) },
		func() { m.travelHeavy(worthwhile) },
		func() { m.lend(worthwhile, m.growOthers) },
		func() { m.lend(worthwhile, m.startSpares) },
		func() { m.split(slight) },
		func() { m.lend(slight, m.growOthers) },
		m.parkSome,
		func() { m.travelHeavy(pressing) },
		func() { m.lend(pressing, m.growOthers) },
		func() { m.lend(pressing, m.startSpares) },
		m.runPremature,
	}
	for next := 0; m.refresh() > 0; next++ {
		if next == len(remedies) || m.effort < 0 {
			return false
		}
		ran := len(q.order)
		q.chose = q.chose || next > 0
		remedies[next]()
		if q.runReady(); len(q.order) > ran {
			next = -1
		}
	}
	return true
}

// refresh brings left up to date, and returns its length.
func (m *molder) refresh() int {
	for ; int(m.known) < len(m.jobs); m.known++ {
		m.left, m.inKnot[m.known] = append(m.left, m.known), true
	}
	m.left = m.unfinished(m.left)
	m.effort -= len(m.left)
	return len(m.left)
}

func (m *molder) parkSome() {
	// A look at all the jobs follows, so a large deadlock gets several parkings at a time.
	for parkings := 1 + len(m.left)/256; parkings > 0 && m.parkOne(m.left); parkings-- {
		m.runReady()
		m.left = m.unfinished(m.left)
	}
}

// runPremature spends rate for nothing that a ledger shows. It may make room in which to park or
// grow, or be what a tracked rule waits for.
func (m *molder) runPremature() {
	for _, j := range m.left {
		if m.canRun(j) {
			m.run(j)
		}
	}
}

func (q *sequencer) isRate(c claim) bool { return q.ledgers[c.ledger].service != nil }

func (q *sequencer) spendsRate(j jobID) bool { return slices.ContainsFunc(q.jobs[j].takes, q.isRate) }

// premature reports whether a job would spend scarce rate, though no other job needs it done.
func (q *sequencer) premature(j jobID) bool {
	return slices.ContainsFunc(q.jobs[j].takes, func(c claim) bool { return q.isRate(c) && q.contended(c) }) && !q.wanted(j)
}

// wanted reports whether a job, or one that must follow it, gives something that is scarce.
func (q *sequencer) wanted(j jobID) bool {
	return slices.ContainsFunc(q.jobs[j].legs, func(id legID) bool {
		return slices.ContainsFunc(q.legs[id].gives, q.contended) || slices.ContainsFunc(q.followers[id], q.wanted)
	})
}

// ahead returns the legs of a service's VM that have not run.
func (m *molder) ahead(vm problem.VMID) []legID {
	route := m.route[vm]
	for len(route) > 0 && m.done[m.legs[route[0]].job] {
		route = route[1:]
	}
	return route
}

// held returns the size that a running VM has now.
func (m *molder) held(vm problem.VMID) []int64 {
	if last, stepped := m.lastLeg[vm]; stepped {
		return m.legs[last].size
	}
	return m.model.Problem.VMs[vm].Demand
}

// room returns what a host has free. Short of pressing, that is without what jobs have yet to take.
func (m *molder) room(h problem.HostID, r int, how latitude) int64 {
	id := m.ofHost(h, r)
	if how == pressing {
		return max(0, m.levels[id].free)
	}
	return max(0, m.levels[id].free-m.pending[id].free)
}

// reach returns the size to which a VM on a host can grow, up to a limit.
func (m *molder) reach(h problem.HostID, size, limit []int64, how latitude) []int64 {
	reach := make([]int64, len(size))
	for r, quantity := range size {
		reach[r] = max(quantity, min(limit[r], quantity+m.room(h, r, how)))
	}
	return reach
}

// leastFor returns a small size between two others that serves a share, or else the larger of them.
func (s *service) leastFor(share int64, floor, ceiling []int64) []int64 {
	if s.Share(floor) >= share {
		return floor
	}
	size := make([]int64, len(floor))
	s.SizeFor(size, share)
	for r := range size {
		size[r] = min(max(size[r], floor[r]), ceiling[r])
	}
	if s.Share(size) < share {
		return ceiling
	}
	return size
}

// follow makes a job wait for a leg.
func (m *molder) follow(j jobID, earlier legID) {
	m.jobs[j].after, m.followers[earlier] = append(m.jobs[j].after, earlier), append(m.followers[earlier], j)
}

// precede puts a new leg, of a job of its own, before all that its VM has ahead.
func (m *molder) precede(id legID) {
	vm := m.legs[id].VM
	m.enlist(m.legs[id].job)
	ahead := m.ahead(vm)
	if len(ahead) > 0 {
		m.follow(m.legs[ahead[0]].job, id)
	}
	m.route[vm] = append([]legID{id}, ahead...)
}

// mostReshapes ends steps that get ever smaller.
const mostReshapes = 64

// reshape resizes a running VM now, and has its other legs go on from there. The room and the rate
// for it must be at hand.
func (m *molder) reshape(vm problem.VMID, size []int64) {
	was, h, ahead := m.held(vm), m.at[vm], m.ahead(vm)
	if len(ahead) == 0 || m.legs[ahead[0]].Action.Transfers() {
		m.precede(m.addResize(vm, h, size, was))
	} else {
		next := &m.legs[ahead[0]]
		switch {
		case next.Action == Stop:
			next.size = size
		case slices.Equal(next.size, size):
			m.run(next.job)
			return
		default:
			next.was = size
		}
		m.rebook(next.job)
	}
	var after []legID
	if last, stepped := m.lastLeg[vm]; stepped {
		after = append(after, last)
	}
	id := m.addResize(vm, h, was, size, after...)
	m.precede(id)
	m.reshaped[vm]++
	m.run(m.legs[id].job)
}
