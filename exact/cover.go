package exact

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/covering"
	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// kind is a set of hosts with the same room, cells and cost.
type kind struct {
	room          []int64
	cost          int64
	count, forced int64
	hosts         []problem.HostID
	// pools has a bit for each pool that the hosts are in.
	pools int64
}

// row says that the hosts left on must supply a need, each by the amount given for its kind.
type row struct {
	need   int64
	supply []int64
}

// cover is the question which hosts of a part to leave on, so that every row is met.
type cover struct {
	kinds []kind
	rows  []row
	// shapes are further rows for a mixed fleet, which only the linear program uses.
	shapes []covering.Need
}

func (x *relaxation) coverOf(p *part, on []int64) *cover {
	c := &cover{}
	var table intern.Table
	var key []byte
	pools := x.Pools(p.units)
	for _, h := range p.hosts {
		cost := int64(1)
		if on != nil {
			cost = on[h]
		}
		key = intern.Append(intern.Append(key[:0], cost, problem.PoolsOf(pools, h), int64(x.Division(h))), x.roomOf(h)...)
		id, isNew := table.ID(key)
		if isNew {
			c.kinds = append(c.kinds, kind{room: x.roomOf(h), cost: cost, pools: problem.PoolsOf(pools, h)})
		}
		c.kinds[id].count++
		c.kinds[id].hosts = append(c.kinds[id].hosts, h)
		if x.forced[h] {
			c.kinds[id].forced++
		}
	}
	if len(p.units) == 0 {
		return c
	}
	if p.clique == 0 {
		p.clique = max(1, x.clique(p))
	}
	c.rows = append(c.rows, row{need: max(p.spread, p.clique), supply: slices.Repeat([]int64{1}, len(c.kinds))})
	sizes := make([]int64, len(p.units))
	for r := range x.Width() {
		for i, u := range p.units {
			sizes[i] = x.Demand(u)[r]
		}
		c.addResource(r, sizes)
	}
	if p.cells == nil {
		p.cells = x.cellMeasures(p.units, p.hosts)
	}
	for _, m := range p.cells {
		need, _ := m.weigh(p.units, nil)
		supply := make([]int64, len(c.kinds))
		for k, kind := range c.kinds {
			for _, h := range kind.hosts {
				supply[k] = max(supply[k], m.host(h))
			}
		}
		c.rows = append(c.rows, row{need, supply})
	}
	for i, pool := range pools {
		for r, need := range pool.Demand {
			supply := make([]int64, len(c.kinds))
			for k, kind := range c.kinds {
				supply[k] = kind.room[r] * (kind.pools >> i & 1)
			}
			c.rows = append(c.rows, row{need, supply})
		}
	}
	if len(c.kinds) > 1 && on != nil {
		var rooms [][]int64
		demands := make([][]int64, len(p.units))
		for i, u := range p.units {
			demands[i] = x.Demand(u)
		}
		for _, k := range c.kinds {
			rooms = append(rooms, k.room)
		}
		c.shapes = covering.ShapeNeeds(demands, rooms, 0)
	}
	return c
}

// addResource adds the row for a resource's volume, and the strongest that a dual feasible
// function makes of it.
func (c *cover) addResource(r int, sizes []int64) {
	var largest int64
	for _, k := range c.kinds {
		largest = max(largest, k.room[r])
	}
	rowOf := func(need int64, f func(int64) int64) row {
		supply := make([]int64, len(c.kinds))
		for i, k := range c.kinds {
			supply[i] = f(k.room[r])
		}
		return row{need, supply}
	}
	volume := sum(sizes)
	if volume == 0 {
		return
	}
	c.rows = append(c.rows, rowOf(volume, func(size int64) int64 { return size }))
	if f, need := strongestFunction(sizes, largest); f != nil {
		c.rows = append(c.rows, rowOf(need, f))
	}
}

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
			grain = gcd(k.cost, grain)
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
