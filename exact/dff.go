package exact

import (
	"math/bits"
	"slices"
)

// strongestFunction looks for the dual feasible function that asks for the most hosts of one
// capacity, and returns it with the sizes' total under it. It returns nil if none beats the volume.
//
// Each function here is superadditive and never falls, so sizes that fit in a room still fit when
// it is applied to both, also for rooms below the capacity. Five VMs of 40 fill only two hosts of
// 100 by volume; counted as halves, they need three.
func strongestFunction(sizes []int64, capacity int64) (func(int64) int64, int64) {
	const mostParts = 20
	largest := slices.Max(sizes)
	// Rounding helps only large sizes, and the totals below must not overflow.
	if largest > capacity || largest < capacity/(mostParts+1) || capacity > 1<<56/int64(len(sizes)) {
		return nil, 0
	}
	steps := histogram(sizes)
	var best func(int64) int64
	var bestNeed int64
	bestHosts := float64(sum(sizes)) / float64(capacity)
	try := func(f func(int64) int64) {
		var need int64
		for _, step := range steps {
			need += step.count * f(step.size)
		}
		if hosts := float64(need) / float64(f(capacity)); hosts > bestHosts*(1+1e-9) {
			best, bestNeed, bestHosts = f, need, hosts
		}
	}
	effort := 2_000_000 / len(steps)
	for parts := int64(1); parts <= mostParts && int(parts) <= effort; parts++ {
		try(rounded(parts, capacity))
	}
	small, _ := slices.BinarySearchFunc(steps, capacity/2, func(s step, half int64) int {
		if s.size <= half {
			return -1
		}
		return 1
	})
	for i := 0; i < small; i += 1 + small/(effort/8+1) {
		if threshold := steps[i].size; threshold > 0 {
			try(clipped(threshold, capacity))
			try(counted(threshold, capacity))
		}
	}
	return best, bestNeed
}

type step struct {
	size, count int64
}

func histogram(sizes []int64) []step {
	counts := map[int64]int64{}
	for _, size := range sizes {
		counts[size]++
	}
	distinct := make([]int64, 0, len(counts))
	for size := range counts {
		distinct = append(distinct, size)
	}
	slices.Sort(distinct)
	steps := make([]step, len(distinct))
	for i, size := range distinct {
		steps[i] = step{size, counts[size]}
	}
	return steps
}

// rounded is Fekete and Schepers' u(k), scaled by k(k+1): a size just over 1/(k+1) counts as 1/k.
func rounded(k, capacity int64) func(int64) int64 {
	return func(size int64) int64 {
		high, low := bits.Mul64(uint64(size), uint64(k+1))
		whole, rest := bits.Div64(high, low, uint64(capacity))
		if rest == 0 {
			return int64(whole) * k
		}
		return int64(whole) * (k + 1)
	}
}

// clipped drops the sizes below a threshold, and gives a whole host to those that leave less.
func clipped(threshold, capacity int64) func(int64) int64 {
	return func(size int64) int64 {
		switch {
		case size > capacity-threshold:
			return capacity
		case size < threshold:
			return 0
		}
		return size
	}
}

// counted is Carlier, Clautiaux and Moukrim's function: it counts in pieces of the threshold's
// size, and charges a large size for the pieces that no longer fit beside it.
func counted(threshold, capacity int64) func(int64) int64 {
	return func(size int64) int64 {
		switch {
		case 2*size > capacity:
			return 2 * (capacity/threshold - (capacity-size)/threshold)
		case 2*size == capacity:
			return capacity / threshold
		}
		return 2 * (size / threshold)
	}
}
