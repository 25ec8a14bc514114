// Package forecast predicts the next values of an evenly sampled series.
//
// The zero value of every forecaster is ready to use, and all are safe for several goroutines.
package forecast

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Forecaster continues a series.
type Forecaster interface {
	// Forecast returns the steps values that follow history, which is finite, oldest first, and is not changed.
	// An empty history gives zeros. Values are not clamped: a falling load may be forecast below zero.
	Forecast(history []float64, steps int) []float64
}

// Last repeats the last value. It is the baseline that any other forecast should beat.
type Last struct{}

// Forecast implements [Forecaster].
func (Last) Forecast(history []float64, steps int) []float64 {
	if len(history) == 0 {
		return make([]float64, steps)
	}
	return slices.Repeat(history[len(history)-1:], steps)
}

// flat reports whether a series gives nothing to fit.
func flat(history []float64) bool {
	return len(history) == 0 || slices.Min(history) == slices.Max(history)
}

// Bollinger forecasts the upper Bollinger band of a series in place of the series.
type Bollinger struct {
	// Window is the samples in the moving mean. Zero means 5.
	Window int
	// Width is the standard deviations from the mean to each band. Zero means 0.5.
	Width float64
	// Then continues the band. Nil means [Last].
	Then Forecaster
}

// Bands returns the trailing mean less and plus Width sample standard deviations. The values
// before the first full window copy that window's.
func (b Bollinger) Bands(series []float64) (lower, upper []float64) {
	lower, upper = slices.Clone(series), slices.Clone(series)
	window := min(cmp.Or(b.Window, 5), len(series))
	if window < 2 {
		return lower, upper
	}
	for i := range series {
		end := max(i+1, window)
		mean, deviation := stat.MeanStdDev(series[end-window:end], nil)
		margin := cmp.Or(b.Width, 0.5) * deviation
		lower[i], upper[i] = mean-margin, mean+margin
	}
	return lower, upper
}

// Forecast implements [Forecaster].
func (b Bollinger) Forecast(history []float64, steps int) []float64 {
	if b.Then == nil {
		b.Then = Last{}
	}
	_, upper := b.Bands(history)
	return b.Then.Forecast(upper, steps)
}
