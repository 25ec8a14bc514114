package wbf

import (
	"gonum.org/v1/gonum/stat"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate/forecast"
	"github.com/stowage-solver/stowage/simulate/loop"
)

// spreadSamples is the least history from which a margin is kept.
const spreadSamples = 12

// Forecast finds a host overloaded if its mean forecast over the next [Interval] steps is above 1 less
// the median absolute deviation of its history. A host is forecast once in a step. A VM that then
// comes or goes counts at its last value. It serves one loop.
type Forecast struct {
	Forecaster forecast.Forecaster

	now int
	// rises has the forecast less the present load, for the hosts that were asked about in this step.
	rises map[problem.HostID]float64
}

// Overloaded implements [loop.Overload].
func (f *Forecast) Overloaded(v *loop.View, h loop.Usage) bool {
	if h.Load += f.rise(v, h.Host); len(h.History) < spreadSamples {
		return h.Load > 1
	}
	return loop.MAD(1).Overloaded(v, h)
}

func (f *Forecast) rise(v *loop.View, h problem.HostID) float64 {
	if f.rises == nil || f.now != v.Now {
		f.rises, f.now = map[problem.HostID]float64{}, v.Now
	}
	rise, known := f.rises[h]
	if !known {
		if usage := v.Usage(h); len(usage.History) > 0 {
			rise = stat.Mean(f.Forecaster.Forecast(usage.History, Interval), nil) - usage.Load
		}
		f.rises[h] = rise
	}
	return rise
}
