package exact_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
)

func TestValueOfTakesAnyUnit(t *testing.T) {
	assert.Equal(t, 1.2, exact.ValueOf(&problem.GoalForm{Unit: 0.1}, 12))
	for _, unit := range []float64{1e-12, 0.3, 0.4, 0.9, 1, 2.5, 1000} {
		assert.InEpsilon(t, 12*unit, exact.ValueOf(&problem.GoalForm{Unit: unit}, 12), 1e-12)
	}
	assert.Equal(t, math.Inf(-1), exact.ValueOf(&problem.GoalForm{Unit: 1}, exact.NoBound))
}
