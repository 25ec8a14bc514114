package placing

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Limits that keep large fleets from taking quadratic time.
const (
	// window is how many hosts in use a unit is offered before an empty one will do.
	window = 512
	// An insertion prices about mostQuotes hosts in all, but leastQuotes for each unit.
	mostQuotes, leastQuotes = 50_000, 8
)

// Filter reports whether a host is open to a unit, or for NoUnit, whether it is open to any.
type Filter func(problem.Unit, problem.HostID) bool

// Everywhere is the filter that closes nothing.
func Everywhere(problem.Unit, problem.HostID) bool { return true }

// Insert gives each unplaced unit in turn the open host that accepts it and adds least to the goals, and among equals
// the fullest. It is offered its home, the hosts in use and the best-value empty host. A unit that no open host accepts
// may take a closed one. A running unit that none accepts goes home, and those that came into its way are placed again.
func (w *Workshop) Insert(units []problem.Unit, open Filter) {
	w.used, w.empty = w.used[:0], w.empty[:0]
	for _, h := range w.Order {
		if w.On(h) {
			w.used = append(w.used, h)
		} else {
			w.empty = append(w.empty, h)
		}
	}
	empty, quotes := w.empty, max(leastQuotes, mostQuotes/(1+len(units)))
	openEmpty := slices.DeleteFunc(slices.Clone(empty), func(h problem.HostID) bool { return !open(problem.NoUnit, h) })
	ready := func(u problem.Unit, h problem.HostID) bool { return !w.MustWait(u, h) }
	preferred := func(u problem.Unit, h problem.HostID) bool { return open(u, h) && ready(u, h) }
	queue := slices.Clip(units)
	for i := 0; i < len(queue); i++ {
		u := queue[i]
		if i%64 == 63 && w.Context.Err() != nil {
			return
		}
		h := w.choose(u, w.sample(quotes), openEmpty, preferred, quotes)
		if h == problem.NoHost && w.Home(u) != problem.NoHost && w.Social(u) {
			h = w.choose(u, w.used, empty, ready, quotes)
		}
		if h == problem.NoHost {
			h = w.choose(u, w.used, empty, Everywhere, quotes)
		}
		if h == problem.NoHost && w.Home(u) != problem.NoHost {
			h, queue = w.Home(u), append(queue, w.clearHome(u)...)
		}
		if h == problem.NoHost {
			continue
		}
		if !w.On(h) {
			w.used = append(w.used, h)
		}
		w.Move(u, h)
		empty, openEmpty = w.fromFirstOff(empty), w.fromFirstOff(openEmpty)
	}
}

func (w *Workshop) fromFirstOff(hosts []problem.HostID) []problem.HostID {
	for len(hosts) > 0 && w.On(hosts[0]) {
		hosts = hosts[1:]
	}
	return hosts
}

// MustWait reports whether a running unit could enter a host's zone or rack only after another has left it. Two that
// wait for each other have no safe plan, and among thousands of moves some two always would.
func (w *Workshop) MustWait(u problem.Unit, h problem.HostID) bool {
	return w.Home(u) != problem.NoHost && w.Social(u) && w.now.Crowded(u, h, false)
}

// clearHome takes off their hosts, and returns, the units that have moved into the way of a unit's return. As no unit is
// taken from its own home, each is sent home at most once, and an insertion ends.
func (w *Workshop) clearHome(u problem.Unit) (evicted []problem.Unit) {
	home := w.Home(u)
	for _, v := range append(w.Blockers(nil, u, home), w.Residents(home)...) {
		if h := w.Host(v); h != problem.NoHost && h != w.Home(v) && !w.Accepts(u, home) {
			w.Move(v, problem.NoHost)
			evicted = append(evicted, v)
		}
	}
	return evicted
}

// sample returns the hosts in use, or a stretch of them from a random place if not all can be priced.
func (w *Workshop) sample(quotes int) []problem.HostID {
	if len(w.used) <= min(window, quotes) {
		return w.used
	}
	from := w.Random.IntN(len(w.used))
	w.stretch = append(w.stretch[:0], w.used[len(w.used)-1])
	w.stretch = append(w.stretch, w.used[from:min(len(w.used), from+window)]...)
	w.stretch = append(w.stretch, w.used[:min(from, window+1-len(w.stretch))]...)
	return w.stretch
}

func (w *Workshop) choose(u problem.Unit, used, empty []problem.HostID, open Filter, quotes int) problem.HostID {
	chosen := problem.NoHost
	offer := func(h problem.HostID) bool {
		if !w.Fits(u, h) || !open(u, h) || !w.Admits(u, h) {
			return false
		}
		if w.quote(u, h); chosen == problem.NoHost || slices.Compare(w.price, w.best) < 0 {
			chosen, w.price, w.best = h, w.best, w.price
		}
		return true
	}
	if home := w.Home(u); home != problem.NoHost {
		offer(home)
	}
	for _, h := range used {
		if w.Fits(u, h) && offer(h) {
			if quotes--; quotes == 0 {
				break
			}
		}
	}
	for _, h := range empty {
		if !w.On(h) && offer(h) {
			break
		}
	}
	return chosen
}

// quote sets price to what the unit's arrival adds to each goal, from the leading one on.
func (w *Workshop) quote(u problem.Unit, h problem.HostID) {
	w.price = w.price[:0]
	for i := range w.Goals {
		if g := (w.lead + i) % len(w.Goals); w.Goals[g].Peak {
			w.price = append(w.price, w.Peak(h, w.Demand(u)))
		} else {
			w.price = append(w.price, float64(w.Delta(g, u, h, problem.NoUnit)))
		}
	}
	w.price = append(w.price, -w.Fill(h))
}

// Peak returns the highest share of any of a host's resources that would be in use with an extra demand, which may be nil.
func (w *Workshop) Peak(h problem.HostID, extra []int64) float64 {
	var peak int64
	for r, capacity := range w.Problem.Hosts[h].Capacity {
		used := capacity - w.Free(h)[r]
		if extra != nil {
			used += extra[r]
		}
		peak = max(peak, problem.Share(used, capacity))
	}
	return float64(peak) / float64(problem.FullShare)
}
