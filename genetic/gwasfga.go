package genetic

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/whole"
)

const (
	// axisMargin keeps each weight away from 0, so that it can be inverted.
	axisMargin = 0.01
	// augmentation is the share of the sum in a score, which breaks ties against dominated points.
	augmentation = 0.001
	// referenceMargin moves the utopia and the nadir outside the front, as a share of its range.
	referenceMargin = 0.01
)

// GWASFGA is the ranking of Global WASF-GA (Saborido, Ruiz and Luque, 2017). Each of keep weight vectors in turn takes
// the remaining point with the least achievement score, measured alternately from the utopia and from the nadir.
//
// It departs from the paper in three ways. Both reference points come from the front of the points given. The best
// point for each objective is taken first, so that the ends of the front are never lost. And points on the front are
// taken before dominated points and copies, which an early vector would otherwise prefer to a point that suits none.
func GWASFGA(all []Fitness, keep int) []int {
	feasible, infeasible := split(all)
	if len(feasible) == 0 || len(all[feasible[0]].Objectives) < 2 {
		return Lexicographic(all, keep)
	}
	front := NonDominated(all)
	rest := slices.DeleteFunc(feasible, func(i int) bool { return slices.Contains(front, i) })
	utopia, nadir, order := corners(all, front)
	front = slices.DeleteFunc(front, func(i int) bool { return slices.Contains(order, i) })
	vectors := weightVectors(max(keep-len(order), 0), len(utopia))
	for j, weights := range vectors {
		pool := &front
		if len(front) == 0 {
			pool = &rest
		}
		if len(*pool) == 0 {
			break
		}
		for k := range weights {
			weights[k] /= nadir[k] - utopia[k]
		}
		reference := [2][]float64{utopia, nadir}[j%2]
		best, least := 0, math.Inf(1)
		for place, i := range *pool {
			if score := achievement(all[i].Objectives, reference, weights); score < least {
				best, least = place, score
			}
		}
		order = append(order, (*pool)[best])
		*pool = slices.Delete(*pool, best, best+1)
	}
	return append(order, infeasible...)[:min(keep, len(all))]
}

// corners returns points just better and just worse than the whole front, and its members that are best at an objective.
func corners(all []Fitness, front []int) (utopia, nadir []float64, ends []int) {
	for k := range all[front[0]].Objectives {
		best, high := front[0], math.Inf(-1)
		for _, i := range front {
			if all[i].Objectives[k] < all[best].Objectives[k] {
				best = i
			}
			high = max(high, all[i].Objectives[k])
		}
		low := all[best].Objectives[k]
		span := high - low
		if span == 0 {
			span = max(math.Abs(low), 1)
		}
		utopia = append(utopia, low-referenceMargin*span)
		nadir = append(nadir, high+referenceMargin*span)
		if !slices.Contains(ends, best) {
			ends = append(ends, best)
		}
	}
	return utopia, nadir, ends
}

func achievement(objectives, reference, weights []float64) float64 {
	worst, sum := math.Inf(-1), 0.0
	for k, w := range weights {
		d := w * (objectives[k] - reference[k])
		worst = max(worst, d)
		sum += d
	}
	return worst + augmentation*sum
}

// weightVectors spreads n directions over the simplex and inverts their components. For two objectives they are evenly
// spaced. For more they are a Hammersley set, which exists for every n, as a regular lattice does not. They are listed
// with a stride, so that the first few already span the simplex.
func weightVectors(n, objectives int) [][]float64 {
	vectors := make([][]float64, n)
	stride := coprimeStride(n)
	for j := range vectors {
		index := j * stride % n
		cuts := []float64{0, 1, float64(index) / float64(max(n-1, 1))}
		for base := 2; len(cuts) <= objectives; base++ {
			if isPrime(base) {
				cuts = append(cuts, radicalInverse(index, base))
			}
		}
		slices.Sort(cuts)
		vectors[j] = make([]float64, objectives)
		for k := range objectives {
			vectors[j][k] = 1 / (axisMargin + (1-2*axisMargin)*(cuts[k+1]-cuts[k]))
		}
	}
	return vectors
}

// coprimeStride returns a step near the golden section of n that visits every residue.
func coprimeStride(n int) int {
	for stride := max(int(float64(n)/math.Phi), 1); ; stride++ {
		if whole.GCD(stride, n) == 1 {
			return stride
		}
	}
}

func isPrime(n int) bool {
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			return false
		}
	}
	return true
}

// radicalInverse mirrors the digits of n about the point.
func radicalInverse(n, base int) float64 {
	x := 0.0
	for unit := 1 / float64(base); n > 0; n, unit = n/base, unit/float64(base) {
		x += float64(n%base) * unit
	}
	return x
}
