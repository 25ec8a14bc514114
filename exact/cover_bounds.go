package exact

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/covering"
	"github.com/stowage-solver/stowage/internal/whole"
)

// fewest returns how many hosts any one row takes, largest first. It is more than there are if a
// row cannot be met.
func (c *cover) fewest() int64 {
	var forced, all int64
	for _, k := range c.kinds {
		forced, all = forced+k.forced, all+k.count
	}
	fewest, order := forced, make([]int, len(c.kinds))
	for _, row := range c.rows {
		need, count := row.need, forced
		for i, k := range c.kinds {
			order[i] = i
			need -= supplied(k.forced, row.supply[i], need)
		}
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(row.supply[j], row.supply[i]) })
		for _, i := range order {
			if need <= 0 || row.supply[i] == 0 {
				break
			}
			taken := min(c.kinds[i].count-c.kinds[i].forced, ceilDiv(need, row.supply[i]))
			need, count = need-taken*row.supply[i], count+taken
		}
		if need > 0 {
			return all + 1
		}
		fewest = max(fewest, count)
	}
	return fewest
}

// supplied returns what so many hosts give towards a need, without overflow.
func supplied(hosts, each, need int64) int64 {
	if each == 0 || need <= 0 {
		return 0
	}
	return min(hosts, ceilDiv(need, each)) * each
}

// cheapest returns a cost that no choice of hosts goes below.
func (c *cover) cheapest() int64 {
	var fixed, grain int64
	left := c.fewest()
	for _, k := range c.kinds {
		fixed, left = fixed+k.forced*k.cost, left-k.forced
		if k.count > k.forced {
			grain = whole.GCD(k.cost, grain)
		}
	}
	if grain == 0 || left <= 0 {
		return fixed
	}
	var byCount int64
	for _, k := range slices.SortedFunc(slices.Values(c.kinds), func(a, b kind) int { return cmp.Compare(a.cost, b.cost) }) {
		taken := min(left, k.count-k.forced)
		byCount, left = byCount+taken*k.cost, left-taken
	}
	if len(c.kinds) == 1 {
		return fixed + byCount
	}
	byPrices := int64(math.Ceil(c.priced()/float64(grain))) * grain
	return fixed + c.searched(max(byCount, byPrices))
}

// open returns what each row still needs once the forced hosts are on.
func (c *cover) open() []int64 {
	needs := make([]int64, len(c.rows))
	for j, row := range c.rows {
		needs[j] = row.need
		for i, k := range c.kinds {
			needs[j] -= supplied(k.forced, row.supply[i], needs[j])
		}
	}
	return needs
}

// priced returns the Lagrangian bound on the cost of the hosts that are not forced. Put any price
// on each row: what is needed is worth the sum of the prices, and no host is a better bargain than
// its worth less its cost. The linear program gives the best prices, but any would be valid.
func (c *cover) priced() float64 {
	needs := slices.Clone(c.shapes)
	for _, row := range c.rows {
		need := covering.Need{Amount: float64(row.need)}
		for _, supply := range row.supply {
			need.Supply = append(need.Supply, float64(supply))
		}
		needs = append(needs, need)
	}
	costs, supply, forced := make([]float64, len(c.kinds)), make([]float64, len(c.kinds)), make([]float64, len(c.kinds))
	for i, k := range c.kinds {
		costs[i], supply[i], forced[i] = float64(k.cost), float64(k.count-k.forced), float64(k.forced)
	}
	share := covering.Shares(needs, forced)
	_, prices := covering.Solve(share, costs, supply)
	var needed, bargains float64
	for _, price := range prices {
		needed += price
	}
	for i := range c.kinds {
		gain := -costs[i]
		for j, price := range prices {
			gain += price * share[j][i]
		}
		bargains += max(0, gain) * supply[i]
	}
	// The margin is far above the rounding of these sums. An overflow proves nothing.
	if bound := needed - bargains - 1e-11*(needed+bargains); bound > 0 && bound < math.MaxInt64/2 {
		return bound
	}
	return 0
}

// searched returns the least cost of whole hosts that meet every row, or the known bound if there
// are too many choices to try.
func (c *cover) searched(known int64) int64 {
	const mostKinds = 24
	if len(c.kinds) > mostKinds {
		return known
	}
	best, tries := int64(math.MaxInt64), 200_000
	needs := make([][]int64, len(c.kinds)+1)
	for i := range needs {
		needs[i] = c.open()
	}
	var choose func(i int, cost int64)
	choose = func(i int, cost int64) {
		if !slices.ContainsFunc(needs[i], func(need int64) bool { return need > 0 }) {
			best = cost
			return
		}
		if i == len(c.kinds) {
			return
		}
		k := c.kinds[i]
		var useful int64
		for j, need := range needs[i] {
			if supply := c.rows[j].supply[i]; need > 0 && supply > 0 {
				useful = max(useful, ceilDiv(need, supply))
			}
		}
		most, least := min(useful, k.count-k.forced), int64(0)
		if i == len(c.kinds)-1 {
			least = most
		}
		for count := most; count >= least && tries > 0 && best > known; count-- {
			tries--
			if cost+count*k.cost >= best {
				continue
			}
			for j, need := range needs[i] {
				needs[i+1][j] = need - supplied(count, c.rows[j].supply[i], need)
			}
			choose(i+1, cost+count*k.cost)
		}
	}
	choose(0, 0)
	if tries <= 0 || best == math.MaxInt64 {
		return known
	}
	return max(best, known)
}
