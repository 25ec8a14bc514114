package exact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/internal/patterns"
	"github.com/stowage-solver/stowage/problem"
)

// measure values some units and hosts so that no host holds units worth more than itself.
type measure struct {
	unit func(problem.Unit) int64
	host func(problem.HostID) int64
	// resources are those that it is about.
	resources []int
	// cell is the worth of the best cell, or 0 for a measure of the hosts' totals.
	cell int64
}

// weigh returns what the units and the hosts are worth.
func (m measure) weigh(units []problem.Unit, hosts []problem.HostID) (need, supply int64) {
	for _, u := range units {
		need += m.unit(u)
	}
	for _, h := range hosts {
		supply += m.host(h)
	}
	return need, supply
}

// cellPool forgets which host a cell is on. What is left is bin packing, of the VMs' shares in the cells.
// A resource that a host does not divide is there in full in each of its cells, and a host with no
// cells is one. Sizes and rooms have only the resources that some host divides.
type cellPool struct {
	resources []int
	patterns.Instance
	// itemOf is by VM, and kindsOf lists the kind of each cell of a host.
	itemOf  map[problem.VMID]int32
	kindsOf map[problem.HostID][]int32
	pieces  int64
}

func (x *relaxation) poolCells(units []problem.Unit, hosts []problem.HostID) *cellPool {
	c := &cellPool{itemOf: map[problem.VMID]int32{}, kindsOf: map[problem.HostID][]int32{}}
	for _, h := range hosts {
		c.resources = append(c.resources, x.DividedResources(h)...)
	}
	slices.Sort(c.resources)
	c.resources = slices.Compact(c.resources)
	whole := c.addKinds(x.Model, hosts)
	var shapes intern.Table
	var key []byte
	size := make([]int64, len(c.resources))
	for _, u := range units {
		for _, vm := range x.Members(u) {
			share, cells := x.CellNeed(vm)
			for i, r := range c.resources {
				// Shares are rounded up only where a host divides them.
				if size[i] = share[r]; whole[i] {
					size[i] = x.Problem.VMs[vm].Demand[r] / int64(cells)
				}
			}
			if sum(size) == 0 {
				continue
			}
			key = intern.Append(key[:0], size...)
			id, isNew := shapes.ID(key)
			if isNew {
				c.Items = append(c.Items, patterns.Item{Size: slices.Clone(size)})
			}
			c.Items[id].Count += int64(cells)
			c.Items[id].Most = c.Items[id].Count
			c.itemOf[vm], c.pieces = id, c.pieces+int64(cells)
		}
	}
	return c
}

// addKinds reports, for each of the pool's resources, whether some host has it undivided.
func (c *cellPool) addKinds(m *problem.Model, hosts []problem.HostID) (whole []bool) {
	var kinds intern.Table
	var key []byte
	whole, room := make([]bool, len(c.resources)), make([]int64, len(c.resources))
	for _, h := range hosts {
		for cell := range max(1, m.CellCount(h)) {
			for i, r := range c.resources {
				if room[i] = m.Room(h)[r]; slices.Contains(m.DividedResources(h), r) {
					room[i] = m.Problem.Hosts[h].Cells[cell][r]
				} else if room[i] > 0 {
					whole[i] = true
				}
			}
			if !slices.ContainsFunc(room, func(quantity int64) bool { return quantity > 0 }) {
				continue
			}
			key = intern.Append(key[:0], room...)
			id, isNew := kinds.ID(key)
			if isNew {
				c.Kinds = append(c.Kinds, patterns.Kind{Room: slices.Clone(room)})
			}
			c.Kinds[id].Count++
			c.kindsOf[h] = append(c.kindsOf[h], id)
		}
	}
	return whole
}

// cellMeasures returns what dual feasible functions and the pattern program make of the hosts' cells.
func (x *relaxation) cellMeasures(units []problem.Unit, hosts []problem.HostID) []measure {
	if !x.Divided() || x.breached {
		return nil
	}
	c := x.poolCells(units, hosts)
	if len(c.Items) == 0 || len(c.Kinds) == 0 {
		return nil
	}
	var measures []measure
	add := func(resources []int, values, most []int64) {
		measures = append(measures, measure{
			resources: resources, cell: slices.Max(most),
			unit: func(u problem.Unit) (worth int64) {
				for _, vm := range x.Members(u) {
					if item, has := c.itemOf[vm]; has {
						_, cells := x.CellNeed(vm)
						worth += int64(cells) * values[item]
					}
				}
				return worth
			},
			host: func(h problem.HostID) (worth int64) {
				for _, kind := range c.kindsOf[h] {
					worth += most[kind]
				}
				return worth
			},
		})
	}
	if best, found := c.valueByPatterns(); found {
		add(c.resources, best.Values, best.Most)
	}
	for i := range c.resources {
		if values, most := c.valueByFunction(i, len(hosts)); values != nil {
			add(c.resources[i:i+1], values, most)
		}
	}
	return measures
}

// valueByFunction values one resource by its strongest dual feasible function, or else as it is.
func (c *cellPool) valueByFunction(i, hosts int) (values, most []int64) {
	var capacity int64
	for _, kind := range c.Kinds {
		capacity = max(capacity, kind.Room[i])
	}
	if capacity == 0 || capacity > 1<<56/int64(hosts*problem.MaxCells) {
		return nil, nil
	}
	sizes := make([]int64, 0, c.pieces)
	for _, item := range c.Items {
		for range item.Count {
			sizes = append(sizes, item.Size[i])
		}
	}
	f, _ := strongestFunction(sizes, capacity)
	if f == nil {
		f = func(size int64) int64 { return size }
	}
	for _, item := range c.Items {
		values = append(values, f(item.Size[i]))
	}
	for _, kind := range c.Kinds {
		most = append(most, f(kind.Room[i]))
	}
	return values, most
}

// valueByPatterns asks the pattern program how few cells hold the shares, were there no end of each
// kind, and returns the valuation on its way that leaves the real cells the shortest.
func (c *cellPool) valueByPatterns() (best patterns.Valuation, found bool) {
	const mostItems, mostKinds, mostPieces = 130, 40, 1 << 22
	if len(c.Items) > mostItems || len(c.Kinds) > mostKinds || c.pieces > mostPieces {
		return best, false
	}
	endless := patterns.Instance{Items: c.Items, Kinds: slices.Clone(c.Kinds)}
	cost := 0.0
	for i := range c.resources {
		largest := 1.0
		for _, kind := range c.Kinds {
			largest = max(largest, float64(kind.Room[i]))
		}
		for k, kind := range c.Kinds {
			endless.Kinds[k].Cost += float64(kind.Room[i]) / largest
			endless.Kinds[k].Count = c.pieces
		}
		for _, item := range c.Items {
			cost += float64(item.Size[i]) * float64(item.Count) / largest
		}
	}
	tightest := 0.0
	patterns.New(endless, nil, cost, patterns.NewBudget(context.Background(), 20_000_000, 1)).Converge(false, func(v patterns.Valuation) {
		supply := 1.0
		for k, kind := range c.Kinds {
			supply += float64(kind.Count) * float64(v.Most[k])
		}
		if tightness := float64(v.Total) / supply; tightness > tightest && supply < 1<<62 {
			best, tightest = v, tightness
		}
	}, func(bool) bool { return false })
	return best, tightest > 0
}

// tooFewCells compares the shares of the VMs that are confined to some hosts with those hosts' cells.
func (x *relaxation) tooFewCells() string {
	if !x.Divided() {
		return ""
	}
	for _, e := range slices.Backward(x.enclosures(x.unitsWhere(func(u problem.Unit) bool { return x.placed[u] }))) {
		for _, m := range x.cellMeasures(e.units, e.hosts) {
			if need, supply := m.weigh(e.units, e.hosts); need > supply && m.cell > 0 {
				return x.cellShortage(e, m, need, supply)
			}
		}
	}
	return ""
}

func (x *relaxation) cellShortage(e enclosure, m measure, need, supply int64) string {
	p, who, have := x.Problem, "the VMs", "have"
	if len(e.hosts) < len(x.usable) {
		first := e.units[slices.IndexFunc(e.units, func(u problem.Unit) bool { return m.unit(u) > 0 })]
		who = p.VMs[x.Members(first)[0]].Name + " and the VMs limited to the same hosts"
	}
	var names []string
	for _, r := range m.resources {
		names = append(names, p.Resources[r].Name)
	}
	noun := p.CellNoun(m.resources...)
	unlike := func(h problem.HostID) bool { return m.host(h) > 0 && m.host(h) != m.cell*int64(x.CellCount(h)) }
	if slices.ContainsFunc(e.hosts, unlike) {
		have = "have as much as"
	}
	reason := fmt.Sprintf("%s need at least %d %ss, as no share of %s can be split between two, and the hosts open to them %s %d",
		who, ceilDiv(need, m.cell), noun, strings.Join(names, " and "), have, supply/m.cell)
	if _, fewest := x.heaviest(e.units, m, need-supply); fewest > 1 && !p.Running() {
		reason += fmt.Sprintf(": at least %d VMs must be left out", fewest)
	}
	return reason
}
