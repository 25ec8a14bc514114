package bnb

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// tree is the general search: it gives each unit in turn each host. Rules with a tracker may break
// and mend as units are placed, so they are judged only when all are.
//
// Of placements that differ only by twins, it visits the one whose hosts, in the order of the
// units, have the lowest numbers.
type tree struct {
	*run
	s *problem.State
	// partial lets new units stay unplaced, and breaching also lets old breaches stay.
	partial, breaching bool

	units []problem.Unit
	// follows marks the depths whose unit is a twin of the one before.
	follows []bool
	twins   []problem.HostID
	// waiting is the summed demand of the units from each depth on.
	waiting [][]int64
	choices [][]problem.HostID
	// moved and leftOut count the VMs of the units decided so far.
	moved, leftOut int
	nodeWork       int

	stayers []int
}

func newTree(r *run, partial bool) *tree {
	m, n := r.relaxed, len(r.order)
	t := &tree{
		run: r, s: problem.NewState(m), partial: partial, units: slices.Clone(r.order), twins: twinHosts(m),
		follows: make([]bool, n), waiting: make([][]int64, n+1), choices: make([][]problem.HostID, n), stayers: make([]int, m.Hosts()),
		nodeWork: 150 + (n+m.Hosts())*(2+m.Width())*len(m.Goals),
	}
	if partial {
		verdict, _ := problem.Check(m.Problem, m.Problem.Start())
		t.breaching = len(verdict.Violations) > 0
	}
	if m.Tracked() || slices.ContainsFunc(m.Goals, func(form problem.GoalForm) bool { return form.Signed }) {
		t.nodeWork += 300 * n
	}
	freedom := func(u problem.Unit) int {
		if m.Fixed(u) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(t.units, func(u, v problem.Unit) int { return cmp.Compare(freedom(u), freedom(v)) })
	t.waiting[n] = make([]int64, m.Width())
	for depth, u := range slices.Backward(t.units) {
		t.follows[depth] = depth > 0 && !t.breaching && twinUnits(m, t.units[depth-1], u)
		t.waiting[depth] = slices.Clone(t.waiting[depth+1])
		addTo(t.waiting[depth], m.Demand(u), 1)
	}
	return t
}

func addTo(sum, quantities []int64, sign int64) {
	for r, quantity := range quantities {
		sum[r] += sign * quantity
	}
}

// descend tries every way to place the units from a depth on.
func (t *tree) descend(depth int) {
	if !t.spend(t.nodeWork) || !t.promising(depth) {
		return
	}
	if depth == len(t.units) {
		t.offer(t.s)
		return
	}
	s, u := t.s, t.units[depth]
	for _, h := range t.hostsFor(depth) {
		if t.stopped {
			return
		}
		if h == problem.NoHost {
			t.leftOut += len(s.Members(u))
			t.descend(depth + 1)
			t.leftOut -= len(s.Members(u))
			continue
		}
		s.Move(u, h)
		t.moved += s.Moves(u, h)
		if t.spend(100) && !t.breaks(u, h) {
			t.descend(depth + 1)
		}
		t.moved -= s.Moves(u, h)
		s.Move(u, problem.NoHost)
	}
}

// hostsFor lists where a depth's unit may go: its home, the hosts that are on, the others, and none.
func (t *tree) hostsFor(depth int) []problem.HostID {
	s, u, hosts := t.s, t.units[depth], t.choices[depth][:0]
	home, lowest := s.Home(u), problem.NoHost
	if t.follows[depth] {
		lowest = s.Host(t.units[depth-1])
	}
	if home != problem.NoHost && home >= lowest && (t.breaching || s.Allowed(u, home) && s.Fits(u, home)) {
		hosts = append(hosts, home)
	}
	for _, on := range [...]bool{true, false} {
		for h := max(lowest, 0); int(h) < s.Hosts(); h++ {
			twin := t.twins[h]
			if s.On(h) == on && h != home && (twin == problem.NoHost || len(s.Residents(twin)) > 0) && s.Allowed(u, h) && s.Fits(u, h) {
				hosts = append(hosts, h)
			}
		}
	}
	if t.partial && home == problem.NoHost && lowest == problem.NoHost {
		hosts = append(hosts, problem.NoHost)
	}
	t.choices[depth] = hosts
	return hosts
}

// breaks reports whether the unit just placed makes a breach that may not stay, and that no later
// unit can mend.
func (t *tree) breaks(u problem.Unit, h problem.HostID) bool {
	s := t.s
	if !t.breaching {
		return s.Social(u) && (h != s.Home(u) || !s.Lenient()) && s.InBreach(u)
	}
	// An overload is old only if no newcomer takes part.
	for r, free := range s.Free(h) {
		if free < 0 && slices.ContainsFunc(s.Residents(h), func(v problem.Unit) bool { return s.Home(v) != h && s.Demand(v)[r] > 0 }) {
			return true
		}
	}
	return false
}
