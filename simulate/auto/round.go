package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// round is what a decision is made from. The next decision uses its memory again.
type round struct {
	*simulate.Cluster
	dispatcher *simulate.Dispatcher
	// packed and relieved are the headrooms for this fleet, and largest is the most CPU that a host has.
	packed, relieved, largest float64
	// byEfficiency lists the hosts, those that give most CPU for a watt first.
	byEfficiency []hostID

	// vms has every VM, but is up to date only for the present ones.
	vms       []outlook
	hosts     []host
	newcomers newcomers
	present   int
	// budget is the moves that closing hosts may take. With none, hosts are only relieved.
	budget float64
}

type host struct {
	capacity  float64
	residents []vmID
	load      spread
	// ceiling is the most that its VMs are expected ever to ask for.
	ceiling float64
	// measured says that one of its VMs has a sample.
	measured, atRisk bool
}

func newRound(f *simulate.Fleet, lean bool) *round {
	r := &round{dispatcher: simulate.NewDispatcher(f), vms: make([]outlook, len(f.Problem.VMs)), hosts: make([]host, len(f.Problem.Hosts))}
	r.newcomers = firstGuess
	delay, efficiency := 0.0, make([]float64, len(r.hosts))
	for h := range hostID(len(r.hosts)) {
		r.hosts[h].capacity, efficiency[h] = f.Capacity(h), f.Capacity(h)/max(watts(f, h), 1e-9)
		r.largest, r.byEfficiency = max(r.largest, f.Capacity(h)), append(r.byEfficiency, h)
		delay += min(1, f.Machines[h].StartSeconds/f.Step) / float64(len(r.hosts))
	}
	slices.SortStableFunc(r.byEfficiency, func(a, b hostID) int { return cmp.Compare(efficiency[b], efficiency[a]) })
	r.packed, r.relieved = packed+packedIfSlow*delay, relieved+relievedIfSlow*delay
	if lean {
		r.packed, r.relieved = packedIfLean, relievedIfLean
	}
	return r
}

// watts is what a host draws when it is well used.
func watts(f *simulate.Fleet, h hostID) float64 { return f.Machines[h].Draw(0.8) }

// survey forecasts each VM and host.
func (r *round) survey(c *simulate.Cluster) {
	running := c.Running()
	r.Cluster, r.present, r.budget = c, len(running)+len(c.Waiting), 0
	r.dispatcher.Observe(c)
	for i := range r.hosts {
		h := &r.hosts[i]
		*h = host{capacity: h.capacity, residents: h.residents[:0]}
	}
	for _, vm := range running {
		outlook, h := &r.vms[vm], &r.hosts[c.Host[vm]]
		outlook.catchUp(c.History[vm], c.Size(vm), &r.newcomers)
		h.load.add(outlook.spread)
		h.measured = h.measured || outlook.seen > 0
		h.residents, h.ceiling = append(h.residents, vm), h.ceiling+outlook.ceiling
	}
	for _, vm := range c.Waiting {
		r.vms[vm].catchUp(c.History[vm], c.Size(vm), &r.newcomers)
	}
	for h := range hostID(len(r.hosts)) {
		r.hosts[h].atRisk = r.needsRelief(h)
	}
}

// blind reports whether VMs run, and all that is known of them is a guess. None is then worth moving.
func (r *round) blind() bool {
	return r.present > len(r.Waiting) && !slices.ContainsFunc(r.hosts, func(h host) bool { return h.measured })
}

// needsRelief is false on a mere guess, and for a VM that is alone on the largest host, as nothing helps that.
func (r *round) needsRelief(id hostID) bool {
	switch h := &r.hosts[id]; {
	case len(h.residents) == 0:
		return false
	case r.Problem.Hosts[id].State == problem.Drain:
		return true
	case !h.measured, len(h.residents) == 1 && h.capacity >= r.largest:
		return false
	default:
		return min(h.ceiling, h.load.high(r.relieved)) > h.capacity
	}
}

// hostsInPlay lists the hosts that the search may use: those at risk, the roomiest others that are
// on, or all of them when packing, and some of each size that are off, the most efficient first.
func (r *round) hostsInPlay() []hostID {
	var risky, on, off []hostID
	for h := range hostID(len(r.hosts)) {
		if r.hosts[h].atRisk {
			risky = append(risky, h)
		} else if len(r.hosts[h].residents) > 0 {
			on = append(on, h)
		}
	}
	needed := len(risky) + len(r.Waiting)
	if needed == 0 && r.budget == 0 {
		return nil
	}
	mostOn, mostOff := 8+2*needed, 2+needed+2*len(risky)
	if r.budget > 0 {
		mostOn, mostOff = len(on), mostOff+len(on)/4
	}
	room := func(h hostID) float64 { return r.hosts[h].capacity - r.hosts[h].load.high(r.packed) }
	slices.SortFunc(on, func(a, b hostID) int { return cmp.Or(cmp.Compare(room(b), room(a)), cmp.Compare(a, b)) })
	taken := map[float64]int{}
	for _, id := range r.byEfficiency {
		if h := &r.hosts[id]; len(h.residents) == 0 && r.Problem.Hosts[id].State == problem.Active && taken[h.capacity] < mostOff {
			taken[h.capacity]++
			off = append(off, id)
		}
	}
	return slices.Concat(risky, on[:min(mostOn, len(on))], off)
}

// urgency puts first the VMs that wait, and then those on a host at risk, the busiest first.
func (r *round) urgency(vm vmID) float64 {
	switch h := r.Host[vm]; {
	case h == problem.NoHost:
		return math.Inf(1)
	case r.hosts[h].atRisk:
		return r.vms[vm].mean
	}
	return 0
}

// dispatch returns the moves that the step has room and time for, the urgent ones first. It then starts
// the VMs that still wait on the least loaded host that accepts them: to share a CPU is better than to wait.
func (r *round) dispatch(moves []simulate.Move) []simulate.Move {
	slices.SortStableFunc(moves, func(a, b simulate.Move) int { return cmp.Compare(r.urgency(b.VM), r.urgency(a.VM)) })
	moves = r.dispatcher.Dispatch(moves)
	left := slices.DeleteFunc(slices.Clone(r.Waiting), func(vm vmID) bool { return r.dispatcher.Host(vm) != problem.NoHost })
	if len(left) == 0 {
		return moves
	}
	room := make([]float64, len(r.hosts))
	for h := range room {
		room[h] = r.hosts[h].capacity - r.hosts[h].load.mean
	}
	for _, move := range moves {
		if room[move.To] -= r.vms[move.VM].mean; r.Host[move.VM] != problem.NoHost {
			room[r.Host[move.VM]] += r.vms[move.VM].mean
		}
	}
	for _, vm := range left {
		best := problem.NoHost
		for h := range hostID(len(room)) {
			if (best == problem.NoHost || room[h] > room[best]) && r.dispatcher.Accepts(vm, h) {
				best = h
			}
		}
		if best != problem.NoHost {
			room[best] -= r.vms[vm].mean
			moves = append(moves, r.dispatcher.Dispatch([]simulate.Move{{VM: vm, To: best}})...)
		}
	}
	return moves
}
