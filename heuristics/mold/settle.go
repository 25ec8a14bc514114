package mold

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// settle takes the VMs' hosts from a start, and as far as it can, meets every rate, ends every
// overload and places every VM. New hosts are opened cheapest first.
func (w *worker) settle(start []problem.HostID, on []int64) {
	w.adopt(start)
	w.keepStage()
	hosts := w.byValue(on)
	for j := range int32(len(w.services)) {
		w.trim(j)
		w.pour(j, hosts, false)
	}
	w.keepStage()
	if !w.attemptAnywhere(w.suspectAll) {
		return
	}
	for j := range int32(len(w.services)) {
		if w.services[j].served < problem.FullRate {
			w.attemptAnywhere(func() bool { return w.pour(j, w.open, true) })
		}
	}
	const mostFailures = 10
	failures := 0
	for vm := range problem.Unit(len(w.seats)) {
		homeless := w.serviceOf[vm] == ordinary && w.seats[vm].host == problem.NoHost && !w.rules.Social(vm)
		if homeless && failures < mostFailures && !w.attemptAnywhere(func() bool { return w.insert(vm) }) {
			failures++
		}
	}
	w.keepStage()
}

func (w *worker) adopt(start []problem.HostID) {
	for vm, h := range start {
		if w.serviceOf[vm] == ordinary && h != problem.NoHost {
			w.set(problem.Unit(vm), seat{host: h})
			w.locked[h] = w.overloaded(h)
		}
	}
	for i, h := range start {
		vm := problem.Unit(i)
		if w.serviceOf[vm] == ordinary || h == problem.NoHost || w.locked[h] || !w.rules.Admits(vm, h) {
			continue
		}
		w.set(vm, seat{h, max(1, w.services[w.serviceOf[vm]].Share(w.size(vm)))})
	}
}

func (w *worker) byValue(on []int64) []problem.HostID {
	w.openWhere(w.usable)
	price := make([]float64, len(w.isOpen))
	for _, h := range w.open {
		room, charge := 1e-9, 1.0
		for r, quantity := range w.rules.Room(h) {
			room += float64(quantity) * w.scale[r]
		}
		if on != nil {
			charge = float64(on[h])
		}
		if !w.rules.On(h) {
			price[h] = charge / room
		}
	}
	return slices.SortedStableFunc(slices.Values(w.open), func(a, b problem.HostID) int { return cmp.Compare(price[a], price[b]) })
}

// trim takes back, in proportion, the shares that a service has beyond its rate.
func (w *worker) trim(j int32) {
	s := &w.services[j]
	var molded int64
	for _, vm := range s.placed {
		molded += w.seats[vm].share
	}
	for _, vm := range slices.Clone(s.placed) {
		at := w.seats[vm]
		if excess := s.served - problem.FullRate; excess > 0 {
			w.set(vm, seat{at.host, max(1, at.share-int64(float64(at.share)/float64(molded)*float64(excess)))})
		}
		molded -= at.share
	}
}

// pour adds to a service until it has its rate, on the first hosts with room, or if forced, on any.
// It starts no VM so small that the service would run out of them.
func (w *worker) pour(j int32, hosts []problem.HostID, force bool) bool {
	s := &w.services[j]
	for _, h := range hosts {
		lack := problem.FullRate - s.served
		if lack <= 0 {
			break
		}
		vm, size, least := w.memberOn(j, h), w.nothing, int64(1)
		if vm != noVM {
			size = w.size(vm)
		} else if vm = w.recruit(j, h); vm != noVM && w.mayJoin(vm, h) {
			least = max(1, min(s.most, lack/int64(len(s.spare)+len(s.retired))))
		} else {
			continue
		}
		has, can := w.seats[vm].share, s.most
		if !force {
			can = s.shareWithin(w.plus(size, w.free(h)))
		}
		if can-has >= least {
			w.set(vm, seat{h, min(can, has+lack)})
			w.suspect(h)
		}
	}
	return s.served >= problem.FullRate
}

func (w *worker) suspectAll() bool {
	for h := range problem.HostID(len(w.isOpen)) {
		w.suspect(h)
	}
	return true
}

func (w *worker) insert(vm problem.Unit) bool {
	best, gain := problem.NoHost, 0.0
	for _, h := range w.open {
		here := w.gain(h, w.nothing, w.size(vm))
		if (best == problem.NoHost || here > gain) && problem.Fits(w.size(vm), w.rules.Room(h)) && w.rules.Admits(vm, h) {
			best, gain = h, here
		}
	}
	if best != problem.NoHost {
		w.set(vm, seat{host: best})
		w.suspect(best)
	}
	return best != problem.NoHost
}
