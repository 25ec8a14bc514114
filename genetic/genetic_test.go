package genetic_test

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/genetic"
)

var rankings = map[string]genetic.Ranking{"lexicographic": genetic.Lexicographic, "nsga2": genetic.NSGA2, "gwasfga": genetic.GWASFGA}

// zeros breeds words, and counts their set bits.
type zeros struct{}

func (zeros) Create(_ int, random *rand.Rand) uint32 { return random.Uint32() }

func (zeros) Breed(a, b uint32, random *rand.Rand) uint32 {
	mask := random.Uint32()
	return (a&mask | b&^mask) ^ 1<<random.IntN(32)
}

func (zeros) Evaluate(word uint32) genetic.Fitness {
	return genetic.Fitness{Objectives: []float64{float64(bits.OnesCount32(word))}}
}

func newZeros() genetic.Breeder[uint32] { return zeros{} }

func ExampleEvolve() {
	last := genetic.Evolve(context.Background(), genetic.Config[uint32]{NewBreeder: newZeros, Patience: 50})
	fmt.Println(last[0].Genome)
	// Output: 0
}

// schaffer minimises x² and 10⁶(x-2)². Its Pareto set is [0, 2].
type schaffer struct{}

func (schaffer) Create(_ int, random *rand.Rand) float64 { return 200*random.Float64() - 100 }

func (schaffer) Breed(a, b float64, random *rand.Rand) float64 {
	return a + (b-a)*random.Float64() + random.NormFloat64()/10
}

func (schaffer) Evaluate(x float64) genetic.Fitness {
	return genetic.Fitness{Objectives: []float64{x * x, 1e6 * (x - 2) * (x - 2)}}
}

func evolveSchaffer(ctx context.Context, rank genetic.Ranking, threads int, seed uint64) []genetic.Individual[float64] {
	return genetic.Evolve(ctx, genetic.Config[float64]{
		NewBreeder: func() genetic.Breeder[float64] { return schaffer{} }, Rank: rank, Generations: 60, Threads: threads, Seed: seed,
	})
}

func TestRunsDependOnTheSeedAndNotOnThreads(t *testing.T) {
	for name, rank := range rankings {
		alone := evolveSchaffer(t.Context(), rank, 1, 1)
		assert.Equal(t, alone, evolveSchaffer(t.Context(), rank, 5, 1), name)
		assert.NotEqual(t, alone, evolveSchaffer(t.Context(), rank, 1, 2), name)
	}
}

func TestPopulationsCoverAKnownParetoSet(t *testing.T) {
	for _, name := range []string{"nsga2", "gwasfga"} {
		var xs []float64
		for _, individual := range evolveSchaffer(t.Context(), rankings[name], 1, 1) {
			xs = append(xs, individual.Genome)
		}
		slices.Sort(xs)
		assert.InDelta(t, 0, xs[0], 0.02, name)
		assert.InDelta(t, 2, xs[len(xs)-1], 0.02, name)
		for i := range xs[1:] {
			assert.Less(t, xs[i+1]-xs[i], 0.3, name)
		}
	}
}

func TestWhatEndsARun(t *testing.T) {
	last := func(ctx context.Context, c genetic.Config[uint32], stopAt int) (generation int) {
		c.NewBreeder = newZeros
		c.Report = func(g int, _ []genetic.Individual[uint32]) bool {
			generation = g
			return g != stopAt
		}
		require.NotEmpty(t, genetic.Evolve(ctx, c))
		return generation
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, 0, last(ended, genetic.Config[uint32]{Threads: 3}, -1))
	assert.Equal(t, 7, last(t.Context(), genetic.Config[uint32]{Generations: 7}, -1))
	assert.Equal(t, 3, last(t.Context(), genetic.Config[uint32]{}, 3))
	assert.Equal(t, 10, last(t.Context(), genetic.Config[uint32]{Patience: 40}, -1)-last(t.Context(), genetic.Config[uint32]{Patience: 30}, -1))
}

func TestCrowdingKeepsTheEndsAndThenTheLoneliest(t *testing.T) {
	var all []genetic.Fitness
	for _, x := range []float64{1, 0, 2, 6, 10} {
		all = append(all, genetic.Fitness{Objectives: []float64{x, 10 - x}})
	}
	// The neighbours of 6 are 8 apart, those of 2 are 5 apart, and those of 1 are 2 apart.
	assert.Equal(t, []int{1, 4, 3, 2, 0}, genetic.NSGA2(all, 5))
}

func TestRankingsAgreeWithTheDefinitionOfDominance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		all, width := make([]genetic.Fitness, random.IntN(20)), 1+random.IntN(4)
		for i := range all {
			all[i].Breach = math.Max(0, float64(random.IntN(8)-5))
			for range width {
				all[i].Objectives = append(all[i].Objectives, float64(random.IntN(5)))
			}
		}
		front := frontByDefinition(all)
		require.ElementsMatch(t, front, genetic.NonDominated(all))
		keep := 1 + random.IntN(25)
		for name, rank := range rankings {
			order := rank(all, keep)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(order))), min(keep, len(all)), name)
			require.True(t, slices.IsSortedFunc(order, func(a, b int) int { return int(all[a].Breach - all[b].Breach) }), name)
			if name != "lexicographic" && len(all) > 0 && all[order[0]].Breach == 0 {
				require.Subset(t, front, order[:min(keep, len(front))], name)
			}
		}
	}
}

func frontByDefinition(all []genetic.Fitness) (front []int) {
	for i, f := range all {
		beaten := false
		for j, other := range all {
			noWorse := other.Breach == f.Breach
			for k := range f.Objectives {
				noWorse = noWorse && other.Objectives[k] <= f.Objectives[k]
			}
			beaten = beaten || other.Breach < f.Breach || noWorse && (j < i || !slices.Equal(other.Objectives, f.Objectives))
		}
		if !beaten {
			front = append(front, i)
		}
	}
	return front
}
