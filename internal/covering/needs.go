package covering

import (
	"cmp"
	"slices"
)

// Need says that the hosts chosen must supply an amount, each kind so much.
type Need struct {
	Amount float64
	Supply []float64
}

// ShapeNeeds returns what a mixed fleet must supply beyond the volume of each resource, for VMs
// with the given demands on hosts with the given rooms.
//
// Each need measures demands and rooms by a superadditive function, so it holds for every packing.
// One kind is the lesser of two resources at some exchange rate: it keeps the spare memory of one
// host from serving VMs that run on the CPU of another. The other counts only sizes above some
// host's room, which only larger hosts can take.
//
// A blur of 0 gives needs that are certain. One up to 1 treats the VMs as that much more alike, for
// a fleet that can be packed without sorting them perfectly.
func ShapeNeeds(demands, rooms [][]int64, blur float64) []Need {
	if len(demands) == 0 || !slices.ContainsFunc(rooms, func(room []int64) bool { return !slices.Equal(room, rooms[0]) }) {
		return nil
	}
	var needs []Need
	total := make([]int64, len(rooms[0]))
	for _, demand := range demands {
		for r, quantity := range demand {
			total[r] += quantity
		}
	}
	add := func(blur float64, measure func(quantities []int64) float64) {
		need := Need{Supply: make([]float64, len(rooms))}
		for _, demand := range demands {
			need.Amount += measure(demand)
		}
		need.Amount += blur * (measure(total) - need.Amount)
		for k, room := range rooms {
			need.Supply[k] = measure(room)
		}
		if need.Amount > 0 {
			needs = append(needs, need)
		}
	}
	resources := scarcest(total, rooms)
	for i, r := range resources {
		for _, s := range resources[:i] {
			for _, rate := range rates(demands, r, s) {
				add(blur, func(q []int64) float64 { return min(rate*float64(q[r]), float64(q[s])) })
			}
		}
		for _, threshold := range thresholds(demands, rooms, r) {
			add(0, func(q []int64) float64 {
				if q[r] <= threshold {
					return 0
				}
				return float64(q[r])
			})
		}
	}
	return needs
}

// scarcest returns the few resources of which the demand is the largest part of the rooms.
func scarcest(total []int64, rooms [][]int64) []int {
	const most = 4
	width := len(rooms[0])
	share, resources := make([]float64, width), make([]int, width)
	for r := range width {
		var room float64
		for _, c := range rooms {
			room += float64(c[r])
		}
		resources[r], share[r] = r, float64(total[r])/max(room, 1)
	}
	slices.SortStableFunc(resources, func(r, s int) int { return cmp.Compare(share[s], share[r]) })
	return resources[:min(width, most)]
}

// rates returns quantiles of how much of s the demands take for each unit of r.
func rates(demands [][]int64, r, s int) []float64 {
	const sampled = 2000
	var all []float64
	for i := 0; i < len(demands); i += 1 + len(demands)/sampled {
		if d := demands[i]; d[r] > 0 && d[s] > 0 {
			all = append(all, float64(d[s])/float64(d[r]))
		}
	}
	slices.Sort(all)
	var chosen []float64
	for _, quantile := range []float64{0, 0.02, 0.07, 0.15, 0.25, 0.37, 0.5, 0.63, 0.75, 0.85, 0.93, 0.98, 1} {
		if len(all) > 0 {
			chosen = append(chosen, all[int(quantile*float64(len(all)-1))])
		}
	}
	return slices.Compact(chosen)
}

// thresholds returns a few of the rooms that some demand exceeds.
func thresholds(demands, rooms [][]int64, r int) []int64 {
	const most = 8
	largest := slices.MaxFunc(demands, func(a, b []int64) int { return cmp.Compare(a[r], b[r]) })[r]
	var all []int64
	for _, room := range rooms {
		if room[r] > 0 && room[r] < largest {
			all = append(all, room[r])
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	var chosen []int64
	for i := len(all) - 1; i >= 0; i -= 1 + len(all)/most {
		chosen = append(chosen, all[i])
	}
	return chosen
}

// Shares returns, for each need that the hosts already chosen leave open, the part of it that one
// host of each kind meets.
func Shares(needs []Need, chosen []float64) [][]float64 {
	var shares [][]float64
	for _, need := range needs {
		// The margin is above the rounding of a million terms, and only weakens the need.
		open := need.Amount * (1 - 1e-9)
		for k, count := range chosen {
			open -= count * need.Supply[k]
		}
		if open <= 0 {
			continue
		}
		row := make([]float64, len(need.Supply))
		for k, supply := range need.Supply {
			row[k] = min(supply, open) / open
		}
		shares = append(shares, row)
	}
	return shares
}
