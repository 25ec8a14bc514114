package problem

import (
	"math"
	"slices"
)

type trafficGoal struct{}

func (trafficGoal) Name() string { return "traffic" }

func (trafficGoal) Value(p *Problem, pl Placement) float64 {
	sum := 0.0
	for _, flow := range p.Traffic {
		if a, b := pl.Host[flow.A], pl.Host[flow.B]; a != NoHost && b != NoHost {
			sum += flow.Rate * float64(p.Distance(a, b))
		}
	}
	return sum
}

func (trafficGoal) Bind(p *Problem) GoalForm {
	if len(p.Traffic) == 0 {
		return GoalForm{Unit: 1}
	}
	total := 0.0
	for _, flow := range p.Traffic {
		total += flow.Rate * float64(len(p.Topology)+1)
	}
	form := GoalForm{Unit: unitFor(total)}
	net := &network{peers: make([][]peer, len(p.VMs))}
	for _, flow := range p.Traffic {
		if flow.A == flow.B {
			continue
		}
		rate := inUnits(flow.Rate, form.Unit)
		net.peers[flow.A] = append(net.peers[flow.A], peer{flow.B, rate})
		net.peers[flow.B] = append(net.peers[flow.B], peer{flow.A, rate})
		if p.VMs[flow.A].Pinned && p.VMs[flow.B].Pinned {
			form.Floor += rate * int64(p.Distance(p.Home(flow.A), p.Home(flow.B)))
		}
	}
	forms := &Forms{problem: p, domains: map[domainsKey]*Domains{}}
	for _, label := range p.Topology {
		net.levels = append(net.levels, forms.Domains(label, UnlabelledShare))
	}
	form.Track = func() Tracker {
		return &trafficTracker{network: net, host: slices.Repeat([]HostID{NoHost}, len(p.VMs))}
	}
	return form
}

type peer struct {
	vm   VMID
	rate int64
}

// network is the part of the traffic goal that all its trackers share.
type network struct {
	peers  [][]peer
	levels []*Domains
}

func (n *network) distance(a, b HostID) int64 {
	if a == b || a == NoHost || b == NoHost {
		return 0
	}
	for level := len(n.levels) - 1; level >= 0; level-- {
		if of := n.levels[level].of; of[a] != of[b] {
			return int64(level + 2)
		}
	}
	return 1
}

type trafficTracker struct {
	*network
	host []HostID
}

func (t *trafficTracker) Delta(vm VMID, from, to HostID) int64 {
	var delta int64
	for _, peer := range t.peers[vm] {
		there := t.host[peer.vm]
		delta += peer.rate * (t.distance(to, there) - t.distance(from, there))
	}
	return delta
}

func (t *trafficTracker) Apply(vm VMID, _, to HostID) { t.host[vm] = to }

func (t *trafficTracker) Suggest(vm VMID, random uint64) HostID {
	peers := t.peers[vm]
	if len(peers) == 0 {
		return NoHost
	}
	host := t.host[peers[uint16(random)%uint16(min(len(peers), math.MaxUint16))].vm]
	if host == NoHost || len(t.levels) == 0 || random>>16%4 > 0 {
		return host
	}
	neighbours := t.levels[0].hostsIn(t.levels[0].of[host])
	return neighbours[random>>18%uint64(len(neighbours))]
}
