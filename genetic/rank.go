package genetic

import (
	"cmp"
	"math"
	"slices"
)

// Ranking returns the indices of the survivors, best first: keep of them, or all if there are fewer.
type Ranking func(all []Fitness, keep int) []int

// Lexicographic ranks by the first objective, then by the second, and so on. Ties keep their order.
func Lexicographic(all []Fitness, keep int) []int {
	return sorted(all)[:min(keep, len(all))]
}

// NonDominated returns the Pareto front in lexicographic order, with the first index of each distinct point. If nothing
// is feasible, it is the front of those with the least Breach.
func NonDominated(all []Fitness) []int {
	var front []int
	for _, i := range sorted(all) {
		if !coveredBy(all, front, i) {
			front = append(front, i)
		}
	}
	return front
}

// NSGA2 ranks by Pareto front and, within a front, by falling crowding distance (Deb et al., 2002). Unlike in the paper,
// a copy of a point counts as dominated by it, so that copies cannot crowd out the rest.
func NSGA2(all []Fitness, keep int) []int {
	feasible, infeasible := split(all)
	var fronts [][]int
	for _, i := range feasible {
		level := slices.IndexFunc(fronts, func(front []int) bool { return !coveredBy(all, front, i) })
		if level < 0 {
			level = len(fronts)
			fronts = append(fronts, nil)
		}
		fronts[level] = append(fronts[level], i)
	}
	order := make([]int, 0, len(all))
	distance := make([]float64, len(all))
	for _, front := range fronts {
		addCrowding(all, slices.Clone(front), distance)
		slices.SortStableFunc(front, func(a, b int) int { return cmp.Compare(distance[b], distance[a]) })
		order = append(order, front...)
	}
	return append(order, infeasible...)[:min(keep, len(all))]
}

// addCrowding adds to each member's distance the normalised gaps between its neighbours. It reorders front.
func addCrowding(all []Fitness, front []int, distance []float64) {
	for k := range all[front[0]].Objectives {
		value := func(place int) float64 { return all[front[place]].Objectives[k] }
		slices.SortStableFunc(front, func(a, b int) int { return cmp.Compare(all[a].Objectives[k], all[b].Objectives[k]) })
		last := len(front) - 1
		span := value(last) - value(0)
		if span == 0 {
			continue
		}
		distance[front[0]], distance[front[last]] = math.Inf(1), math.Inf(1)
		for place := 1; place < last; place++ {
			distance[front[place]] += (value(place+1) - value(place-1)) / span
		}
	}
}

// sorted lists all indices by Breach, then lexicographically. Nothing in it dominates anything before it.
func sorted(all []Fitness) []int {
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(all[a].Breach, all[b].Breach), slices.Compare(all[a].Objectives, all[b].Objectives), a-b)
	})
	return order
}

// split cuts the sorted indices where the infeasible ones start.
func split(all []Fitness) (feasible, infeasible []int) {
	order := sorted(all)
	if first := slices.IndexFunc(order, func(i int) bool { return all[i].Breach > 0 }); first >= 0 {
		return order[:first], order[first:]
	}
	return order, nil
}

// covers reports whether a equals or dominates b. A smaller Breach dominates whatever the objectives are.
func covers(a, b Fitness) bool {
	if a.Breach != b.Breach {
		return a.Breach < b.Breach
	}
	for k := range min(len(a.Objectives), len(b.Objectives)) {
		if a.Objectives[k] > b.Objectives[k] {
			return false
		}
	}
	return true
}

func coveredBy(all []Fitness, front []int, i int) bool {
	return slices.ContainsFunc(front, func(j int) bool { return covers(all[j], all[i]) })
}
