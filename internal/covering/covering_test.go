package covering_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/stowage-solver/stowage/internal/covering"
)

// Amounts that meet the needs, and prices whose Lagrangian bound equals their cost, prove each other optimal.
func TestPricesCertifyTheAmounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		goods := 12 + random.IntN(60)
		cost, supply, shares := make([]float64, goods), make([]float64, goods), make([][]float64, 1+random.IntN(5))
		for j := range goods {
			cost[j], supply[j] = float64(random.IntN(6)), float64(3+random.IntN(9))
			for i := range shares {
				shares[i] = append(shares[i], float64(1+random.IntN(4))/30)
			}
		}
		amounts, prices := covering.Solve(shares, cost, supply)
		bound := floats.Sum(prices)
		for j := range goods {
			gain := -cost[j]
			for i := range shares {
				gain += prices[i] * shares[i][j]
			}
			bound -= max(0, gain) * supply[j]
		}
		for i := range shares {
			require.Greater(t, floats.Dot(shares[i], amounts), 1-1e-8)
		}
		require.InDelta(t, bound, floats.Dot(cost, amounts), 1e-6)
	}
}
