package heuristics

import (
	"cmp"
	"slices"
	"sort"

	"github.com/stowage-solver/stowage/problem"
)

// networkTree is an index in which the hosts of each rack, pod and so on are next to each other.
type networkTree struct {
	*fitIndex
	problem *problem.Problem
}

func newNetworkTree(s *problem.State, hosts []problem.HostID) *networkTree {
	tree, order := &networkTree{problem: s.Problem}, slices.Clone(hosts)
	slices.SortStableFunc(order, func(a, b problem.HostID) int { return tree.compare(a, b, 1) })
	tree.fitIndex = newFitIndex(s, order)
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
	from = sort.Search(len(tree.hosts), func(at int) bool { return tree.compare(tree.hosts[at], h, distance) >= 0 })
	to = sort.Search(len(tree.hosts), func(at int) bool { return tree.compare(tree.hosts[at], h, distance) > 0 })
	return from, to
}
