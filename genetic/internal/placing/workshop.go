// Package placing is what the genetic algorithms that place VMs share: a state to build children on, a greedy
// insertion that keeps every rule, the fitness of a placement, and the run from a safe start to a certified answer.
package placing

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Site is what all threads know of a problem. It never changes.
type Site struct {
	// Start is a safe assignment: that of first fit decreasing.
	Start []problem.HostID
	// Current is the assignment that the problem starts from.
	Current []problem.HostID
	// Order has the hosts that are not draining, best value first.
	Order []problem.HostID
	// Size has one number for each unit's demand.
	Size []float64
	// Running says that some VM runs now.
	Running bool

	// now holds the current placement, and is only read.
	now      *problem.State
	weights  []float64
	roomSize []float64
}

func newSite(ctx context.Context, m *problem.Model) (*Site, error) {
	answer, err := heuristics.FFD.Place(ctx, m, solvers.Options{})
	if err != nil {
		return nil, err
	}
	site := &Site{Current: m.Homes(), Running: m.Problem.Running(), weights: heuristics.Scarcity(m)}
	site.now = problem.NewState(m)
	site.now.Assign(site.Current)
	pinned := problem.NewState(m)
	for u := range problem.Unit(m.Units()) {
		site.Start = append(site.Start, answer.Placement.Host[m.Members(u)[0]])
		site.Size = append(site.Size, heuristics.Size(m.Demand(u), site.weights))
		if m.Pinned(u) {
			pinned.Move(u, m.Home(u))
		}
	}
	for h := range problem.HostID(m.Hosts()) {
		site.roomSize = append(site.roomSize, heuristics.Size(m.Room(h), site.weights))
	}
	site.Order = heuristics.HostOrder(pinned)
	return site, nil
}

// Workshop is where one thread builds children.
type Workshop struct {
	*problem.State
	*Site
	// Context ends when the run does. Work on a child may then be left unfinished.
	Context context.Context
	// Random is the stream of the child in hand.
	Random *rand.Rand
	// Aim is the goal that the child in hand should improve.
	Aim int

	// lead is the goal that insertion looks at first.
	lead        int
	used, empty []problem.HostID
	stretch     []problem.HostID
	price, best []float64
}

// Clear takes every unit off its host.
func (w *Workshop) Clear() {
	for u := range problem.Unit(w.Units()) {
		w.Move(u, problem.NoHost)
	}
}

// Load replaces the placement. It clears first, so that the order of residents does not depend on earlier children.
func (w *Workshop) Load(assignment []problem.HostID) {
	w.Clear()
	w.Assign(assignment)
}

// Fill returns the share of a host's room that is in use, with resources weighted by scarcity.
func (w *Workshop) Fill(h problem.HostID) float64 {
	if w.roomSize[h] <= 0 {
		return 0
	}
	return 1 - heuristics.Size(w.Free(h), w.weights)/w.roomSize[h]
}

// Used lists the hosts that hold a unit.
func (w *Workshop) Used() []problem.HostID {
	var used []problem.HostID
	for h := range problem.HostID(w.Hosts()) {
		if len(w.Residents(h)) > 0 {
			used = append(used, h)
		}
	}
	return used
}

// Surplus lists the emptiest hosts in use, the emptiest first, as many as the free room on all of them adds up to.
func (w *Workshop) Surplus() []problem.HostID {
	used, free := w.Used(), 0.0
	for _, h := range used {
		free += min(1, max(0, 1-w.Fill(h)))
	}
	slices.SortFunc(used, func(a, b problem.HostID) int { return cmp.Compare(w.Fill(a), w.Fill(b)) })
	return used[:int(free)]
}

// Where lists the units that pass a test.
func (w *Workshop) Where(test func(problem.Unit) bool) []problem.Unit {
	var units []problem.Unit
	for u := range problem.Unit(w.Units()) {
		if test(u) {
			units = append(units, u)
		}
	}
	return units
}

// Loose lists the units that have no host.
func (w *Workshop) Loose() []problem.Unit {
	return w.Where(func(u problem.Unit) bool { return w.Host(u) == problem.NoHost })
}

// Troubled reports whether a unit is placed where it breaks a rule, or on an overloaded host.
func (w *Workshop) Troubled(u problem.Unit) bool {
	h := w.Host(u)
	overdrawn := func(free int64) bool { return free < 0 }
	return h != problem.NoHost && (!w.Allowed(u, h) || slices.ContainsFunc(w.Free(h), overdrawn) || w.Social(u) && w.InBreach(u))
}

// Evict takes a unit off its host, unless it cannot move or the limit on moves is used up.
func (w *Workshop) Evict(u problem.Unit) {
	limit := w.Problem.MaxMoves
	if w.Fixed(u) || limit != nil && w.Moved()+w.Moves(u, problem.NoHost)-w.Moves(u, w.Host(u)) > *limit {
		return
	}
	w.Move(u, problem.NoHost)
}

// EvictAll evicts the units of a host.
func (w *Workshop) EvictAll(h problem.HostID) {
	for i := len(w.Residents(h)) - 1; i >= 0; i-- {
		w.Evict(w.Residents(h)[i])
	}
}

// SortBySize puts the largest units first.
func (w *Workshop) SortBySize(units []problem.Unit) {
	slices.SortFunc(units, func(a, b problem.Unit) int { return cmp.Or(cmp.Compare(w.Size[b], w.Size[a]), cmp.Compare(a, b)) })
}

// Boldness returns the share of [Workshop.Surplus] that a member of the first population should give up. The first
// ones give up most of it, as on a large cluster there may be time for no others, and one keeps all.
func Boldness(random *rand.Rand, index int) float64 {
	if fixed := [...]float64{0, 0.85, 1, 0}; index < len(fixed) {
		return fixed[index]
	}
	return random.Float64()
}

// Pick returns a random element of a list that is not empty.
func Pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

// Shuffle puts a list in random order.
func Shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

// Slack returns an upper limit on the size that a host has room for.
func (w *Workshop) Slack(h problem.HostID) float64 {
	const rounding = 1e-9
	return heuristics.Size(w.Free(h), w.weights) + rounding*w.roomSize[h]
}
