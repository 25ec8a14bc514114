package bnb

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// relaxation is a problem as bin completion sees it. Units are numbered by their place in the order.
type relaxation struct {
	demand [][]int64
	// kinds has the best value first, and byRate does for each resource.
	kinds  []*hostKind
	byRate [][]*hostKind
	// numbered says that the kinds' digits fit in one number.
	numbered bool
	limits   []hostLimit
	// easier has, for each unit, the later ones that could take its place on any host.
	// twins has the later ones that it cannot be told from.
	easier, twins []unitSet
}

// hostKind is the hosts that have the same room and cost, and take the same units.
type hostKind struct {
	hosts   []problem.HostID
	room    []int64
	cost    int64
	allowed unitSet
	left    int
	digit   uint64
}

// hostLimit says that a host with any of the guards holds at most so many of the counted VMs.
type hostLimit struct {
	guards, counted unitSet
	vms             [unitSetSize]int
	most            int
}

func relax(m *problem.Model, order []problem.Unit) relaxation {
	x := relaxation{easier: make([]unitSet, len(order)), twins: make([]unitSet, len(order))}
	for _, u := range order {
		x.demand = append(x.demand, m.Demand(u))
	}
	limited := x.addLimits(m, order)
	x.addKinds(m, order)
	follows := func(i, j int) bool {
		return !slices.ContainsFunc(x.kinds, func(kind *hostKind) bool { return kind.allowed.has(j) && !kind.allowed.has(i) })
	}
	for j := range order {
		for i := j + 1; i < len(order); i++ {
			if !problem.Fits(x.demand[i], x.demand[j]) || !follows(i, j) {
				continue
			}
			if !limited.has(i) {
				x.easier[j] |= 1 << i
			}
			alike := !slices.ContainsFunc(x.limits, func(l hostLimit) bool { return l.vms[i] != l.vms[j] || l.guards.has(i) != l.guards.has(j) })
			if alike && follows(j, i) && slices.Equal(x.demand[i], x.demand[j]) {
				x.twins[j] |= 1 << i
			}
		}
	}
	return x
}

// addLimits returns the units that some limit names. What holds for a zone holds for its hosts.
func (x *relaxation) addLimits(m *problem.Model, order []problem.Unit) (limited unitSet) {
	for _, limit := range m.Limits {
		if limit.OnArrival && m.Problem.Running() {
			continue
		}
		l := hostLimit{most: limit.Max}
		for _, vm := range limit.If {
			l.guards |= 1 << slices.Index(order, m.UnitOf(vm))
		}
		for _, vm := range limit.Of {
			i := slices.Index(order, m.UnitOf(vm))
			l.counted |= 1 << i
			l.vms[i]++
		}
		x.limits = append(x.limits, l)
		limited |= l.guards | l.counted
	}
	return limited
}

func (x *relaxation) addKinds(m *problem.Model, order []problem.Unit) {
	known := map[string]*hostKind{}
	for h := range problem.HostID(m.Hosts()) {
		kind := &hostKind{room: m.Room(h)}
		if !m.Problem.Hosts[h].KeepOn {
			kind.cost = m.Goals[0].On[h]
		}
		for i, u := range order {
			if m.Allowed(u, h) && problem.Fits(x.demand[i], kind.room) && x.admits(0, i) {
				kind.allowed |= 1 << i
			}
		}
		if kind.allowed == 0 {
			continue
		}
		key := fmt.Sprint(kind.room, kind.cost, kind.allowed)
		if known[key] == nil {
			known[key], x.kinds = kind, append(x.kinds, kind)
		}
		known[key].hosts = append(known[key].hosts, h)
	}
	x.numbered = true
	digit := uint64(1)
	for _, kind := range x.kinds {
		kind.left, kind.digit = min(len(kind.hosts), len(order)), digit
		var overflow uint64
		overflow, digit = bits.Mul64(digit, uint64(kind.left+1))
		x.numbered = x.numbered && overflow == 0
	}
	for r := range m.Width() {
		rate := func(kind *hostKind) float64 { return float64(kind.cost) / float64(kind.room[r]) }
		kinds := slices.DeleteFunc(slices.Clone(x.kinds), func(kind *hostKind) bool { return kind.room[r] <= 0 })
		slices.SortStableFunc(kinds, func(a, b *hostKind) int { return cmp.Compare(rate(a), rate(b)) })
		x.byRate = append(x.byRate, kinds)
	}
	price := func(kind *hostKind) float64 {
		share := 0.0
		for r, room := range kind.room {
			share += float64(room) / float64(max(1, x.volume(1<<len(order)-1, r)))
		}
		return float64(kind.cost) / share
	}
	slices.SortStableFunc(x.kinds, func(a, b *hostKind) int { return cmp.Compare(price(a), price(b)) })
}

// admits reports whether the limits let a unit join some that keep them.
func (x *relaxation) admits(units unitSet, i int) bool {
	units |= 1 << i
	for l := range x.limits {
		limit := &x.limits[l]
		if !(limit.guards | limit.counted).has(i) || units&limit.guards == 0 {
			continue
		}
		count := 0
		for in := units & limit.counted; in != 0; in &= in - 1 {
			count += limit.vms[in.first()]
		}
		if count > limit.most {
			return false
		}
	}
	return true
}

func (x *relaxation) volume(units unitSet, r int) int64 {
	var sum int64
	for ; units != 0; units &= units - 1 {
		sum += x.demand[units.first()][r]
	}
	return sum
}

// supply bounds how much of a resource the hosts left can offer for a budget.
func (x *relaxation) supply(r int, budget int64) float64 {
	supply, rest := 0.0, budget
	for _, kind := range x.byRate[r] {
		count := int64(kind.left)
		if kind.cost > 0 {
			count = min(count, budget/kind.cost)
		}
		if count*kind.cost > rest {
			return supply + float64(rest)/float64(kind.cost)*float64(kind.room[r])
		}
		supply += float64(count) * float64(kind.room[r])
		rest -= count * kind.cost
	}
	return supply
}
