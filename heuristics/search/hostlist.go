package search

import (
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// hostList is a set of hosts that can be added to, taken from and sampled in constant time.
type hostList struct {
	hosts []problem.HostID
	// position is each host's index in hosts, or -1.
	position []int32
}

func newHostList(hosts int) hostList {
	return hostList{position: slices.Repeat([]int32{-1}, hosts)}
}

func (l *hostList) has(h problem.HostID) bool { return l.position[h] >= 0 }

// set adds or removes a host.
func (l *hostList) set(h problem.HostID, member bool) {
	switch at := l.position[h]; {
	case member && at < 0:
		l.position[h] = int32(len(l.hosts))
		l.hosts = append(l.hosts, h)
	case !member && at >= 0:
		last := l.hosts[len(l.hosts)-1]
		l.hosts[at], l.position[last] = last, at
		l.hosts, l.position[h] = l.hosts[:len(l.hosts)-1], -1
	}
}

func (l *hostList) clear() {
	for _, h := range l.hosts {
		l.position[h] = -1
	}
	l.hosts = l.hosts[:0]
}

// random is a generator whose small helpers inline.
type random struct{ source rand.PCG }

func (r *random) word() uint64 { return r.source.Uint64() }

// below returns a number from 0 to n-1, for n below 2^32.
func (r *random) below(n int) int { return int(r.word() >> 32 * uint64(n) >> 32) }

// fraction returns a number from 0 up to 1.
func (r *random) fraction() float64 { return float64(r.word()>>11) / (1 << 53) }

func pick[T problem.HostID | problem.Unit](r *random, from []T) T { return from[r.below(len(from))] }

func shuffle[T problem.HostID | problem.Unit](r *random, list []T) {
	for i := len(list) - 1; i > 0; i-- {
		j := r.below(i + 1)
		list[i], list[j] = list[j], list[i]
	}
}
