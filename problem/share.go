package problem

import (
	"math"
	"math/bits"
)

// FullShare is the whole of a capacity, in the fixed point in which solvers compare shares.
const FullShare = 1 << 40

// Share returns used out of capacity in units of [FullShare], rounded up. It is 0 for no capacity.
func Share(used, capacity int64) int64 {
	if capacity <= 0 || used <= 0 {
		return 0
	}
	high, low := bits.Mul64(uint64(used), FullShare)
	if high >= uint64(capacity)/4+1 {
		return math.MaxInt64 / 2
	}
	share, rest := bits.Div64(high, low, uint64(capacity))
	return int64(min(share+min(rest, 1), math.MaxInt64/2))
}

// Portion returns the most of a capacity that can be used without passing a [Share] of it, and
// never more than all of it.
func Portion(capacity, share int64) int64 {
	high, low := bits.Mul64(uint64(capacity), uint64(max(0, min(share, FullShare))))
	portion, _ := bits.Div64(high, low, FullShare)
	return int64(portion)
}
