package loop

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// surelyOverloads rules out, without adding up histories, most of the hosts that would be overloaded
// at a load with one VM more. It changes no answer: where it says no, the [Overload] is asked.
func (v *View) surelyOverloads(vm problem.VMID, id problem.HostID, load float64) bool {
	needed := spreadSamples
	switch test := v.loop.Overload.(type) {
	case THR:
		return load > float64(test)
	case LR:
		if h := v.summed(id); !test.Robust && len(known(h.history, h.samples)) >= trendSamples {
			const rounding = 1e-6
			return test.Safety*v.trendWith(test, vm, h) > 1+rounding
		}
		needed = trendSamples
	case MAD, IQR:
	default:
		return false
	}
	return load > float64(fallback) && max(v.summed(id).samples, len(v.History[vm])) < needed
}

// trendWith uses that the least-squares line through a sum is the sum of the lines.
func (v *View) trendWith(test LR, vm problem.VMID, h *host) float64 {
	if math.IsNaN(h.trend) {
		h.trend = test.next(h.history)
	}
	if v.screened != vm {
		var history [trendSamples]float64
		v.addHistory(history[:], vm, 1)
		v.screened, v.screenedTrend = vm, test.next(history[:])
	}
	return h.trend + v.screenedTrend/max(h.capacity, 1)
}
