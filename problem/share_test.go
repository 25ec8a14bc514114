package problem_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func TestShareAndPortionAreInverse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		capacity := 1 + random.Int64N(1<<random.IntN(40))
		used := random.Int64N(capacity + 1)
		share := problem.Share(used, capacity)
		require.Equal(t, used, problem.Portion(capacity, share))
		if used > 0 {
			require.Less(t, problem.Portion(capacity, share-1), used)
		}
	}
}
