package generate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
)

func TestMoldableFollowsItsOptions(t *testing.T) {
	for _, free := range []float64{0.1, 0.2, 0.3} {
		instance, err := generate.Moldable(generate.MoldableOptions{Services: 20, Free: free})
		require.NoError(t, err)
		assert.Len(t, instance.Problem.Services(), 20)
		assert.InDelta(t, 3, float64(len(instance.Problem.VMs))/2/200, 0.8)
		left := 0.0
		for _, host := range shares(instance) {
			left += (1 - slices.Max(host)) / 200
		}
		assert.InDelta(t, free, left, 0.03)
	}
	usual, err := generate.Moldable(generate.MoldableOptions{Seed: 3})
	require.NoError(t, err)
	assert.Equal(t, mustNew(t, "moldable", generate.Options{Seed: 3}), usual)
	_, err = generate.Moldable(generate.MoldableOptions{Free: 0.9})
	assert.ErrorContains(t, err, "free share")
}
