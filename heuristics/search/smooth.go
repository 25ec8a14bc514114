package search

import "github.com/stowage-solver/stowage/problem"

// smooth spreads the load of a mixed fleet before a repair, by moving each unit to where it adds
// least to the summed squares of how far hosts are into the top part of their room.
//
// The repair sees only overload, so it finds slowly that VMs which need much memory belong on the
// hosts that have it. This measure also draws VMs towards room, and a few sweeps sort them.
func (w *worker) smooth() {
	const mostSweeps, hostsPerUnit = 30, 48
	s := w.s
	for len(w.pool) > 0 && !w.interrupted() {
		u := w.pool[len(w.pool)-1]
		if w.pool = w.pool[:len(w.pool)-1]; !w.insert(u) {
			w.pool = append(w.pool, u)
			return
		}
	}
	for sweep, moved := 0, s.Units(); sweep < mostSweeps && moved*200 > s.Units() && len(w.overloaded.hosts) > 0; sweep++ {
		moved = 0
		for u := problem.Unit(0); int(u) < s.Units() && !w.interrupted(); u++ {
			from := s.Host(u)
			rationed := s.Home(u) == from && w.moveLimit < s.Units()
			if from == problem.NoHost || !w.open.has(from) || rationed || w.immobile(u) {
				continue
			}
			// A VM at home moves only for a clear gain.
			best, bestRise := from, -w.strainRise(from, s.Demand(u), -1)
			if s.Home(u) == from {
				bestRise /= 2
			}
			for _, h := range w.sample(hostsPerUnit, w.tightest(s.Demand(u))) {
				rise := w.strainRise(h, s.Demand(u), 1)
				if rise < bestRise && h != from && w.permits(u, h) && w.couldHold(h, u) && s.Admits(u, h) {
					best, bestRise = h, rise
				}
			}
			if w.spend(hostsPerUnit * (4 + 3*s.Width())); best != from {
				w.move(u, best)
				moved++
			}
		}
	}
}

// strainRise returns the change in a host's strain as it gains a demand, or with sign -1 loses it.
func (w *worker) strainRise(h problem.HostID, demand []int64, sign int64) float64 {
	const top = 0.1
	rise, rooms := 0.0, w.s.Room(h)
	for r, slack := range w.slackOf(h) {
		room := float64(rooms[r] + 1)
		before := top*room - float64(slack)
		after := before + float64(sign*demand[r])
		before, after = positive(before), positive(after)
		rise += (after*after - before*before) * w.perUnit[r] / room
	}
	return rise
}

func positive(x float64) float64 {
	if x > 0 {
		return x
	}
	return 0
}
