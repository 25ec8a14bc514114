package loop

import (
	"math"
	"slices"
)

const (
	// fallback judges a host whose history is too short for a statistic.
	fallback = THR(0.7)
	// spreadSamples is the least that MAD and IQR need, and trendSamples what LR fits.
	spreadSamples = 12
	trendSamples  = 10
)

// THR is a fixed threshold on the share of CPU in use.
type THR float64

// Overloaded implements [Overload].
func (t THR) Overloaded(_ *View, h Usage) bool { return h.Load > float64(t) }

// MAD keeps free this many times the median absolute deviation of a host's history.
type MAD float64

// Overloaded implements [Overload].
func (s MAD) Overloaded(v *View, h Usage) bool {
	if len(h.History) < spreadSamples {
		return fallback.Overloaded(v, h)
	}
	values := append(make([]float64, 0, defaultWindow), h.History...)
	middle := median(values)
	for i, x := range values {
		values[i] = math.Abs(x - middle)
	}
	return h.Load > 1-float64(s)*median(values)
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// IQR keeps free this many times the interquartile range of a host's history.
type IQR float64

// Overloaded implements [Overload].
func (s IQR) Overloaded(v *View, h Usage) bool {
	if len(h.History) < spreadSamples {
		return fallback.Overloaded(v, h)
	}
	values := append(make([]float64, 0, defaultWindow), h.History...)
	slices.Sort(values)
	quantile := func(p float64) float64 { return values[int(math.Round(p*float64(len(values)+1)))-1] }
	return h.Load > 1-float64(s)*(quantile(0.75)-quantile(0.25))
}

// LR is local regression: a host is overloaded if a line through its last ten samples, one step on and
// times Safety, fills it.
type LR struct {
	Safety float64
	// Robust fits again with bisquare weights, which discount outliers. That is LRR.
	Robust bool
	// Unweighted drops the tricube weights that favour recent samples, as CloudSim does by mistake.
	Unweighted bool
}

type weights [trendSamples]float64

var even, tricube = func() (even, tricube weights) {
	for i := range trendSamples {
		age := float64(trendSamples-1-i) / (trendSamples - 1)
		even[i], tricube[i] = 1, math.Pow(1-age*age*age, 3)
	}
	return even, tricube
}()

// Overloaded implements [Overload].
func (r LR) Overloaded(v *View, h Usage) bool {
	if len(h.History) < trendSamples {
		return fallback.Overloaded(v, h)
	}
	return r.Safety*r.next(h.History) >= 1
}

// next continues a history of at least ten samples by one step.
func (r LR) next(history []float64) float64 {
	y, w := last(history, trendSamples), tricube
	if r.Unweighted {
		w = even
	}
	intercept, slope := w.fit(y)
	if r.Robust && w.discountOutliers(y, intercept, slope) {
		intercept, slope = w.fit(y)
	}
	return intercept + slope*trendSamples
}

// fit returns the weighted least-squares line through y at 0, 1 and so on. It is the loop's hottest
// code, and takes one pass where a general regression takes three.
func (w *weights) fit(y []float64) (intercept, slope float64) {
	var sum, sumX, sumY, sumXX, sumXY float64
	for i, weight := range w {
		x := float64(i)
		sum, sumX, sumXX = sum+weight, sumX+weight*x, sumXX+weight*x*x
		sumY, sumXY = sumY+weight*y[i], sumXY+weight*x*y[i]
	}
	slope = (sum*sumXY - sumX*sumY) / (sum*sumXX - sumX*sumX)
	return (sumY - slope*sumX) / sum, slope
}

// discountOutliers applies Cleveland's bisquare to the residuals, unless most of them are zero.
func (w *weights) discountOutliers(y []float64, intercept, slope float64) bool {
	var residuals [trendSamples]float64
	for i := range residuals {
		residuals[i] = math.Abs(y[i] - intercept - slope*float64(i))
	}
	sorted := residuals
	limit := 6 * median(sorted[:])
	if limit < 1e-12 {
		return false
	}
	for i, residual := range residuals {
		keep := max(0, 1-(residual/limit)*(residual/limit))
		w[i] *= keep * keep
	}
	return true
}
