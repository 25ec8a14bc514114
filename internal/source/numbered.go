package source

import (
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/problem"
)

// Numbered returns the name of the member of a group at an index: web-1 for index 0.
func Numbered(group string, index int) string { return group + "-" + strconv.Itoa(index+1) }

// AppendHosts adds equal hosts for a format that names none: host-1, host-2, ...
func AppendHosts(hosts []problem.Host, count int, capacity []int64) []problem.Host {
	hosts = slices.Grow(hosts, count)
	for range count {
		hosts = append(hosts, problem.Host{Name: Numbered("host", len(hosts)), Capacity: capacity, Cost: 1})
	}
	return hosts
}
