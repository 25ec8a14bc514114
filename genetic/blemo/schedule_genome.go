package blemo

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic"
)

// quarters is the black-list gene that closes all the cores of a kind.
const quarters = 4

// taskGenome is a black list, and what steers its decoder.
type taskGenome struct {
	// closed[task*kinds+kind] is how many quarters of that kind's cores the task may not take.
	closed []uint8
	// priority orders the tasks, the highest first.
	priority []float32
	// target is the makespan to aim at. A task that can end by then saves energy; any other saves time.
	target float64
	// giveUpAfter, if not 0, is a makespan past which the genome is of no interest.
	giveUpAfter float64

	// Evaluate fills in the rest. The bookings are by task.
	bookings         []batch.Booking
	makespan, joules float64
	// unfinished says that the decoding gave up, so that it is no schedule.
	unfinished bool
}

// taskBreeder holds no scratch space, so one serves every thread.
type taskBreeder struct {
	ctx       context.Context
	tasks     []batch.Task
	kinds     []batch.Kind
	idleWatts float64
	// rate is the work that the fleet can do in a second.
	rate float64
	// shortest bounds the makespan. Targets above longest would save no more energy.
	shortest, longest float64
	// byWork lists the tasks, the most work first.
	byWork []int
	// sprinting drops children that are slower than their first parent.
	sprinting bool
	// champion, if set, is the first member of the first population.
	champion *taskGenome
}

func newTaskBreeder(ctx context.Context, w *batch.Workload) *taskBreeder {
	b := &taskBreeder{ctx: ctx, tasks: w.Tasks, kinds: w.Kinds(), idleWatts: w.IdleWatts(), shortest: batch.LowerBounds(w).Makespan}
	for _, kind := range b.kinds {
		b.rate += float64(kind.Cores) * kind.Speed
	}
	frugal := slices.MinFunc(b.kinds, func(a, b batch.Kind) int { return cmp.Compare(a.ExtraWatts/a.Speed, b.ExtraWatts/b.Speed) })
	b.longest = b.shortest * b.rate / (float64(frugal.Cores) * frugal.Speed)
	b.byWork = b.descending(func(t int) float64 { return b.tasks[t].Work() })
	return b
}

func (b *taskBreeder) descending(key func(task int) float64) []int {
	order := make([]int, len(b.tasks))
	for t := range order {
		order[t] = t
	}
	slices.SortFunc(order, func(s, t int) int { return cmp.Or(cmp.Compare(key(t), key(s)), s-t) })
	return order
}

// Create closes nothing. It orders the tasks by a blend of width and length, and spreads the targets.
func (b *taskBreeder) Create(index int, random *rand.Rand) *taskGenome {
	if index == 0 && b.champion != nil {
		return b.champion
	}
	g := &taskGenome{closed: make([]uint8, len(b.tasks)*len(b.kinds)), priority: make([]float32, len(b.tasks))}
	widthWeights := [...]float64{0.5, 0.95, 0.75, 0.25, 0.05}
	weight := widthWeights[index%len(widthWeights)]
	for t, task := range b.tasks {
		g.priority[t] = float32(weight*math.Log(float64(task.Cores)) + (1-weight)*math.Log(task.Seconds))
	}
	switch index % 4 {
	case 0:
		g.target = b.shortest * (1 + 0.002*float64(index))
	case 1:
		g.target = b.shortest * (1 + 0.2*random.Float64())
	case 2:
		g.target = b.shortest * math.Pow(b.longest/b.shortest, random.Float64())
	case 3:
		g.target = b.shortest * random.Float64()
	}
	return g
}

// Breed sometimes takes a task's genes from the second parent, and then mutates once or more.
func (b *taskBreeder) Breed(first, second *taskGenome, random *rand.Rand) *taskGenome {
	const crossoverRate = 0.2
	child := &taskGenome{closed: slices.Clone(first.closed), priority: slices.Clone(first.priority), target: first.target}
	if b.sprinting {
		child.giveUpAfter = first.makespan
	}
	if random.Float64() < crossoverRate {
		share := random.Float64() / 2
		for t := range b.tasks {
			if random.Float64() < share {
				child.priority[t] = second.priority[t]
				copy(b.row(child, t), b.row(second, t))
			}
		}
	}
	for again := true; again; again = random.IntN(2) == 0 {
		b.mutate(child, first, random)
	}
	return child
}

func (b *taskBreeder) row(g *taskGenome, task int) []uint8 {
	return g.closed[task*len(b.kinds):][:len(b.kinds)]
}

func (b *taskBreeder) mutate(g, parent *taskGenome, random *rand.Rand) {
	task := b.weighty(random)
	if random.IntN(3) == 0 {
		task = lateTask(parent, random)
	}
	row := b.row(g, task)
	switch random.IntN(8) {
	case 0:
		row[random.IntN(len(row))] = uint8(random.IntN(quarters + 1))
	case 1: // Leave it a run of neighbouring kinds.
		low := random.IntN(len(row))
		high := low + random.IntN(len(row)-low)
		for k := range row {
			row[k] = quarters
		}
		clear(row[low : high+1])
	case 2:
		clear(row)
		g.priority[task] += float32(random.NormFloat64())
	case 3:
		g.priority[task] += float32(random.ExpFloat64())
	case 4:
		other := b.weighty(random)
		g.priority[task], g.priority[other] = g.priority[other], g.priority[task]
	case 5:
		g.priority[task] = g.priority[b.weighty(random)] + float32(0.01*random.NormFloat64())
	case 6:
		g.target = parent.makespan * (1 - 0.02*random.ExpFloat64())
	case 7:
		g.target = max(g.target, b.shortest/2) * math.Exp(random.NormFloat64()*math.Pow(10, -0.7-2*random.Float64()))
	}
}

// weighty picks a task, mostly among those with much work, which shape the schedule.
func (b *taskBreeder) weighty(random *rand.Rand) int {
	return b.byWork[int(math.Pow(random.Float64(), 3)*float64(len(b.byWork)))]
}

// lateTask picks one of the tasks that end in about the last hundredth of a schedule, by their length.
func lateTask(g *taskGenome, random *rand.Rand) int {
	after := g.makespan * (1 - 0.01*random.ExpFloat64())
	pick, total := 0, 0.0
	for t, booking := range g.bookings {
		if booking.End >= after {
			total += booking.End - booking.Start
			if random.Float64()*total <= booking.End-booking.Start {
				pick = t
			}
		}
	}
	return pick
}

// Evaluate gives the makespan and the energy.
func (b *taskBreeder) Evaluate(g *taskGenome) genetic.Fitness {
	if g.bookings == nil {
		g.unfinished = !b.decode(g)
	}
	if g.unfinished {
		return genetic.Fitness{Objectives: []float64{g.makespan, g.joules}, Breach: 1}
	}
	return genetic.Fitness{Objectives: []float64{g.makespan, g.joules}}
}

// decode lets each task in turn take the best offer on the cores left open to it. It reports whether it finished.
func (b *taskBreeder) decode(g *taskGenome) bool {
	// hurriedDetail lets a long decoding finish soon after the time is up. With many kinds, nothing does.
	const hurriedDetail, mostKindsToHurry = 64, 8
	timeline := batch.NewTimeline(b.kinds)
	g.bookings = make([]batch.Booking, len(b.tasks))
	open := make([]int, len(b.kinds))
	better := func(x, y batch.Offer) int {
		if x.End <= g.target && y.End <= g.target {
			return cmp.Or(cmp.Compare(x.Joules, y.Joules), cmp.Compare(x.End, y.End))
		}
		return cmp.Compare(b.lateness(x, g.target), b.lateness(y, g.target))
	}
	for i, t := range b.descending(func(t int) float64 { return float64(g.priority[t]) }) {
		if i%16 == 15 && b.ctx.Err() != nil {
			if len(b.kinds) > mostKindsToHurry {
				return false
			}
			timeline.Detail = hurriedDetail
		}
		b.openCores(open, b.row(g, t), b.tasks[t].Cores)
		offer := slices.MinFunc(timeline.Offers(b.tasks[t], open), better)
		if g.giveUpAfter > 0 && offer.End > g.giveUpAfter {
			return false
		}
		g.bookings[t] = timeline.Book(t, offer)
		g.joules += offer.Joules
	}
	g.makespan = timeline.Makespan()
	g.joules += g.makespan * b.idleWatts
	return true
}

// lateness is 0 for an offer that ends by the target. For another it is the end, plus the time that
// the fleet needs to make up for the waste.
func (b *taskBreeder) lateness(offer batch.Offer, target float64) float64 {
	if offer.End <= target {
		return 0
	}
	return offer.End + offer.Waste/b.rate
}

// openCores applies a task's black list, unless that leaves it too few cores.
func (b *taskBreeder) openCores(open []int, closed []uint8, need int) {
	for k, kind := range b.kinds {
		open[k] = kind.Cores - kind.Cores*int(closed[k])/quarters
		need -= open[k]
	}
	if need > 0 {
		for k, kind := range b.kinds {
			open[k] = kind.Cores
		}
	}
}
