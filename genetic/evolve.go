// Package genetic is the loop that every genetic algorithm in Stowage runs. A Breeder says what a genome is and how it
// is varied, and a Ranking says who survives. A run repeats exactly for the same seed, on any number of threads.
package genetic

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// DefaultPopulation is the size of a population whose Config states none.
const DefaultPopulation = 50

// Fitness is how good a genome is. All genomes of a run have the same number of objectives.
type Fitness struct {
	// Objectives are minimised. They must be finite where Breach is 0.
	Objectives []float64
	// Breach is 0 for a feasible genome. The others rank after all feasible ones, by rising Breach.
	Breach float64
}

// Individual is a genome with its fitness.
type Individual[G any] struct {
	Genome G
	Fitness
}

// Breeder makes and judges genomes. One thread uses it at a time, so it may keep scratch space, but its results must
// depend only on its arguments, and must not share memory with that space.
type Breeder[G any] interface {
	// Create makes member number index of the first population.
	Create(index int, random *rand.Rand) G
	// Breed makes a child by crossover and mutation. It changes neither parent.
	Breed(a, b G, random *rand.Rand) G
	// Evaluate judges a genome.
	Evaluate(G) Fitness
}

// Config describes a run. With no limit on Generations or Patience, only the context or Report ends it.
type Config[G any] struct {
	// NewBreeder is called once for each thread, before any of them starts.
	NewBreeder func() Breeder[G]
	// Rank chooses the survivors among children and parents. Nil means Lexicographic.
	Rank Ranking
	// Population is how many survive, and how many children each generation has. 0 means DefaultPopulation.
	Population int
	// Generations limits the generations bred after the first population. 0 means no limit.
	Generations int
	// Patience ends the run after so many generations in a row without gain. A gain is a survivor that no earlier
	// survivor equals or dominates. 0 means no limit.
	Patience int
	// Threads is how many genomes are made at once. 0 means one for each core.
	Threads int
	// Seed decides every random choice.
	Seed uint64
	// Report, if set, sees each population, best first, from generation 0 on, and must not change it. It is called on
	// the goroutine of Evolve, and ends the run by returning false.
	Report func(generation int, population []Individual[G]) (goOn bool)
}

// Evolve runs the algorithm and returns the last population, best first. Parents are chosen by tournaments of two, and
// compete with their children for survival. Children win ties, so that the population can drift across a plateau.
//
// The result is never empty: member 0 is created even if ctx has ended. A generation that ctx cuts short still
// contributes the children that it finished.
func Evolve[G any](ctx context.Context, c Config[G]) []Individual[G] {
	c = c.withDefaults()
	breeders := make([]Breeder[G], c.Threads)
	for i := range breeders {
		breeders[i] = c.NewBreeder()
	}
	var population []Individual[G]
	var seen record
	stale := 0
	for generation := 0; ; generation++ {
		population = survivors(append(c.children(ctx, breeders, generation, population), population...), c.Rank, c.Population)
		stale++
		if c.Patience > 0 && seen.gains(Fitnesses(population)) {
			stale = 0
		}
		if c.Report != nil && !c.Report(generation, population) {
			return population
		}
		if ctx.Err() != nil || (c.Generations > 0 && generation >= c.Generations) || (c.Patience > 0 && stale >= c.Patience) {
			return population
		}
	}
}

// Fitnesses lists the fitness of each member of a population.
func Fitnesses[G any](population []Individual[G]) []Fitness {
	all := make([]Fitness, len(population))
	for i := range population {
		all[i] = population[i].Fitness
	}
	return all
}

func (c Config[G]) withDefaults() Config[G] {
	if c.Rank == nil {
		c.Rank = Lexicographic
	}
	if c.Population <= 0 {
		c.Population = DefaultPopulation
	}
	if c.Threads <= 0 {
		c.Threads = runtime.GOMAXPROCS(0)
	}
	c.Threads = min(c.Threads, c.Population)
	return c
}

// children makes one generation. Each child has a random stream of its own, so it is the same whichever thread makes it.
func (c Config[G]) children(ctx context.Context, breeders []Breeder[G], generation int, parents []Individual[G]) []Individual[G] {
	children := make([]Individual[G], c.Population, c.Population+len(parents))
	var next atomic.Int64
	work := func(breeder Breeder[G]) {
		source := new(rand.PCG)
		random := rand.New(source)
		for ctx.Err() == nil || (generation == 0 && next.Load() == 0) {
			i := int(next.Add(1) - 1)
			if i >= len(children) {
				return
			}
			source.Seed(scramble(c.Seed), scramble(uint64(generation)<<32|uint64(i)))
			var genome G
			if generation == 0 {
				genome = breeder.Create(i, random)
			} else {
				genome = breeder.Breed(tournament(parents, random), tournament(parents, random), random)
			}
			children[i] = Individual[G]{genome, breeder.Evaluate(genome)}
		}
	}
	var others sync.WaitGroup
	for _, breeder := range breeders[1:] {
		others.Go(func() { work(breeder) })
	}
	work(breeders[0])
	others.Wait()
	return children[:min(int(next.Load()), len(children))]
}

// scramble is the SplitMix64 finaliser. It keeps neighbouring seeds from giving related streams.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// tournament returns the better of two random members of a population that is sorted best first.
func tournament[G any](population []Individual[G], random *rand.Rand) G {
	return population[min(random.IntN(len(population)), random.IntN(len(population)))].Genome
}

func survivors[G any](all []Individual[G], rank Ranking, keep int) []Individual[G] {
	kept := make([]Individual[G], 0, keep)
	for _, i := range rank(Fitnesses(all), keep) {
		kept = append(kept, all[i])
	}
	return kept
}

// record holds the fitnesses of a run that nothing has dominated so far.
type record []Fitness

// gains adds a population to the record, and reports whether any member was not matched by what it held.
func (r *record) gains(population []Fitness) bool {
	gained := false
	for _, f := range population {
		if slices.ContainsFunc(*r, func(old Fitness) bool { return covers(old, f) }) {
			continue
		}
		*r = append(slices.DeleteFunc(*r, func(old Fitness) bool { return covers(f, old) }), f)
		gained = true
	}
	return gained
}
