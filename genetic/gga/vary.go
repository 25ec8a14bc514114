package gga

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/genetic/internal/placing"
	"github.com/stowage-solver/stowage/problem"
)

// group is a gene: a host of a parent, with its units.
type group struct {
	host  problem.HostID
	fill  float32
	units []problem.Unit
}

func appendGroups(groups []group, parent *member, hosts int) []group {
	// The units of each host get a stretch of one array.
	ends := make([]int32, hosts+1)
	for _, h := range parent.Hosts {
		if h != problem.NoHost {
			ends[h+1]++
		}
	}
	for h := range hosts {
		ends[h+1] += ends[h]
	}
	units := make([]problem.Unit, len(parent.Hosts))
	for u, h := range parent.Hosts {
		if h != problem.NoHost {
			units[ends[h]] = problem.Unit(u)
			ends[h]++
		}
	}
	start := int32(0)
	for h, end := range ends[:hosts] {
		if end > start {
			groups = append(groups, group{problem.HostID(h), parent.Fills[units[start]], units[start:end]})
		}
		start = end
	}
	return groups
}

// inheritFullest is the crossover for new VMs. It takes the groups of both parents from the fullest down, passing over
// those with a unit that the child has already. A group whose host is taken goes to an empty one with the same room.
func inheritFullest(w *placing.Workshop, a, b *member) {
	groups := appendGroups(appendGroups(nil, a, w.Hosts()), b, w.Hosts())
	slices.SortFunc(groups, func(x, y group) int { return cmp.Compare(y.fill, x.fill) })
	w.Clear()
	claimed, taken := make([]bool, w.Units()), make([]bool, w.Hosts())
	var displaced []group
	for _, g := range groups {
		if slices.ContainsFunc(g.units, func(u problem.Unit) bool { return claimed[u] }) {
			continue
		}
		for _, u := range g.units {
			claimed[u] = true
		}
		if taken[g.host] {
			displaced = append(displaced, g)
		} else {
			taken[g.host] = true
			settle(w, g.units, g.host)
		}
	}
	empty := slices.DeleteFunc(slices.Clone(w.Order), func(h problem.HostID) bool { return taken[h] })
	for _, g := range displaced {
		if i := slices.IndexFunc(empty, func(h problem.HostID) bool { return slices.Equal(w.Room(h), w.Room(g.host)) }); i >= 0 {
			settle(w, g.units, empty[i])
			empty[i] = empty[0]
			empty = empty[1:]
		}
	}
}

// settle puts on a host those of some unplaced units that it accepts.
func settle(w *placing.Workshop, units []problem.Unit, h problem.HostID) {
	for _, u := range units {
		if w.Host(u) == problem.NoHost && w.Accepts(u, h) {
			w.Move(u, h)
		}
	}
}

// inject is the crossover for running clusters, where it matters which host is which. It gives one host on which the
// child and a donor differ the units that it has in the donor. If that turns the host on, another is given up.
func inject(w *placing.Workshop, donor []problem.HostID) {
	differing := w.Where(func(u problem.Unit) bool { return donor[u] != problem.NoHost && donor[u] != w.Host(u) })
	if len(differing) == 0 {
		eliminate(w)
		return
	}
	h := donor[placing.Pick(w.Random, differing)]
	if !w.On(h) && w.Random.IntN(4) > 0 {
		eliminate(w)
	}
	units := w.Where(func(u problem.Unit) bool { return donor[u] == h && w.Host(u) != h })
	for _, u := range w.Where(func(u problem.Unit) bool { return (donor[u] == h) != (w.Host(u) == h) }) {
		w.Evict(u)
	}
	settle(w, units, h)
}

// mutate takes some units off their hosts, in the way that suits the goal aimed at.
func mutate(w *placing.Workshop) {
	if w.Running && w.Random.IntN(2) == 0 {
		if troubled := w.Where(w.Troubled); len(troubled) > 0 {
			w.Evict(placing.Pick(w.Random, troubled))
			return
		}
	}
	switch form := &w.Goals[w.Aim]; {
	case w.Running && (form.Move != 0 || w.Problem.MaxMoves != nil) && w.Random.IntN(2) == 0:
		inject(w, w.Current)
	case form.On != nil || w.Random.IntN(4) == 0:
		eliminate(w)
	default:
		if used := w.Used(); form.Peak && len(used) > 0 {
			highest := slices.MaxFunc(used, func(a, b problem.HostID) int { return cmp.Compare(w.Peak(a, nil), w.Peak(b, nil)) })
			w.Evict(placing.Pick(w.Random, w.Residents(highest)))
		}
		for range 1 + w.Random.IntN(6) {
			w.Evict(problem.Unit(w.Random.IntN(w.Units())))
		}
	}
}

// eliminate empties a few hosts: mostly the emptier of some drawn at random.
func eliminate(w *placing.Workshop) {
	used := w.Used()
	if len(used) == 0 {
		return
	}
	const mostHosts = 4
	for i := range 1 + w.Random.IntN(mostHosts) {
		draws := 1 + w.Random.IntN(4)
		if i == 0 {
			draws = 1 + w.Random.IntN(len(used))
		}
		emptiest := placing.Pick(w.Random, used)
		for range draws - 1 {
			if h := placing.Pick(w.Random, used); w.Fill(h) < w.Fill(emptiest) {
				emptiest = h
			}
		}
		w.EvictAll(emptiest)
	}
}
