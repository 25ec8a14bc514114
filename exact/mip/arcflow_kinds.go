package mip

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// maxFlowRules limits the dimensions that rules add to the resources.
const maxFlowRules = 200

// flowShape is units that the model cannot tell apart.
type flowShape struct {
	size  []int64
	units []problem.Unit
}

// flowType is hosts that the model cannot tell apart.
type flowType struct {
	room  []int64
	hosts []problem.HostID
}

// flowDimension is a rule stated as one more resource.
type flowDimension struct {
	size map[problem.Unit]int64
	room func(problem.HostID) int64
}

// flowDimensions has one dimension for each set of hosts that units are confined to, and one for each
// limit. Units of no size count as confined, so that every arc of the graph uses some room.
func flowDimensions(m *problem.Model) ([]flowDimension, error) {
	var dimensions []flowDimension
	byTargets := map[int]int{}
	for u := range problem.Unit(m.Units()) {
		if !m.Restricted(u) && slices.ContainsFunc(m.Demand(u), func(quantity int64) bool { return quantity > 0 }) {
			continue
		}
		hosts, id := m.Targets(u)
		if _, known := byTargets[id]; !known {
			byTargets[id] = len(dimensions)
			dimensions = append(dimensions, flowDimension{map[problem.Unit]int64{}, func(h problem.HostID) int64 {
				if hosts.Has(h) {
					return int64(m.Units())
				}
				return 0
			}})
		}
		dimensions[byTargets[id]].size[u] = 1
	}
	for _, limit := range m.Limits {
		dimension := flowDimension{map[problem.Unit]int64{}, func(problem.HostID) int64 { return int64(limit.Max) }}
		for _, vm := range limit.Of {
			dimension.size[m.UnitOf(vm)]++
		}
		dimensions = append(dimensions, dimension)
	}
	if len(dimensions) > maxFlowRules {
		return nil, fmt.Errorf("it has more than %d different rules", maxFlowRules)
	}
	return dimensions, nil
}

// flowTypes groups the active hosts by their room, and by what each goal charges for using them.
func flowTypes(empty *problem.State, dimensions []flowDimension) []flowType {
	var types []flowType
	known := map[string]int{}
	for h := range problem.HostID(empty.Hosts()) {
		if empty.Problem.Hosts[h].State != problem.Active {
			continue
		}
		var room []int64
		for _, quantity := range empty.Room(h) {
			room = append(room, max(quantity, 0))
		}
		for _, dimension := range dimensions {
			room = append(room, dimension.room(h))
		}
		key := flowKey(room)
		for g := range empty.Goals {
			key += flowKey(nil, flowCharge(empty, g, h))
		}
		if _, has := known[key]; !has {
			known[key] = len(types)
			types = append(types, flowType{room: room})
		}
		types[known[key]].hosts = append(types[known[key]].hosts, h)
	}
	return types
}

// flowCharge returns what a goal's score gains when a host gets its first VM.
func flowCharge(empty *problem.State, g int, h problem.HostID) int64 {
	if empty.On(h) || empty.Goals[g].On == nil {
		return 0
	}
	return empty.Goals[g].On[h]
}

// flowShapes groups the units by size. The largest come first, which keeps the graph small.
func flowShapes(m *problem.Model, dimensions []flowDimension, types []flowType) []flowShape {
	var shapes []flowShape
	known := map[string]int{}
	for u := range problem.Unit(m.Units()) {
		size := slices.Clone(m.Demand(u))
		for _, dimension := range dimensions {
			size = append(size, dimension.size[u])
		}
		key := flowKey(size, int64(len(m.Members(u))))
		if _, has := known[key]; !has {
			known[key] = len(shapes)
			shapes = append(shapes, flowShape{size: size})
		}
		shapes[known[key]].units = append(shapes[known[key]].units, u)
	}
	largest := slices.Repeat([]int64{1}, m.Width())
	for _, t := range types {
		for r := range largest {
			largest[r] = max(largest[r], t.room[r])
		}
	}
	share := func(shape flowShape) (total float64) {
		for r, room := range largest {
			total += float64(shape.size[r]) / float64(room)
		}
		return total
	}
	slices.SortStableFunc(shapes, func(a, b flowShape) int { return cmp.Compare(share(b), share(a)) })
	return shapes
}

// flowKey returns a key for a map that stands for some numbers.
func flowKey(numbers []int64, more ...int64) string {
	key := make([]byte, 0, 64)
	for _, list := range [][]int64{numbers, more} {
		for _, number := range list {
			key = binary.AppendVarint(key, number)
		}
	}
	return string(key)
}
