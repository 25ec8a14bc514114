package exact

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// clique returns the size of a large set of a part's units of which no two can share a host, for
// their size or for a rule. It grows one greedily from each of the units with the most conflicts.
func (x *relaxation) clique(p *part) int64 {
	const mostUnits, starts = 600, 12
	largest := make([]int64, x.Width())
	for _, h := range p.hosts {
		for r, room := range x.roomOf(h) {
			largest[r] = max(largest[r], room)
		}
	}
	units := x.likeliestToClash(p.units, largest, mostUnits)
	conflict := make([][]bool, len(units))
	degree, order := make([]int, len(units)), make([]int, len(units))
	for i, u := range units {
		conflict[i], order[i] = make([]bool, len(units)), i
		for j, v := range units[:i] {
			if x.tooLargeTogether(u, v, largest) || x.rulesBind() && x.Clash(u, v) {
				conflict[i][j], conflict[j][i] = true, true
				degree[i], degree[j] = degree[i]+1, degree[j]+1
			}
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return degree[j] - degree[i] })
	most := 0
	for _, start := range order[:min(len(order), starts)] {
		members := []int{start}
		for _, i := range order {
			if !slices.ContainsFunc(members, func(j int) bool { return !conflict[i][j] }) {
				members = append(members, i)
			}
		}
		most = max(most, len(members))
	}
	return int64(most)
}

// likeliestToClash returns up to so many of the units that are large or have rivals.
func (x *relaxation) likeliestToClash(units []problem.Unit, room []int64, most int) []problem.Unit {
	type rated struct {
		unit   problem.Unit
		rating float64
	}
	var likely []rated
	for _, u := range units {
		share := 0.0
		for r, quantity := range x.Demand(u) {
			share = max(share, float64(quantity)/float64(max(room[r], 1)))
		}
		if rivals := x.Rivals(u); share > 0.25 || rivals > 0 {
			likely = append(likely, rated{u, share + float64(rivals)})
		}
	}
	slices.SortFunc(likely, func(a, b rated) int { return cmp.Or(cmp.Compare(b.rating, a.rating), cmp.Compare(a.unit, b.unit)) })
	chosen := make([]problem.Unit, min(len(likely), most))
	for i := range chosen {
		chosen[i] = likely[i].unit
	}
	return chosen
}

func (x *relaxation) tooLargeTogether(u, v problem.Unit, room []int64) bool {
	other := x.Demand(v)
	for r, quantity := range x.Demand(u) {
		if quantity+other[r] > room[r] {
			return true
		}
	}
	return false
}
