package plan

import (
	"github.com/stowage-solver/stowage/problem"
)

// lend calls on a source of rate for each service that cannot spare what its wanted jobs take.
// What the source adds is taken back by jobs that nothing waits for, and so come last.
func (m *molder) lend(how latitude, source func(s *service, lack int64, how latitude)) {
	var services []*service
	needs := map[*service]int64{}
	for _, j := range m.left {
		if !m.spendsRate(j) || !m.mayStart(j) || !m.wanted(j) {
			continue
		}
		for _, c := range m.jobs[j].takes {
			if s := m.ledgers[c.ledger].service; s != nil && c.free > m.levels[c.ledger].free {
				if needs[s] == 0 {
					services = append(services, s)
				}
				needs[s] += c.free
			}
		}
	}
	for _, s := range services {
		if m.effort -= len(s.VMs); m.effort > 0 {
			source(s, needs[s]-m.levels[s.ledger].free, how)
		}
	}
}

// growOthers grows the service's running VMs into the room on their hosts.
func (m *molder) growOthers(s *service, lack int64, how latitude) {
	// Such room is soon wanted back, so that to lend it without end would go round in circles.
	const mostPressed = 3
	for _, vm := range s.VMs {
		if lack <= 0 {
			return
		}
		if m.at[vm] == problem.NoHost || m.reshaped[vm] >= mostReshapes || how == pressing && m.pressed[vm] >= mostPressed {
			continue
		}
		ahead := m.ahead(vm)
		awaited := len(ahead) > 0 && m.wanted(m.legs[ahead[0]].job)
		// A VM that is in the way can only lend rate to the others while it is blocked itself.
		if awaited && (how < pressing || m.spendsRate(m.legs[ahead[0]].job)) {
			continue
		}
		was := m.held(vm)
		reach, share := m.reach(m.at[vm], was, s.Max, how), s.Share(was)
		gain := min(lack, s.Share(reach)-share)
		if gain <= 0 || how == worthwhile && gain < min(lack, share/8) {
			continue
		}
		if how == pressing {
			m.pressed[vm]++
		}
		m.reshape(vm, s.leastFor(share+gain, was, reach))
		lack -= gain
	}
}

// startSpares starts VMs of the service that run neither at the start nor at the end, on hosts that
// none of its VMs ever visits. It prefers hosts that are on.
func (m *molder) startSpares(s *service, lack int64, how latitude) {
	var spares []problem.VMID
	visited := map[problem.HostID]bool{}
	for _, vm := range s.VMs {
		visited[m.from.Host[vm]], visited[m.to.Host[vm]] = true, true
		if spot, parked := m.parkedOn[vm]; parked {
			visited[spot] = true
		} else if m.from.Host[vm] == problem.NoHost && m.to.Stopped[vm] && !m.isEntangled(vm) {
			spares = append(spares, vm)
		}
	}
	hosts, first := m.model.Hosts(), m.nextSpot
	for i := 0; i < 2*hosts && lack > 0 && len(spares) > 0; i++ {
		h := problem.HostID((first + i) % hosts)
		m.effort--
		if on := m.from.On[h] || m.to.On[h]; on != (i < hosts) || !m.hasRoom(h, s.Min) || visited[h] {
			continue
		}
		reach := m.reach(h, make([]int64, len(s.Max)), s.Max, how)
		gain := min(lack, s.Share(reach))
		if gain == 0 || !s.InRange(reach) || !m.model.Allowed(m.model.UnitOf(spares[0]), h) {
			continue
		}
		size := s.leastFor(gain, s.Min, reach)
		m.startSpare(spares[0], h, size)
		spares, lack, m.nextSpot = spares[1:], lack-s.Share(size), int(h)+1
	}
}

func (m *molder) startSpare(vm problem.VMID, h problem.HostID, size []int64) {
	m.precede(m.addLeg(m.newJob(), Stop, vm, h, problem.NoHost, size))
	start := m.addLeg(m.newJob(), Start, vm, problem.NoHost, h, size)
	m.legs[start].Size, m.parkedOn[vm] = size, h
	m.precede(start)
	m.run(m.legs[start].job)
}

// isEntangled reports whether a rule other than its service minds what company a VM has.
func (m *molder) isEntangled(vm problem.VMID) bool {
	if m.entangled == nil {
		m.entangled = make([]bool, len(m.at))
		mark := func(vms []problem.VMID) {
			for _, vm := range vms {
				m.entangled[vm] = true
			}
		}
		for rule, limit := range m.model.Limits {
			if _, isService := m.model.Problem.Rules[rule].(problem.Service); !isService {
				mark(limit.If)
				mark(limit.Of)
			}
		}
		for vms := range m.model.Gatherings {
			mark(vms)
		}
		for gate := range m.model.Gates {
			mark(gate.VMs)
		}
	}
	return m.entangled[vm] || m.model.Followed(m.model.UnitOf(vm))
}
