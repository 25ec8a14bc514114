package disjoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/internal/disjoint"
)

func TestASetIsKnownByItsLowestNumber(t *testing.T) {
	sets := disjoint.New[int](6)
	sets.Merge(5, 4)
	sets.Merge(1, 3)
	sets.Merge(4, 3)
	for i, first := range []int{0, 1, 2, 1, 1, 1} {
		assert.Equal(t, first, sets.First(i))
	}
}
