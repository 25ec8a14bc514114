package problem

import (
	"math"
	"slices"
	"sync"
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
	form.reach = total / form.Unit
	net := &network{peers: make([][]peer, len(p.VMs))}
	for _, flow := range p.Traffic {
		if flow.A == flow.B {
			continue
		}
		rate := form.points(flow.Rate, len(p.Topology)+1)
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
	form.Linear = net.linear(p)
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

// linear charges a flow once for each tier at which its ends are in different branches, which sums to their distance.
func (n *network) linear(p *Problem) *LinearGoal {
	tiers := sync.OnceValue(func() []*Domains { return n.tiers(len(p.Hosts)) })
	write := func(program Program) (score Sum) {
		for a, peers := range n.peers {
			for _, peer := range peers {
				if VMID(a) > peer.vm || peer.rate == 0 || program.Abandoned() {
					continue
				}
				for _, tier := range tiers() {
					score.Add(float64(peer.rate), parted(program, VMID(a), peer.vm, tier))
				}
			}
		}
		return score
	}
	return &LinearGoal{Write: write, Kind: func(h HostID) int {
		if len(n.levels) == 0 {
			return 0
		}
		return tiers()[len(n.levels)-1].Of(h)
	}}
}

// tiers divides the hosts into the branches of the topology, from the top down to single hosts.
func (n *network) tiers(hosts int) (tiers []*Domains) {
	above := make([]int32, hosts)
	for level := len(n.levels) - 1; level >= -1; level-- {
		tier, ids := &Domains{of: make([]int32, hosts)}, map[[2]int32]int32{}
		for h := range above {
			key := [2]int32{above[h], int32(h)}
			if level >= 0 {
				key[1] = n.levels[level].of[h]
			}
			if _, known := ids[key]; !known {
				ids[key] = int32(len(ids))
			}
			tier.of[h] = ids[key]
		}
		tier.count, above = len(ids), tier.of
		tier.listHosts()
		tiers = append(tiers, tier)
	}
	return tiers
}

// parted is 1 if two VMs are placed in different domains.
func parted(program Program, a, b VMID, per *Domains) Sum {
	gaps := make([]Sum, per.Len())
	for d := range gaps {
		gaps[d] = Count(program, []VMID{a}, per.Members(d)...)
		gaps[d].Add(-1, Count(program, []VMID{b}, per.Members(d)...))
		gaps[d].Add(-1, program.Unplaced(b))
	}
	return program.Max(gaps...)
}
