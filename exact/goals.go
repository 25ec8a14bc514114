package exact

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/stowage-solver/stowage/problem"
)

// onBound bounds a goal that charges for the hosts left on, and perhaps for their use.
func (x *relaxation) onBound(g int, so given) int64 {
	form := &x.Goals[g]
	bound, known := x.onBounds[g]
	if !known {
		for _, part := range x.split() {
			cheapest := x.coverOf(part, form.On).cheapest()
			if g == 0 {
				cheapest = max(cheapest, part.patternBound)
			}
			bound += cheapest
		}
		x.onBounds[g] = bound
	}
	bound = max(bound, x.keptBound(form.On, so.moves))
	if form.Usage == nil || x.breached {
		return bound
	}
	// A host's fixed part can be charged whole, or spread over what it holds when full.
	return max(bound+x.usageBound(form, false), x.usageBound(form, true))
}

// keptBound bounds the cost of the hosts in use that so many moves cannot empty.
func (x *relaxation) keptBound(on []int64, moves int) int64 {
	var kept int64
	var closable []problem.HostID
	var counts []int
	for h, natives := range x.natives {
		if x.forced[h] {
			kept += on[h]
		} else if len(natives) > 0 {
			closable, counts = append(closable, problem.HostID(h)), append(counts, len(natives))
		}
	}
	slices.Sort(counts)
	stay := len(counts)
	for _, count := range counts {
		if moves -= count; moves < 0 {
			break
		}
		stay--
	}
	return kept + sum(sortedCosts(on, closable)[:stay])
}

// usageBound pours the charged resource into the hosts that charge least for it.
func (x *relaxation) usageBound(form *problem.GoalForm, withOn bool) int64 {
	type offer struct {
		price float64
		room  int64
	}
	var offers []offer
	for _, h := range x.usable {
		room, capacity := x.roomOf(h)[form.UsageOf], x.Problem.Hosts[h].Capacity[form.UsageOf]
		if room == 0 {
			continue
		}
		price := float64(form.Usage[h]) / float64(capacity)
		if withOn {
			price += float64(form.On[h]) / float64(room)
		}
		offers = append(offers, offer{price, room})
	}
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Compare(a.price, b.price) })
	left, total, hosts := x.demand[form.UsageOf], 0.0, 0
	for _, o := range offers {
		if left == 0 {
			break
		}
		taken := min(left, o.room)
		left, total, hosts = left-taken, total+o.price*float64(taken), hosts+1
	}
	return max(0, int64(total*(1-1e-11))-int64(len(offers)))
}

// movesBound counts the VMs that must leave each host if it stays on, and adds the hosts that are
// cheapest to empty among those that the earlier goals cannot afford.
func (x *relaxation) movesBound(so given) int {
	moves := 0
	var inUse []problem.HostID
	var toEmpty []int
	for i, natives := range x.natives {
		if len(natives) == 0 {
			continue
		}
		h := problem.HostID(i)
		leaving := x.mustLeave(h)
		moves += leaving
		inUse = append(inUse, h)
		if !x.forced[h] {
			toEmpty = append(toEmpty, len(natives)-leaving)
		}
	}
	slices.Sort(toEmpty)
	for _, count := range toEmpty[:min(len(toEmpty), len(inUse)-so.mostOn(inUse))] {
		moves += count
	}
	return max(moves, x.crowdedBound())
}

// mustLeave counts the VMs that may not stay on a host, and the fewest more that end its overload.
func (x *relaxation) mustLeave(h problem.HostID) int {
	natives := x.natives[h]
	staying := slices.DeleteFunc(slices.Clone(natives), func(vm problem.VMID) bool { return !x.mayStay(x.UnitOf(vm)) })
	most := 0
	sizes := make([]int64, len(staying))
	for r, room := range x.roomOf(h) {
		for i, vm := range staying {
			sizes[i] = x.Problem.VMs[vm].Demand[r]
		}
		load := sum(sizes)
		if load <= room {
			continue
		}
		slices.Sort(sizes)
		count := 0
		for ; load > room; count++ {
			load -= sizes[len(sizes)-1-count]
		}
		most = max(most, count)
	}
	return len(natives) - len(staying) + most
}

// crowdedBound counts the VMs over their limits at the start, for limits that share no VM.
func (x *relaxation) crowdedBound() int {
	if x.breached || x.Problem.Current == nil {
		return 0
	}
	moves, counted := 0, map[problem.VMID]bool{}
	counts := map[int]int{}
	for _, limit := range x.Limits {
		if !x.binds(limit) {
			continue
		}
		clear(counts)
		over := 0
		for _, vm := range limit.Of {
			if home := x.Problem.Home(vm); home != problem.NoHost && !counted[vm] {
				if counts[limit.Per.Of(home)]++; counts[limit.Per.Of(home)] > limit.Max {
					over++
				}
			}
		}
		if over > 0 {
			moves += over
			for _, vm := range limit.Of {
				counted[vm] = true
			}
		}
	}
	return moves
}

// peakBound bounds the highest share in use: by the total, by pins, and by the largest units.
func (x *relaxation) peakBound(so given) int64 {
	bound, most := x.pinnedPeak(), so.mostOn(x.usable)
	rooms := make([]int64, len(x.usable))
	for r, demand := range x.demand {
		suffices := func(share int) bool {
			for i, h := range x.usable {
				rooms[i] = x.roomUnder(h, r, int64(share))
			}
			if most < len(rooms) {
				slices.Sort(rooms)
			}
			return sum(rooms[len(rooms)-most:]) >= demand
		}
		if !suffices(int(min(bound, problem.FullShare))) {
			bound = max(bound, int64(sort.Search(problem.FullShare, suffices)))
		}
		bound = max(bound, x.largestPeak(r))
	}
	return bound
}

func (x *relaxation) pinnedPeak() int64 {
	var peak int64
	for _, h := range x.usable {
		if !x.forced[h] {
			continue
		}
		host := &x.Problem.Hosts[h]
		for r, capacity := range host.Capacity {
			load := capacity - host.Room(r)
			for _, vm := range x.natives[h] {
				if x.Pinned(x.UnitOf(vm)) {
					load += x.Problem.VMs[vm].Demand[r]
				}
			}
			peak = max(peak, problem.Share(load, capacity))
		}
	}
	return peak
}

// largestPeak returns the least share that the largest unit of a resource takes of any host.
func (x *relaxation) largestPeak(r int) int64 {
	var largest int64
	for u, placed := range x.placed {
		if placed {
			largest = max(largest, x.Demand(problem.Unit(u))[r])
		}
	}
	if largest == 0 {
		return 0
	}
	least := int64(math.MaxInt64)
	for _, h := range x.usable {
		if host := &x.Problem.Hosts[h]; host.Capacity[r] > 0 || x.breached {
			least = min(least, problem.Share(largest+host.Capacity[r]-host.Room(r), host.Capacity[r]))
		}
	}
	return least
}
