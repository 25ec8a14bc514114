package heuristics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stowage-solver/stowage/internal/covering"
	"github.com/stowage-solver/stowage/problem"
)

// HostOrder returns the hosts that are not draining, in the order in which to fill them: those
// that are on, and then [CheapestFleet].
func HostOrder(s *problem.State) []problem.HostID {
	goal := slices.IndexFunc(s.Goals, func(form problem.GoalForm) bool { return form.On != nil })
	return CheapestFleet(s.Model, goal, 1, s.On)
}

// CheapestFleet orders the hosts that are not draining so that each prefix is a cheap way to supply
// its share of the demand times a margin. The hosts that are taken come first. Costs are those of the
// goal with the given index, or all equal for -1. Among like hosts, those with more VMs now come
// first, and the pools take turns.
func CheapestFleet(m *problem.Model, goal int, margin float64, taken func(problem.HostID) bool) []problem.HostID {
	demand, _ := totals(m)
	for r := range demand {
		demand[r] *= margin
	}
	covered := make([]float64, m.Width())
	order := make([]problem.HostID, 0, m.Hosts())
	take := func(h problem.HostID) {
		order = append(order, h)
		for r, room := range m.Room(h) {
			covered[r] += float64(room) / max(demand[r], 1)
		}
	}
	var others []problem.HostID
	for h := range problem.HostID(m.Hosts()) {
		switch {
		case m.Problem.Hosts[h].State == problem.Drain:
		case taken(h):
			take(h)
		default:
			others = append(others, h)
		}
	}

	units := make([]problem.Unit, m.Units())
	for u := range units {
		units[u] = problem.Unit(u)
	}
	pools := m.Pools(units)
	chosen, rest := splitOffers(m, offersOf(m, goal, others, pools), offersOf(m, -1, order, pools), pools, margin)
	takeInStep(m, chosen, demand, covered, take)
	takeInStep(m, rest, demand, covered, take)
	return order
}

// splitOffers divides the offers into the hosts that the covering linear program buys, and the rest.
func splitOffers(m *problem.Model, offers, taken []offer, pools []problem.Pool, margin float64) (chosen, rest []offer) {
	if len(offers) < 2 {
		return nil, offers
	}
	var rooms [][]int64
	demands := make([][]int64, m.Units())
	for u := range demands {
		demands[u] = m.Demand(problem.Unit(u))
	}
	// The hosts taken come last, each as a kind of which no more can be bought.
	costs, supply, counts := []float64{}, []float64{}, make([]float64, len(offers))
	for _, o := range offers {
		rooms, costs, supply = append(rooms, m.Room(o.hosts[0])), append(costs, o.cost), append(supply, float64(len(o.hosts)))
	}
	for _, o := range taken {
		rooms, costs, supply = append(rooms, m.Room(o.hosts[0])), append(costs, 0), append(supply, 0)
		counts = append(counts, float64(len(o.hosts)))
	}
	const blur = 0.15
	needs := covering.ShapeNeeds(demands, rooms, blur)
	volume, _ := totals(m)
	for r, amount := range volume {
		need := covering.Need{Amount: amount}
		for _, room := range rooms {
			need.Supply = append(need.Supply, float64(room[r]))
		}
		needs = append(needs, need)
	}
	all, firstOfPools := slices.Concat(offers, taken), len(needs)
	for _, pool := range pools {
		for r, amount := range pool.Demand {
			need := covering.Need{Amount: float64(amount), Supply: make([]float64, len(all))}
			for i, o := range all {
				if pool.Hosts.Has(o.hosts[0]) {
					need.Supply[i] = float64(rooms[i][r])
				}
			}
			needs = append(needs, need)
		}
	}
	for i := range needs {
		needs[i].Amount *= margin
	}
	bought, _ := covering.Solve(covering.Shares(needs, counts), costs, supply)
	level(bought, offers, counts, needs[firstOfPools:])
	for i, o := range offers {
		count := min(len(o.hosts), int(bought[i]+0.3))
		if bought[i] > 1e-6 && len(pools) > 0 {
			// The hosts taken after these are chosen by volume alone, which knows nothing of pools.
			count = max(count, 1)
		}
		if count > 0 {
			chosen = append(chosen, o.with(o.hosts[:count]))
		}
		if count < len(o.hosts) {
			rest = append(rest, o.with(o.hosts[count:]))
		}
	}
	return chosen, rest
}

// level spreads what is bought of each kind of host over its offers, as evenly as the pools' needs
// allow. The linear program sees no difference, and would fill two zones before it began the third.
// That leaves no room for the VMs that rules later send there.
func level(bought []float64, offers []offer, taken []float64, pools []covering.Need) {
	wanted, offered := make([]float64, len(offers)), make([]float64, len(offers))
	for i, o := range offers {
		wanted[o.kind] += bought[i]
		offered[o.kind] += float64(len(o.hosts))
	}
	change := make([]float64, len(offers))
	for i, o := range offers {
		change[i] = wanted[o.kind]*(float64(len(o.hosts))/offered[o.kind]) - bought[i]
	}
	step := 1.0
	for _, need := range pools {
		surplus := floats.Dot(need.Supply[:len(offers)], bought[:len(offers)]) + floats.Dot(need.Supply, taken) - need.Amount
		if loss := -floats.Dot(need.Supply[:len(offers)], change); loss > 1e-9*need.Amount && need.Amount > 0 {
			step = min(step, max(surplus, 0)/loss)
		}
	}
	floats.AddScaled(bought[:len(offers)], step, change)
}

// takeInStep takes all the offers' hosts, each time the best bargain in what is least covered.
func takeInStep(m *problem.Model, offers []offer, demand, covered []float64, take func(problem.HostID)) {
	weights := make([]float64, m.Width())
	for taken := 0; len(offers) > 0; {
		least := math.Inf(1)
		for r := range covered {
			if demand[r] > 0 && slices.ContainsFunc(offers, func(o offer) bool { return m.Room(o.hosts[0])[r] > 0 }) {
				least = min(least, covered[r])
			}
		}
		// A resource that is well ahead of the scarcest one is worth next to nothing.
		for r := range weights {
			if weights[r] = 0; demand[r] > 0 && covered[r] >= least {
				weights[r] = math.Exp(-30*(covered[r]-least)) / demand[r]
			}
		}
		best, bestValue := 0, -1.0
		for i, o := range offers {
			value := 0.0
			for r, room := range m.Room(o.hosts[0]) {
				useful := float64(room)
				if least < 1 {
					// The last host that the demand needs should not be larger than it must.
					useful = min(useful, max(0, 1-covered[r])*demand[r])
				}
				value += weights[r] * useful / o.cost
			}
			if value > bestValue || value == bestValue && o.kind == offers[best].kind && o.left() > offers[best].left() {
				best, bestValue = i, value
			}
		}
		// A large fleet is taken in slices, which keeps this linear.
		hosts := offers[best].hosts
		count := min(len(hosts), 1+taken/1000)
		for _, h := range hosts[:count] {
			take(h)
		}
		taken += count
		if offers[best].hosts = hosts[count:]; count == len(hosts) {
			offers = slices.Delete(offers, best, best+1)
		}
	}
}
