package exact

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFunctionsAreSuperadditiveAndNeverFall(t *testing.T) {
	for capacity := int64(2); capacity <= 30; capacity++ {
		var functions []func(int64) int64
		for k := int64(1); k <= capacity/2; k++ {
			functions = append(functions, rounded(k, capacity), clipped(k, capacity), counted(k, capacity))
		}
		for i, f := range functions {
			for a := range capacity + 1 {
				for b := range capacity - a + 1 {
					if f(a) < 0 || f(a)+f(b) > f(a+b) {
						t.Fatalf("function %d of capacity %d fails on %d and %d", i, capacity, a, b)
					}
				}
			}
		}
	}
}

func TestStrongestFunctionBeatsTheVolume(t *testing.T) {
	f, need := strongestFunction([]int64{40, 40, 40, 40, 40}, 100)
	require.Equal(t, int64(3), ceilDiv(need, f(100)))
}
