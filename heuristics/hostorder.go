package heuristics

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// HostOrder returns the hosts that are not draining, in the order in which to fill them: those
// that are on, and then [CheapestFleet].
func HostOrder(s *problem.State) []problem.HostID {
	goal := slices.IndexFunc(s.Goals, func(form problem.GoalForm) bool { return form.On != nil })
	return CheapestFleet(s.Model, goal, s.On)
}

// CheapestFleet orders the hosts that are not draining so that each prefix is a cheap way to supply
// its share of every resource. The hosts that are taken come first. Costs are those of the goal
// with the given index, or all equal for -1. Among like hosts, those with more VMs now come first.
func CheapestFleet(m *problem.Model, goal int, taken func(problem.HostID) bool) []problem.HostID {
	demand, _ := totals(m)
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

	offers := offersOf(m, goal, others)
	chosen, rest := splitOffers(m, offers, demand, covered)
	takeInStep(m, chosen, demand, covered, take)
	takeInStep(m, rest, demand, covered, take)
	return order
}

// splitOffers divides the offers into a cheap set of hosts that covers the demand, and the rest.
//
// It solves the covering LP roughly, by multiplicative weights: given a price for each resource,
// buy the best bargains until their worth is that of the demand; raise the prices of what that
// leaves short; repeat, and take the mean of what was bought.
func splitOffers(m *problem.Model, offers []offer, demand, covered []float64) (chosen, rest []offer) {
	if len(offers) == 1 {
		return offers, nil
	}
	const rounds = 120
	prices, short := slices.Repeat([]float64{1}, m.Width()), make([]float64, m.Width())
	bought, worth, order := make([]float64, len(offers)), make([]float64, len(offers)), make([]int, len(offers))
	for round := range rounds {
		needed := 0.0
		for r := range prices {
			if short[r] = max(0, 1-covered[r]); demand[r] == 0 {
				short[r] = 0
			}
			needed += prices[r] * short[r]
		}
		for i, o := range offers {
			order[i], worth[i] = i, 0
			for r, room := range m.Room(o.hosts[0]) {
				if short[r] > 0 {
					worth[i] += prices[r] * float64(room) / demand[r]
				}
			}
		}
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(worth[j]*offers[j].appeal, worth[i]*offers[i].appeal) })
		for _, i := range order {
			if needed <= 1e-12 || worth[i] == 0 {
				break
			}
			count := min(float64(len(offers[i].hosts)), needed/worth[i])
			needed -= count * worth[i]
			for r, room := range m.Room(offers[i].hosts[0]) {
				short[r] -= count * float64(room) / max(demand[r], 1)
			}
			if round >= rounds/3 {
				bought[i] += count / (rounds - rounds/3)
			}
		}
		for r := range prices {
			prices[r] *= math.Exp(max(-0.3, min(short[r], 0.3)))
		}
	}
	for i, o := range offers {
		count := min(len(o.hosts), int(bought[i]+0.5))
		if count > 0 {
			chosen = append(chosen, offer{o.hosts[:count], o.appeal})
		}
		if count < len(o.hosts) {
			rest = append(rest, offer{o.hosts[count:], o.appeal})
		}
	}
	return chosen, rest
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
			if value := Size(m.Room(o.hosts[0]), weights) * o.appeal; value > bestValue {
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

// offer is a set of hosts that are nearly alike.
type offer struct {
	hosts []problem.HostID
	// appeal is the share of the demand that fits on such a host, over its cost.
	appeal float64
}

func offersOf(m *problem.Model, goal int, hosts []problem.HostID) []offer {
	cost := func(h problem.HostID) float64 {
		if goal < 0 {
			return 1
		}
		form := &m.Goals[goal]
		if form.Usage != nil {
			return float64(form.On[h] + form.Usage[h])
		}
		return float64(form.On[h])
	}
	natives := make([]int, m.Hosts())
	for _, h := range m.Problem.Current {
		if h != problem.NoHost {
			natives[h]++
		}
	}
	hosts = slices.Clone(hosts)
	slices.SortStableFunc(hosts, func(a, b problem.HostID) int { return cmp.Compare(natives[b], natives[a]) })

	const mostOffers = 1000
	var offers []offer
	var key []byte
	for fineness := 100.0; offers == nil || len(offers) > mostOffers; fineness /= 4 {
		offers = []offer{}
		var table intern.Table
		for _, h := range hosts {
			key = intern.Append(key[:0], int(fineness*math.Log1p(cost(h))), int(m.Problem.Hosts[h].State))
			for _, room := range m.Room(h) {
				key = intern.Append(key, int(fineness*math.Log1p(float64(room))))
			}
			id, isNew := table.ID(key)
			if isNew {
				offers = append(offers, offer{})
			}
			offers[id].hosts = append(offers[id].hosts, h)
		}
	}
	weights := Scarcity(m)
	for i := range offers {
		h := offers[i].hosts[0]
		offers[i].appeal = fittingShare(m, h, weights) / (cost(h) + 1e-9)
	}
	return offers
}

// fittingShare estimates how much of the demand comes in units that fit on the host.
func fittingShare(m *problem.Model, h problem.HostID, weights []float64) float64 {
	const samples = 200
	fitting, all := math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64
	for u := 0; u < m.Units(); u += 1 + m.Units()/samples {
		demand := m.Demand(problem.Unit(u))
		size := Size(demand, weights)
		if all += size; problem.Fits(demand, m.Room(h)) {
			fitting += size
		}
	}
	return fitting / all
}
