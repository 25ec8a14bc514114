package loop

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/stowage-solver/stowage/problem"
)

// lowest returns the first VM with the least score.
func lowest(vms []problem.VMID, score func(problem.VMID) float64) problem.VMID {
	return slices.MinFunc(vms, func(a, b problem.VMID) int { return cmp.Compare(score(a), score(b)) })
}

// MMT selects the VM with the minimum migration time.
type MMT struct{}

// Select implements [Selection].
func (MMT) Select(v *View, _ problem.HostID, movable []problem.VMID) problem.VMID {
	return lowest(movable, func(vm problem.VMID) float64 { return v.moveSeconds[vm] })
}

// MU selects the VM that uses the least share of its own size.
type MU struct{}

// Select implements [Selection].
func (MU) Select(v *View, _ problem.HostID, movable []problem.VMID) problem.VMID {
	return lowest(movable, func(vm problem.VMID) float64 { return v.demand[vm] / max(v.Size(vm), 1) })
}

// RS selects at random. The same seed gives the same choices.
type RS struct {
	Seed   uint64
	random *rand.Rand
}

// Select implements [Selection].
func (s *RS) Select(_ *View, _ problem.HostID, movable []problem.VMID) problem.VMID {
	if s.random == nil {
		s.random = rand.New(rand.NewPCG(s.Seed, 0))
	}
	return movable[s.random.IntN(len(movable))]
}

// MC selects the VM with the maximum correlation: the one whose history a regression on the others'
// explains best. Where there is no such regression, it is MMT.
type MC struct{}

// Select implements [Selection].
func (MC) Select(v *View, h problem.HostID, movable []problem.VMID) problem.VMID {
	samples := v.window
	for _, vm := range movable {
		samples = min(samples, len(v.History[vm]))
	}
	if len(movable) < 2 || samples < len(movable) {
		return MMT{}.Select(v, h, movable)
	}
	series := mat.NewDense(samples, len(movable), nil)
	for column, vm := range movable {
		for row, sample := range last(v.History[vm], samples) {
			series.Set(row, column, float64(sample))
		}
	}
	// One inversion gives every regression: R² is 1 - 1/(variance × the inverse covariance's diagonal).
	var covariance, inverse mat.SymDense
	var factors mat.Cholesky
	stat.CovarianceMatrix(&covariance, series, nil)
	if !factors.Factorize(&covariance) || factors.InverseTo(&inverse) != nil {
		return MMT{}.Select(v, h, movable)
	}
	return lowest(movable, func(vm problem.VMID) float64 {
		i := slices.Index(movable, vm)
		return -covariance.At(i, i) * inverse.At(i, i)
	})
}
