package subsets_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/internal/subsets"
)

func TestEachKindOfChoiceComesOnce(t *testing.T) {
	options := []int{0, 1, 2, 3}
	assert.Len(t, slices.Collect(subsets.Of(options, 2, func(a, b int) bool { return false })), 6)
	assert.Equal(t, []uint64{0b0011, 0b1001}, slices.Collect(subsets.Of(options, 2, func(a, b int) bool { return a/3 == b/3 })))
	assert.Equal(t, []uint64{0}, slices.Collect(subsets.Of(nil, 0, nil)))
	assert.Empty(t, slices.Collect(subsets.Of(options, 5, nil)))
}
