package gga

import (
	"slices"

	"github.com/stowage-solver/stowage/genetic/internal/placing"
	"github.com/stowage-solver/stowage/problem"
)

// Limits on one replacement, which keep a child cheap on a large cluster.
const (
	mostVisited = 256 // hosts
	mostSingles = 32  // units of a list that may be traded
	mostPaired  = 8   // units of a list that may be traded in pairs
)

// bundle is up to two units, filled up with NoUnit.
type bundle struct {
	units [2]problem.Unit
	size  float64
}

// replace is the rearrangement by pairs of GGA-CGT. Each host, in random order, trades up to two of its units for up to
// two loose ones that fill it at least as well. That leaves small units loose, which are easier to place. It returns them.
func replace(w *placing.Workshop, loose []problem.Unit) []problem.Unit {
	hosts := w.Used()
	placing.Shuffle(w.Random, hosts)
	room := make([]int64, w.Width())
	var offers, residents []bundle
	changed := true
	for _, h := range hosts[:min(len(hosts), mostVisited)] {
		if len(loose) == 0 {
			break
		}
		if changed {
			w.SortBySize(loose)
			offers = appendBundles(w, offers[:0], loose)
		}
		residents = appendBundles(w, append(residents[:0], bundle{units: [2]problem.Unit{problem.NoUnit, problem.NoUnit}}), w.Residents(h))
		var in, out bundle
		if in, out, changed = bestTrade(w, h, offers, residents, room); changed && trade(w, h, in, out) {
			loose = slices.DeleteFunc(append(loose, out.units[:]...), func(u problem.Unit) bool {
				return u == problem.NoUnit || w.Host(u) != problem.NoHost
			})
		}
	}
	return loose
}

func appendBundles(w *placing.Workshop, bundles []bundle, units []problem.Unit) []bundle {
	for i, u := range units[:min(len(units), mostSingles)] {
		bundles = append(bundles, bundle{[2]problem.Unit{u, problem.NoUnit}, w.Size[u]})
		if i < mostPaired {
			for _, v := range units[:i] {
				bundles = append(bundles, bundle{[2]problem.Unit{u, v}, w.Size[u] + w.Size[v]})
			}
		}
	}
	return bundles
}

// bestTrade returns the trade that fits and gains the most. room is scratch space.
func bestTrade(w *placing.Workshop, h problem.HostID, offers, residents []bundle, room []int64) (in, out bundle, found bool) {
	gain, slack := 0.0, w.Slack(h)
	for _, leaving := range residents {
		known := false
		for i := range offers {
			offer := &offers[i]
			if more := offer.size - leaving.size; more < gain || more > slack {
				continue
			}
			if !known {
				known = true
				copy(room, w.Free(h))
				for _, u := range leaving.units {
					if u != problem.NoUnit {
						for r, quantity := range w.Demand(u) {
							room[r] += quantity
						}
					}
				}
			}
			if fits(w, offer, room) {
				in, out, found, gain = *offer, leaving, true, offer.size-leaving.size
			}
		}
	}
	return in, out, found
}

func fits(w *placing.Workshop, b *bundle, room []int64) bool {
	first := w.Demand(b.units[0])
	if b.units[1] == problem.NoUnit {
		return problem.Fits(first, room)
	}
	for r, quantity := range w.Demand(b.units[1]) {
		if first[r]+quantity > room[r] {
			return false
		}
	}
	return true
}

// trade makes a trade if the rules allow it, and otherwise changes nothing.
func trade(w *placing.Workshop, h problem.HostID, in, out bundle) bool {
	moveAll := func(b bundle, to problem.HostID) {
		for _, u := range b.units {
			if u != problem.NoUnit {
				w.Move(u, to)
			}
		}
	}
	allowed := true
	for _, u := range out.units {
		if u != problem.NoUnit {
			w.Evict(u)
			allowed = allowed && w.Host(u) == problem.NoHost
		}
	}
	for _, u := range in.units {
		if u != problem.NoUnit {
			if allowed = allowed && w.Accepts(u, h) && !w.MustWait(u, h); allowed {
				w.Move(u, h)
			}
		}
	}
	if !allowed {
		moveAll(in, problem.NoHost)
		moveAll(out, h)
	}
	return allowed
}
