package patterns

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cutHosts returns the pieces of so many hosts, each cut in three in every resource.
func cutHosts(hosts int, seed uint64) Instance {
	const room, width = 1000, 3
	random := rand.New(rand.NewPCG(seed, 0))
	in := Instance{Kinds: []Kind{{Room: slices.Repeat([]int64{room}, width), Cost: 1, Count: int64(3 * hosts)}}}
	for range hosts {
		var pieces [3][]int64
		for range width {
			a, b := 260+random.Int64N(200), 260+random.Int64N(20)
			for i, size := range []int64{a, b, room - a - b - random.Int64N(10)} {
				pieces[i] = append(pieces[i], size)
			}
		}
		for _, size := range pieces {
			in.Items = append(in.Items, Item{Size: size, Count: 1, Most: 1})
		}
	}
	return in
}

func TestTheGradientDivePutsCutHostsBackTogether(t *testing.T) {
	const hosts = 50
	for seed := range uint64(2) {
		in := cutHosts(hosts, seed)
		dive := func() []Pattern {
			s := New(in, nil, hosts+10, NewBudget(t.Context(), 200_000_000, 1+int(seed%2)))
			require.True(t, s.diffuse)
			s.Converge(true, func(v Valuation) {
				assert.LessOrEqual(t, v.Total, hosts*v.Most[0], "the bound is above a known packing")
			}, func(bool) bool { return false })
			return s.Dive(hosts)
		}
		packing, packed := dive(), make([]int, len(in.Items))
		for _, pattern := range packing {
			free := slices.Clone(in.Kinds[0].Room)
			for _, i := range pattern.Items {
				packed[i]++
				for r, size := range in.Items[i].Size {
					free[r] -= size
				}
			}
			assert.GreaterOrEqual(t, slices.Min(free), int64(0))
		}
		assert.Equal(t, slices.Repeat([]int{1}, len(packed)), packed)
		assert.LessOrEqual(t, len(packing), hosts+1, "seed %d", seed)
		assert.Equal(t, packing, dive(), "a run repeats")
	}
}
