package shor_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/internal/shor"
)

func TestFindsTheBottomOfANarrowValleyWithKinks(t *testing.T) {
	want, calls := []float64{3, -2, 0.5, 7, 0}, 0
	valley := func(point, slope []float64) (value float64) {
		calls++
		for i, x := range point {
			steepness := math.Pow(5, float64(i))
			slope[i] = math.Copysign(steepness, x-want[i])
			value += steepness * math.Abs(x-want[i])
		}
		return value
	}
	best, least := shor.Minimize(make([]float64, len(want)), 400, valley)
	assert.InDeltaSlice(t, want, best, 1e-4)
	assert.InDelta(t, 0, least, 1e-3)
	assert.LessOrEqual(t, calls, 400)
}
