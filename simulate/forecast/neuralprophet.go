package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const knots = 5

// NeuralProphet is the model of Triebe and others (2021) without seasons or hidden layers: a line that bends
// at five knots, plus a linear autoregression. Its smooth L1 loss is minimised by reweighted least
// squares, not by a short stochastic training, so it does not match that library value for value.
type NeuralProphet struct {
	// Lags is how many past values the autoregression sees. Fewer are used if the history is short.
	// Each forecast step feeds the next.
	Lags int
}

// Forecast implements [Forecaster].
func (p NeuralProphet) Forecast(history []float64, steps int) []float64 {
	n := len(history)
	if flat(history) || n <= 2+knots {
		return Last{}.Forecast(history, steps)
	}
	// The least value becomes 0 and the 90th percentile 0.8, which sets where the loss turns linear.
	sorted := slices.Sorted(slices.Values(history))
	low, high := sorted[0], stat.Quantile(0.9, stat.Empirical, sorted, nil)
	if high == low {
		high = sorted[n-1]
	}
	scale, y := (high-low)/0.8, make([]float64, n+steps)
	for i, value := range history {
		y[i] = (value - low) / scale
	}
	lags := min(max(p.Lags, 0), (n-2-knots)/3)
	features := func(i int) []float64 {
		t := float64(i-lags) / float64(n-1-lags)
		row := append(make([]float64, 0, 2+knots+lags), 1, t)
		for j := 1.0; j <= knots; j++ {
			row = append(row, max(0, t-0.8*j/(knots+1)))
		}
		return append(row, y[i-lags:i]...)
	}
	x := mat.NewDense(n-lags, 2+knots+lags, nil)
	for i := lags; i < n; i++ {
		x.SetRow(i-lags, features(i))
	}
	weights, ok := fitHuber(x, y[lags:n])
	if !ok {
		return Last{}.Forecast(history, steps)
	}
	future := make([]float64, steps)
	for i := range future {
		y[n+i] = floats.Dot(features(n+i), weights)
		future[i] = low + scale*y[n+i]
	}
	return future
}

// fitHuber is a regression in which errors above 1 count linearly.
func fitHuber(x *mat.Dense, y []float64) (weights []float64, ok bool) {
	_, columns := x.Dims()
	trust := slices.Repeat([]float64{1}, len(y))
	var solution mat.VecDense
	for range 20 {
		gram, moments := mat.NewSymDense(columns, nil), mat.NewVecDense(columns, nil)
		for j := range columns {
			// Lags may repeat the trend or each other.
			gram.SetSym(j, j, 1e-8)
		}
		for i, value := range y {
			gram.SymRankOne(gram, trust[i], x.RowView(i))
			moments.AddScaledVec(moments, trust[i]*value, x.RowView(i))
		}
		var factor mat.Cholesky
		if !factor.Factorize(gram) || factor.SolveVecTo(&solution, moments) != nil {
			return nil, false
		}
		before := slices.Clone(trust)
		for i, value := range y {
			trust[i] = 1 / max(1, math.Abs(value-mat.Dot(x.RowView(i), &solution)))
		}
		if floats.EqualApprox(trust, before, 1e-4) {
			break
		}
	}
	return solution.RawVector().Data, true
}
