package moldable

import "github.com/stowage-solver/stowage/problem"

// Fragmented is the paper's trigger for the GA. Given what each active host has spare, it reports
// whether a new VM fits on none, though together they have beta times its size in every resource.
// Beta is at least 1. The larger it is, the sooner a host is woken instead.
func Fragmented(spare [][]int64, size []int64, beta float64) bool {
	total := make([]float64, len(size))
	for _, free := range spare {
		if problem.Fits(size, free) {
			return false
		}
		for r := range size {
			total[r] += float64(max(0, free[r]))
		}
	}
	for r, quantity := range size {
		if total[r] < beta*float64(quantity) {
			return false
		}
	}
	return len(spare) > 0
}
