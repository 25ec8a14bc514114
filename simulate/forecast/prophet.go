package forecast

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Prophet's default priors: the variances of the line and of the season, and the scale of a change of slope.
const (
	lineVariance   = 25
	seasonVariance = 100
	changeScale    = 0.05
)

// Prophet is the model of Taylor and Letham (2018) with its default priors: a line whose slope may change
// at up to 25 points, plus a Fourier season. It finds the most probable fit by coordinate descent, not L-BFGS.
type Prophet struct {
	// Period is the samples in a season, which is fitted once the history spans two. Zero means 7, which is
	// what Prophet assumes of daily samples. A negative one means no season.
	Period float64
	// Harmonics is the number of sine and cosine pairs. Zero means 3.
	Harmonics int
}

// Forecast implements [Forecaster].
func (p Prophet) Forecast(history []float64, steps int) []float64 {
	if flat(history) || steps == 0 {
		return Last{}.Forecast(history, steps)
	}
	n, scale := len(history), floats.Norm(history, math.Inf(1))
	var y, future mat.VecDense
	y.ScaleVec(1/scale, mat.NewVecDense(n, history))
	design, smooth := p.design(n, steps)
	_, columns := design.Dims()
	weights, ok := fitProphet(design.Slice(0, n, 0, columns), &y, smooth)
	if !ok {
		return Last{}.Forecast(history, steps)
	}
	future.MulVec(design.Slice(n, n+steps, 0, columns), weights)
	future.ScaleVec(scale, &future)
	return future.RawVector().Data
}

// design has a row for each past and future sample. Its first columns, the smooth ones, are the
// line and the season. The others are the changes of slope.
func (p Prophet) design(n, steps int) (design *mat.Dense, smooth int) {
	period, harmonics := cmp.Or(p.Period, 7), cmp.Or(max(p.Harmonics, 0), 3)
	if period < 0 || float64(n-1) < 2*period {
		harmonics = 0
	}
	last, span := n*4/5-1, float64(n-1)
	smooth, changes := 2+2*harmonics, min(25, last)
	design = mat.NewDense(n+steps, smooth+changes, nil)
	for i := range n + steps {
		row, at := design.RawRowView(i), float64(i)
		row[0], row[1] = 1, at/span
		for r := 1; r <= harmonics; r++ {
			row[2*r], row[2*r+1] = math.Sincos(2 * math.Pi * float64(r) * at / period)
		}
		for j := range changes {
			row[smooth+j] = max(0, at-math.RoundToEven(float64((j+1)*last)/float64(changes))) / span
		}
	}
	return design, smooth
}

// fitProphet alternates between the best weights for the noise and the best noise for the weights.
// It starts from much noise, so of several optima it finds the smoothest.
func fitProphet(x mat.Matrix, y *mat.VecDense, smooth int) (weights *mat.VecDense, ok bool) {
	samples, columns := x.Dims()
	var gram mat.SymDense
	var moments, residual mat.VecDense
	gram.SymOuterK(1, x.T())
	moments.MulVec(x.T(), y)
	weights = mat.NewVecDense(columns, nil)
	n, variance := float64(samples), 1.0
	for range 100 {
		if !fitWeights(weights, &gram, &moments, smooth, variance) {
			return nil, false
		}
		residual.MulVec(x, weights)
		residual.SubVec(&residual, y)
		before := variance
		variance = max((math.Sqrt(n*n+16*mat.Dot(&residual, &residual))-n)/8, 1e-9)
		if math.Abs(variance-before) < 1e-3*before {
			break
		}
	}
	return weights, true
}

// fitWeights improves the weights: ridge regression on the smooth columns, solved out, and a lasso on the rest.
func fitWeights(weights *mat.VecDense, gram *mat.SymDense, moments *mat.VecDense, smooth int, variance float64) bool {
	ridge := mat.NewSymDense(smooth, nil)
	ridge.CopySym(gram)
	for j := range smooth {
		prior := float64(seasonVariance)
		if j < 2 {
			prior = lineVariance
		}
		ridge.SetSym(j, j, ridge.At(j, j)+variance/prior)
	}
	var factor mat.Cholesky
	base := weights.SliceVec(0, smooth).(*mat.VecDense)
	if !factor.Factorize(ridge) || factor.SolveVecTo(base, moments.SliceVec(0, smooth)) != nil {
		return false
	}
	columns := weights.Len()
	if columns == smooth {
		return true
	}
	full := mat.DenseCopyOf(gram)
	cross, changes := full.Slice(0, smooth, smooth, columns), weights.SliceVec(smooth, columns).(*mat.VecDense)
	var absorbed, reduced mat.Dense
	if factor.SolveTo(&absorbed, cross) != nil {
		return false
	}
	reduced.Mul(cross.T(), &absorbed)
	reduced.Sub(full.Slice(smooth, columns, smooth, columns), &reduced)
	var target, shift mat.VecDense
	target.MulVec(cross.T(), base)
	target.SubVec(moments.SliceVec(smooth, columns), &target)
	lasso(changes.RawVector().Data, &reduced, target.RawVector().Data, variance/changeScale)
	shift.MulVec(&absorbed, changes)
	base.SubVec(base, &shift)
	return true
}

// lasso lowers w'Gw/2 - target'w + penalty |w|, one weight at a time.
func lasso(w []float64, gram *mat.Dense, target []float64, penalty float64) {
	for range 200 {
		moved := 0.0
		for j, before := range w {
			row := gram.RawRowView(j)
			pull := target[j] - floats.Dot(row, w) + row[j]*before
			if w[j] = 0; math.Abs(pull) > penalty && row[j] > 0 {
				w[j] = (pull - math.Copysign(penalty, pull)) / row[j]
			}
			moved = max(moved, math.Abs(w[j]-before))
		}
		if moved < 1e-5 {
			return
		}
	}
}
