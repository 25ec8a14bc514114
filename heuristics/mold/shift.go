package mold

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// shift takes an ordinary VM to another host, or a part of a molded one's share to a VM there.
type shift struct {
	giver, taker problem.Unit
	to           problem.HostID
	share        int64
	gain         float64
}

// The prices of side effects, as overloads of a whole host.
const (
	startPrice = 0.002
	movePrice  = 0.01
	wastePrice = 0.3
	holePrice  = 0.5
)

// relieve shifts load until no host is overloaded, and reports whether it got there in so many steps.
// A host that no shift helps gets a heavier weight, so that its overload is passed on to others.
func (w *worker) relieve(steps int) bool {
	for step := 0; len(w.suspects) > 0; step++ {
		i := w.random.IntN(len(w.suspects))
		h := w.suspects[i]
		if !w.overloaded(h) {
			w.suspects[i], w.suspected[h] = w.suspects[len(w.suspects)-1], false
			w.suspects = w.suspects[:len(w.suspects)-1]
			continue
		}
		if w.stepsLeft--; step >= steps || w.stepsLeft < 0 || step%64 == 0 && w.ctx.Err() != nil {
			return false
		}
		best, residents := shift{gain: 1e-9, giver: noVM}, w.rules.Residents(h)
		for k, first := 0, w.random.IntN(len(residents)); k < min(4, len(residents)); k++ {
			w.propose(&best, residents[(first+k)%len(residents)], 5, false)
		}
		if best.giver != noVM {
			w.apply(best)
			continue
		}
		for r, free := range w.free(h) {
			if free < 0 {
				w.weights[int(h)*w.width+r] += 1.5
			}
		}
	}
	return true
}

// evacuate takes everything off a host that is no longer open, whatever that overloads.
func (w *worker) evacuate(h problem.HostID) bool {
	for len(w.rules.Residents(h)) > 0 {
		best := shift{gain: math.Inf(-1), giver: noVM}
		for tries := 0; best.giver == noVM; tries++ {
			if tries == 8 {
				return false
			}
			w.propose(&best, w.rules.Residents(h)[0], 24, true)
		}
		w.apply(best)
	}
	return true
}

// propose samples hosts for a VM's load, and keeps the shift that gains most.
func (w *worker) propose(best *shift, vm problem.Unit, samples int, whole bool) {
	if len(w.open) == 0 || w.rules.Pinned(vm) {
		return
	}
	from, j := w.seats[vm].host, w.serviceOf[vm]
	for i := range samples {
		to := w.roomyHost(from)
		if j != ordinary && i%2 == 0 {
			placed := w.services[j].placed
			to = w.roomier(from, w.seats[placed[w.random.IntN(len(placed))]].host, w.seats[placed[w.random.IntN(len(placed))]].host)
		}
		switch {
		case to == from || !w.isOpen[to]:
		case j == ordinary:
			w.proposeMove(best, vm, to)
		default:
			w.proposeShares(best, vm, to, whole)
		}
	}
}

func (w *worker) roomyHost(from problem.HostID) problem.HostID {
	h := w.open[w.random.IntN(len(w.open))]
	for range w.random.IntN(6) {
		h = w.roomier(from, h, w.open[w.random.IntN(len(w.open))])
	}
	return h
}

// roomier returns the host with more of what the first is shortest of.
func (w *worker) roomier(from, a, b problem.HostID) problem.HostID {
	short, free := 0, w.free(from)
	for r := range free {
		if float64(free[r])*w.scale[r] < float64(free[short])*w.scale[short] {
			short = r
		}
	}
	if w.isOpen[b] && w.free(b)[short] > w.free(a)[short] {
		return b
	}
	return a
}

func (w *worker) proposeMove(best *shift, vm problem.Unit, to problem.HostID) {
	from := w.seats[vm].host
	moves := w.rules.Moves(vm, to) - w.rules.Moves(vm, from)
	gain := w.gain(from, w.size(vm), w.nothing) + w.gain(to, w.nothing, w.size(vm)) - movePrice*float64(moves)
	if gain > best.gain && w.mayMove(moves) && w.rules.Admits(vm, to) {
		*best = shift{giver: vm, taker: vm, to: to, gain: gain}
	}
}

func (w *worker) mayMove(more int) bool { return more <= 0 || w.moves+more <= w.mostMoves }

// proposeShares tries all of the share, what ends the giver's overload, and what fills the other host.
func (w *worker) proposeShares(best *shift, vm problem.Unit, to problem.HostID, whole bool) {
	j, from, has := w.serviceOf[vm], w.seats[vm].host, w.seats[vm].share
	s, taker, takerSize, takerHas, price := &w.services[j], w.memberOn(j, to), w.nothing, int64(0), startPrice
	if taker != noVM {
		takerSize, takerHas, price = w.size(taker), w.seats[taker].share, 0
	} else if taker = w.recruit(j, to); taker == noVM {
		taker = vm
	}
	if takerHas == 0 {
		price -= w.plugged(to, s.typical, 1)
	}
	most := min(has, s.most-takerHas)
	shares := [5]int64{most}
	if !whole && taker != vm && most > 0 {
		shares[1] = has - s.shareWithin(w.plus(w.size(vm), w.free(from)))
		shares[2] = s.shareWithin(w.plus(takerSize, w.free(to))) - takerHas
		shares[3], shares[4] = shares[1]/2, s.least-takerHas
	}
	for _, share := range shares {
		if share <= 0 || share > most {
			continue
		}
		left, gain := w.nothing, -price
		if share < has {
			left = w.giverSize
			s.SizeFor(left, has-share)
		} else {
			gain += w.plugged(from, s.typical, -1)
		}
		s.SizeFor(w.takerSize, takerHas+share)
		gain += w.gain(from, w.size(vm), left) + w.gain(to, takerSize, w.takerSize)
		if gain > best.gain && (takerHas > 0 || w.mayJoin(taker, to)) {
			*best = shift{giver: vm, taker: taker, to: to, share: share, gain: gain}
		}
	}
}

// recruit returns a VM that a service could start on a host: the one that runs there now, else one
// that never ran, else one that would migrate, else noVM.
func (w *worker) recruit(j int32, h problem.HostID) problem.Unit {
	for _, vm := range w.natives[h] {
		if w.serviceOf[vm] == j && w.seats[vm].host == problem.NoHost {
			return vm
		}
	}
	for _, list := range [][]problem.Unit{w.services[j].spare, w.services[j].retired} {
		if len(list) > 0 {
			return list[len(list)-1]
		}
	}
	return noVM
}

func (w *worker) mayJoin(vm problem.Unit, h problem.HostID) bool {
	return w.mayMove(w.rules.Moves(vm, h)) && w.rules.Admits(vm, h)
}

func (w *worker) plus(a, b []int64) []int64 {
	for r := range w.sum {
		w.sum[r] = a[r] + b[r]
	}
	return w.sum
}

// gain prices a change of one VM's size on a host. The square spreads overloads thin, and the price
// of size counts against minimum sizes and wasteful rows of a table.
func (w *worker) gain(h problem.HostID, was, size []int64) float64 {
	gain, weights := 0.0, w.weights[int(h)*w.width:]
	for r, free := range w.free(h) {
		growth := size[r] - was[r]
		before, after := float64(max(0, -free))*w.scale[r], float64(max(0, growth-free))*w.scale[r]
		gain += weights[r]*(before-after)*(1+4*(before+after)) - wastePrice*float64(growth)*w.scale[r]
	}
	return gain
}

// plugged prices the arrival or departure of a VM by the hole that it fills or leaves. Room that a
// host's VMs cannot grow into is lost, though no overload shows it.
func (w *worker) plugged(h problem.HostID, typical []int64, sign int64) float64 {
	filled := 0.0
	for r, hole := range w.hole(h) {
		filled += float64(max(0, hole)-max(0, hole-sign*typical[r])) * w.scale[r]
	}
	return holePrice * filled
}

func (w *worker) apply(c shift) {
	from, left := w.seats[c.giver].host, nowhere
	if has := w.seats[c.giver].share; has > c.share {
		left = seat{from, has - c.share}
	}
	w.set(c.giver, left)
	w.set(c.taker, seat{c.to, w.seats[c.taker].share + c.share})
	w.suspect(c.to)
	w.suspect(from)
}

func (w *worker) suspect(h problem.HostID) {
	if !w.suspected[h] && !w.locked[h] && w.overloaded(h) {
		w.suspected[h], w.suspects = true, append(w.suspects, h)
	}
}
