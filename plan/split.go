package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// split does a part of each resize, start or stop that cannot be done whole.
func (m *molder) split(how latitude) {
	// A worthwhile part is at least a quarter of what is left.
	enough := func(part, whole int64) bool { return part > 0 && (how > worthwhile || 4*part >= whole) }
	for _, j := range m.left {
		id := m.jobs[j].legs[0]
		l := m.legs[id]
		s := m.serviceOf[l.VM]
		if s == nil || m.done[j] || l.Action.Transfers() || m.reshaped[l.VM] >= mostReshapes || !m.mayStart(j) || !m.wanted(j) {
			continue
		}
		switch {
		case m.canRun(j):
			m.run(j)
		case l.Action == Start:
			m.startSmall(s, id, enough)
		case l.Action == Stop:
			m.shrinkPart(s, &l, smaller(l.size, s.Min), enough)
		case !m.growPart(s, &l, enough):
			m.shrinkPart(s, &l, smaller(l.was, l.size), enough)
		}
	}
}

// growPart grows a VM as far towards the size of its resize as the room allows, if that helps.
func (m *molder) growPart(s *service, l *leg, enough func(part, whole int64) bool) bool {
	size := m.reach(l.Host, l.was, l.size, pressing)
	if slices.Equal(size, l.was) || !m.contended(claim{ledger: s.ledger}) {
		return false
	}
	// Once all its growth is done, a resize that also shrinks gives up the least rate.
	if !problem.Fits(l.size, size) {
		share := s.Share(size)
		if !enough(share-s.Share(l.was), s.Share(l.size)-s.Share(l.was)) {
			return false
		}
		size = s.leastFor(share, l.was, size)
	}
	m.reshape(l.VM, size)
	return true
}

// shrinkPart shrinks a VM as far towards a floor as the rate allows, if that frees scarce room.
func (m *molder) shrinkPart(s *service, l *leg, floor []int64, enough func(part, whole int64) bool) {
	was := m.held(l.VM)
	size := s.leastFor(s.Share(was)-m.levels[s.ledger].free, floor, was)
	for r := range size {
		id := m.ofHost(m.at[l.VM], r)
		lack := m.pending[id].free - m.levels[id].free
		if m.contended(claim{ledger: id}) && enough(was[r]-size[r], min(lack, was[r]-floor[r])) {
			m.reshape(l.VM, size)
			return
		}
	}
}

// startSmall starts a VM at the size for which there is room, and leaves the rest to a resize.
func (m *molder) startSmall(s *service, id legID, enough func(part, whole int64) bool) {
	whole := m.legs[id]
	size := m.reach(whole.To, make([]int64, len(whole.size)), whole.size, pressing)
	share := s.Share(size)
	if !s.InRange(size) || slices.Equal(size, whole.size) || !enough(share, s.Share(whole.size)) {
		return
	}
	size = s.leastFor(share, s.Min, size)
	m.legs[id].size, m.legs[id].Size = size, size
	if m.rebook(whole.job); !m.canRun(whole.job) {
		m.legs[id] = whole
		m.rebook(whole.job)
		return
	}
	m.run(whole.job)
	m.precede(m.addResize(whole.VM, whole.To, size, whole.size, id))
}

// travelHeavy has VMs migrate first and shrink afterwards, where their service cannot yet spare the rate.
func (m *molder) travelHeavy(how latitude) {
	for _, j := range m.left {
		if m.done[j] {
			continue
		}
		first := m.jobs[j].legs[0]
		ahead := m.ahead(m.legs[first].VM)
		if len(ahead) < 2 || ahead[0] != first || m.legs[first].Action != Resize || m.legs[ahead[1]].Action != Migrate {
			continue
		}
		shrink, move := &m.legs[first], &m.legs[ahead[1]]
		// Short of pressing, the room for the lighter size is set aside already.
		booked := move.size
		if how == pressing {
			booked = make([]int64, len(booked))
		}
		if m.wanted(move.job) && problem.Fits(shrink.was, m.reach(move.To, booked, shrink.was, how)) {
			m.swap(ahead)
		}
	}
}

// swap puts the migration that is second among a VM's legs before the resize that is first. If a
// resize follows already, that does the work of both.
func (m *molder) swap(ahead []legID) {
	resize, move := &m.legs[ahead[0]], &m.legs[ahead[1]]
	move.Step, move.size = m.costs.step(Migrate, move.VM, move.From, move.To, resize.was), resize.was
	others := slices.DeleteFunc(m.jobs[move.job].after, func(id legID) bool { return id == ahead[0] })
	m.jobs[move.job].after = append(others, m.jobs[resize.job].after...)
	m.rebook(move.job)
	m.ready = append(m.ready, move.job)
	if len(ahead) == 2 {
		resize.Host, m.followers[ahead[0]] = move.To, nil
		m.follow(resize.job, ahead[1])
		m.rebook(resize.job)
		ahead[0], ahead[1] = ahead[1], ahead[0]
		return
	}
	last := &m.legs[ahead[2]]
	last.was = resize.was
	m.rebook(last.job)
	m.drop(resize.job)
	if slices.Equal(last.was, last.size) {
		m.drop(last.job)
	}
}

// drop takes out of the plan a job for which none waits.
func (m *molder) drop(j jobID) {
	m.dropped += len(m.jobs[j].legs)
	m.jobs[j].legs, m.jobs[j].after, m.done[j] = nil, nil, true
	m.rebook(j)
}
