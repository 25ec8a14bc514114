package heuristics

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Fleet is what a policy needs that ranks the hosts in use by a key of its own, and takes an empty
// host only if none of them will do.
type Fleet struct {
	InUse *HostIndex

	s     *problem.State
	empty *HostIndex
	key   func(problem.HostID) float64
	// position is each host's place in the order of preference, or -1.
	position []int32
}

// NewFleet indexes the hosts, which are in order of preference.
func NewFleet(s *problem.State, hosts []problem.HostID, key func(problem.HostID) float64) *Fleet {
	f := &Fleet{InUse: NewHostIndex(s), s: s, empty: NewHostIndex(s), key: key, position: slices.Repeat([]int32{-1}, s.Hosts())}
	for at, h := range hosts {
		f.position[h] = int32(at)
		f.Changed(h)
	}
	return f
}

// Changed takes note of a host's new load or key.
func (f *Fleet) Changed(h problem.HostID) {
	switch {
	case f.position[h] < 0:
	case f.s.On(h):
		f.empty.Remove(h)
		f.InUse.Set(h, f.key(h))
	default:
		f.InUse.Remove(h)
		f.empty.Set(h, float64(f.position[h]))
	}
}

// Settle moves a unit to a host, or for NoHost to the first empty one that accepts it, if any.
func (f *Fleet) Settle(u problem.Unit, h problem.HostID) {
	if h == problem.NoHost {
		h = f.empty.First(u, 0)
	}
	if h != problem.NoHost {
		f.s.Move(u, h)
		f.Changed(h)
	}
}
