package exact

import (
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
