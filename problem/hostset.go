package problem

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// HostSet is a set of one problem's hosts.
type HostSet struct {
	words []uint64
	hosts int
}

// NewHostSet returns an empty set for a problem with that many hosts.
func NewHostSet(hosts int) HostSet {
	return HostSet{words: make([]uint64, (hosts+63)/64), hosts: hosts}
}

// Add puts a host in the set.
func (s HostSet) Add(h HostID) { s.words[uint32(h)/64] |= 1 << (uint32(h) % 64) }

// Has reports whether the set holds the host.
func (s HostSet) Has(h HostID) bool { return s.words[uint32(h)/64]&(1<<(uint32(h)%64)) != 0 }

// Len returns how many hosts the set holds.
func (s HostSet) Len() int {
	count := 0
	for _, word := range s.words {
		count += bits.OnesCount64(word)
	}
	return count
}

// All yields the hosts in rising order.
func (s HostSet) All() iter.Seq[HostID] {
	return func(yield func(HostID) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(HostID(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Covers reports whether the set holds all of another.
func (s HostSet) Covers(other HostSet) bool {
	for i, word := range other.words {
		if word&^s.words[i] != 0 {
			return false
		}
	}
	return true
}

// Complement returns the hosts that the set lacks.
func (s HostSet) Complement() HostSet {
	other := NewHostSet(s.hosts)
	for i, word := range s.words {
		other.words[i] = ^word
	}
	if used := s.hosts % 64; used != 0 {
		other.words[len(other.words)-1] &= 1<<used - 1
	}
	return other
}

func (s HostSet) clone() HostSet { return HostSet{words: slices.Clone(s.words), hosts: s.hosts} }

func (s HostSet) intersect(other HostSet) {
	for i, word := range other.words {
		s.words[i] &= word
	}
}

func (s HostSet) unite(other HostSet) {
	for i, word := range other.words {
		s.words[i] |= word
	}
}

// appendKey lists each word that differs from the one before, so a set of few hosts, or of all but a
// few, has a short key.
func (s HostSet) appendKey(key []byte) []byte {
	var last uint64
	for i, word := range s.words {
		if word != last {
			key, last = binary.LittleEndian.AppendUint64(binary.AppendUvarint(key, uint64(i)), word), word
		}
	}
	return key
}
