package forecast

import (
	"cmp"

	"gonum.org/v1/gonum/stat"
)

// HoltWinters is triple exponential smoothing with an additive season, which suits loads that touch zero.
type HoltWinters struct {
	// Period is the samples in a season. With 0, or a history shorter than two seasons, only level and trend are fitted.
	Period int
	// Alpha, Beta and Gamma are how much of each error goes to the level, the trend and the season,
	// up to 1. Zero means 0.5, 0.1 and 0.3.
	Alpha, Beta, Gamma float64
}

// Forecast implements [Forecaster].
func (w HoltWinters) Forecast(history []float64, steps int) []float64 {
	if flat(history) {
		return Last{}.Forecast(history, steps)
	}
	alpha, beta, gamma, period := cmp.Or(w.Alpha, 0.5), cmp.Or(w.Beta, 0.1), cmp.Or(w.Gamma, 0.3), w.Period
	if period < 2 || len(history) < 2*period {
		period, gamma = 1, 0
	}
	// The first two seasons give the start. A season's mean is the level at its middle.
	mean, middle := stat.Mean(history[:period], nil), float64(period-1)/2
	trend := (stat.Mean(history[period:2*period], nil) - mean) / float64(period)
	level, season := mean+middle*trend, make([]float64, period)
	for i := range season {
		season[i] = history[i] - mean - (float64(i)-middle)*trend
	}
	for i := period; i < len(history); i++ {
		before, offset := level, &season[i%period]
		level = alpha*(history[i]-*offset) + (1-alpha)*(level+trend)
		trend = beta*(level-before) + (1-beta)*trend
		*offset = gamma*(history[i]-level) + (1-gamma)**offset
	}
	future := make([]float64, steps)
	for i := range future {
		future[i] = level + float64(i+1)*trend + season[(len(history)+i)%period]
	}
	return future
}
