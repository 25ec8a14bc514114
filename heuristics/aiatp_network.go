package heuristics

import (
	"cmp"
	"slices"
	"sort"

	"github.com/stowage-solver/stowage/problem"
)

// hostRow is hosts in an order, with an index for first fit.
type hostRow struct {
	order []problem.HostID
	// position is -1 for a host that is not in the row.
	position []int32
	index    *fitIndex
}

func newHostRow(s *problem.State, order []problem.HostID) *hostRow {
	row := &hostRow{order: order, position: slices.Repeat([]int32{-1}, s.Hosts()), index: newFitIndex(s, order)}
	for at, h := range order {
		row.position[h] = int32(at)
	}
	return row
}

func (row *hostRow) changed(h problem.HostID) {
	if h != problem.NoHost && row.position[h] >= 0 {
		row.index.refresh(int(row.position[h]) / hostsPerBlock)
	}
}

// first returns the first position from a given one whose host accepts a unit and may have room
// for a demand, or the number of hosts.
func (row *hostRow) first(u problem.Unit, demand []int64, from int) int {
	clear(row.index.need)
	row.index.raise(row.index.need, demand)
	return row.index.find(u, from)
}

// networkTree is a row in which the hosts of each rack, pod and so on are next to each other.
type networkTree struct {
	*hostRow
	problem *problem.Problem
}

func newNetworkTree(s *problem.State, hosts []problem.HostID) *networkTree {
	tree, order := &networkTree{problem: s.Problem}, slices.Clone(hosts)
	slices.SortStableFunc(order, func(a, b problem.HostID) int { return tree.compare(a, b, 1) })
	tree.hostRow = newHostRow(s, order)
	return tree
}

// compare orders hosts by their branches. Those at most a distance apart are equal.
func (tree *networkTree) compare(a, b problem.HostID, distance int) int {
	p := tree.problem
	for _, label := range slices.Backward(p.Topology[distance-1:]) {
		if order := cmp.Compare(p.Hosts[a].Labels[label], p.Hosts[b].Labels[label]); order != 0 {
			return order
		}
	}
	return 0
}

// within returns the range of positions of the hosts that are at most a distance, from 1, from one.
func (tree *networkTree) within(h problem.HostID, distance int) (from, to int) {
	from = sort.Search(len(tree.order), func(at int) bool { return tree.compare(tree.order[at], h, distance) >= 0 })
	to = sort.Search(len(tree.order), func(at int) bool { return tree.compare(tree.order[at], h, distance) > 0 })
	return from, to
}
