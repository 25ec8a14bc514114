package mold

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// consolidate closes hosts in batches that halve when one fails, and where none will close, trades one
// for a cheaper. It stops when the volume allows neither, or after so many failures in a row.
func (w *worker) consolidate(on []int64, patience int) {
	need, batch := needOf(w.rules.Problem), math.MaxInt
	for failures := 0; failures < patience && w.stepsLeft > 0 && w.ctx.Err() == nil; {
		effort := min(failures, 5)
		hosts, spare := w.leastWorthFirst(on, 0.3*float64(effort)), w.surplus(need)
		old, cheaper := w.trade(hosts, on, spare)
		closable := slices.DeleteFunc(hosts, func(h problem.HostID) bool { return !spare.take(w.rules.Room(h)) })
		if len(closable) == 0 && old == problem.NoHost {
			return
		}
		batch = max(1, min(batch, (len(closable)+1)/2))
		switch {
		case len(closable) > 0 && w.replace(closable[:batch], problem.NoHost, effort):
			failures = 0
		case batch > 1:
			batch /= 2
		case old != problem.NoHost && w.replace([]problem.HostID{old}, cheaper, effort):
			failures = 0
		default:
			failures++
		}
	}
}

// replace closes some hosts and opens another, which may be NoHost.
func (w *worker) replace(hosts []problem.HostID, opened problem.HostID, effort int) bool {
	closing := problem.NewHostSet(len(w.isOpen))
	for _, h := range hosts {
		closing.Add(h)
	}
	w.openWhere(func(h problem.HostID) bool { return w.rules.On(h) && !closing.Has(h) || h == opened })
	done := w.attempt((300*len(hosts)+10*len(w.open)+1000)<<effort, func() bool {
		return !slices.ContainsFunc(hosts, func(h problem.HostID) bool { return !w.evacuate(h) })
	})
	if done {
		w.keepStage()
	}
	return done
}

// leastWorthFirst lists the hosts that could close, by what they hold for their charge.
func (w *worker) leastWorthFirst(on []int64, noise float64) []problem.HostID {
	var hosts []problem.HostID
	worth := make([]float64, len(on))
	for h := range problem.HostID(len(on)) {
		residents := w.rules.Residents(h)
		if len(residents) == 0 || on[h] == 0 || w.rules.Problem.Hosts[h].KeepOn || w.locked[h] || slices.ContainsFunc(residents, w.stuck) {
			continue
		}
		for r, quantity := range w.rules.Room(h) {
			worth[h] += float64(quantity-w.free(h)[r]) * w.scale[r]
		}
		for _, vm := range residents {
			if w.serviceOf[vm] == ordinary && w.rules.Home(vm) == h {
				worth[h] += 10 * movePrice
			}
		}
		hosts, worth[h] = append(hosts, h), worth[h]*(1+noise*w.random.Float64())/float64(on[h])
	}
	slices.SortStableFunc(hosts, func(a, b problem.HostID) int { return cmp.Compare(worth[a], worth[b]) })
	return hosts
}

func (w *worker) stuck(vm problem.Unit) bool {
	return w.serviceOf[vm] == ordinary && (w.rules.Fixed(vm) || w.rules.Home(vm) == w.seats[vm].host && !w.mayMove(1))
}

// trade returns one of the first hosts and a random cheaper one that is off, if the volume allows that.
func (w *worker) trade(hosts []problem.HostID, on []int64, spare need) (old, cheaper problem.HostID) {
	first := w.random.IntN(len(on) + 1)
	for _, old := range hosts[:min(len(hosts), 20)] {
		for i := range on {
			h := problem.HostID((first + i) % len(on))
			enough := on[h] < on[old] && !w.rules.On(h) && w.usable(h)
			for r, volume := range spare.volume {
				enough = enough && float64(w.rules.Room(old)[r]-w.rules.Room(h)[r]) <= volume
			}
			if enough {
				return old, h
			}
		}
	}
	return problem.NoHost, problem.NoHost
}

// surplus returns what the hosts that are on offer beyond a need.
func (w *worker) surplus(n need) need {
	spare := need{hosts: -n.hosts}
	for _, volume := range n.volume {
		spare.volume = append(spare.volume, -volume*slack)
	}
	for h := range problem.HostID(len(w.isOpen)) {
		if w.rules.On(h) {
			spare.hosts++
			for r, quantity := range w.rules.Room(h) {
				spare.volume[r] += float64(quantity)
			}
		}
	}
	return spare
}

// take removes one host's room from a surplus, if it has that much.
func (n *need) take(room []int64) bool {
	for r, quantity := range room {
		if n.hosts <= 0 || float64(quantity) > n.volume[r] {
			return false
		}
	}
	for r, quantity := range room {
		n.volume[r] -= float64(quantity)
	}
	n.hosts--
	return true
}
