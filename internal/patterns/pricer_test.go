package patterns

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// mostByEnumeration tries every count of every item.
func mostByEnumeration(in Instance, values, free []int64, chosen []int) int64 {
	i := len(chosen)
	if i == len(in.Items) {
		return 0
	}
	most, free := mostByEnumeration(in, values, free, append(chosen, 0)), slices.Clone(free)
	for j, count := range chosen {
		if count > 0 && in.Clash(i, j) {
			return most
		}
	}
	for count := int64(1); count <= min(in.Items[i].Count, in.Items[i].Most); count++ {
		for r, size := range in.Items[i].Size {
			free[r] -= size
		}
		if slices.Min(free) < 0 {
			break
		}
		most = max(most, count*values[i]+mostByEnumeration(in, values, free, append(chosen, 1)))
	}
	return most
}

// Every pattern bound rests on this search being exact.
func TestPricerFindsTheBestPattern(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 400 {
		scale := []int64{20, 1000, 1 << 36}[trial%3]
		in := Instance{Clash: func(i, j int) bool { return (i*j+i+j+trial)%7 == 0 }, Kinds: []Kind{{Room: []int64{scale, scale, scale}}}}
		var values, left []int64
		for range 5 + random.IntN(70) {
			size := []int64{scale/4 + random.Int64N(scale), random.Int64N(scale * 2 / 3), random.Int64N(scale/2) * int64(random.IntN(2))}
			in.Items = append(in.Items, Item{Size: size, Count: 1 + random.Int64N(3), Most: 1 + random.Int64N(3)})
			values, left = append(values, random.Int64N(valueScale)*int64(min(1, random.IntN(9)))), append(left, in.Items[len(left)].Count)
		}
		p := newPricer(in, NewBudget(t.Context(), 1<<60, 1+trial%2))
		p.arrange(values, left)
		most, complete := p.search(0, 0, 1<<30, func([]int32) {})
		require.True(t, complete)
		require.Equal(t, mostByEnumeration(in, values, in.Kinds[0].Room, nil), most, trial)
	}
}
