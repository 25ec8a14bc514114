package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// tempering lowers a goal with hinges by simulated annealing over moves and swaps.
//
// In a full fleet few of those fit, so it may exceed capacities and rations at a price. A host's price
// for a resource rises while it is paid and fades when it is not, and all rise as the run cools. Where
// rules refuse most moves, they get a price too. It works on a bare state of its own, and hands the
// worker only a placement that breaks nothing.
type tempering struct {
	loads
	w    *worker
	s    *problem.State
	goal int

	// items are the units that may move, largest first. indexOf leads back from a unit, or is -1.
	items   []item
	indexOf []int32
	// deck lists each item the more often the larger it is, and hand has those that are being tried.
	deck, hand []int32
	// costly lists each host the more often the more it costs.
	costly []problem.HostID

	// strict says that rules hold throughout. Otherwise strain is the amount by which they are
	// broken, ruleWeight its price, and suspects lists the items that may be to blame.
	strict     bool
	strain     int64
	ruleWeight float32
	suspects   []int32

	// leeway is what the parts of the goal other than its hinges may be expected to gain from a move.
	leeway float32
	// moveHeat is the price of being away from home, in temperatures.
	moveHeat float32

	// overdue is the share of the run's stern part in which something was broken.
	overdue float64

	// best is by item.
	best      []problem.HostID
	bestScore float64
}

type item struct {
	unit            problem.Unit
	host, home      problem.HostID
	social, suspect bool
}

// temper cools once from hot to cold, within an amount of work or else by the stage's deadline, and
// commits the best placement that it meets.
func (w *worker) temper(work int64) {
	a := w.newTempering()
	if w.spend(500 * w.s.Units()); len(a.items) == 0 || len(w.open.hosts) < 2 {
		return
	}
	a.prepare()
	clock := w.newCooling(work, len(a.items))
	// Strain cannot tell a new breach from an old one, and a short run may not get rid of it.
	a.strict = w.score.breached() || w.s.Lenient() || clock.expected() < leastToStrain*int64(len(a.items)) || a.refusals() < refusalsToStrain
	w.cooling = true
	a.cool(clock)
	w.cooling = false
	for i, h := range a.best {
		w.move(a.items[i].unit, h)
	}
	w.conclude(len(w.overloaded.hosts) == 0)
}

func (w *worker) newTempering() *tempering {
	goal := w.stage.goal
	if w.bare == nil || w.bareGoal != goal {
		w.bare, w.bareGoal = problem.NewState(w.s.Bare(goal)), goal
	}
	a := &tempering{w: w, s: w.bare, goal: goal, indexOf: slices.Repeat([]int32{-1}, w.s.Units())}
	a.s.Restore(w.s.Layout())
	for u := range problem.Unit(a.s.Units()) {
		if h := a.s.Host(u); h != problem.NoHost && w.open.has(h) && !w.immobile(u) {
			a.items = append(a.items, item{unit: u, host: h, home: a.s.Home(u), social: a.s.Social(u)})
		}
	}
	return a
}

func (a *tempering) prepare() {
	a.loads = a.w.newLoads(a.items)
	a.sortItems()
	typical := a.w.typicalDelta(a.s, a.goal)
	a.leeway = float32(4 * typical)
	a.scale += 6 * typical
	// Among many small VMs, those that wander for nothing use up the rations and most of the time.
	crowding := float64(len(a.items)) / float64(len(a.w.open.hosts))
	a.moveHeat = float32(min(max(1.5*math.Log2(crowding/12), 0), 5))
	a.calibrate(a.s, a.items)
	a.bestScore = a.score()
}

// sortItems orders the items by how much they change the hinges, and makes the deck.
func (a *tempering) sortItems() {
	const cardsPerItem = 4
	heft, total := make([]float64, a.s.Units()), 0.0
	for _, it := range a.items {
		heft[it.unit] = math.Sqrt(a.swing(a.s.Demand(it.unit)))
		total += heft[it.unit]
	}
	slices.SortFunc(a.items, func(x, y item) int {
		return cmp.Or(cmp.Compare(heft[y.unit], heft[x.unit]), cmp.Compare(x.unit, y.unit))
	})
	owed, perCard := 0.0, max(total, 1e-9)/float64(cardsPerItem*len(a.items))
	for i, it := range a.items {
		a.indexOf[it.unit] = int32(i)
		for owed += 1 + heft[it.unit]/perCard; owed >= 1; owed-- {
			a.deck = append(a.deck, int32(i))
		}
	}
}

// refusals returns the share of some random moves that the rules refuse.
func (a *tempering) refusals() float64 {
	const samples = 256
	refused := 0
	for range samples {
		it, to := a.items[a.w.random.below(len(a.items))], pick(&a.w.random, a.w.open.hosts)
		if to != it.host && a.s.Allowed(it.unit, to) && !a.s.Admits(it.unit, to) {
			refused++
		}
	}
	return float64(refused) / samples
}

// score is the goal's, but for rounding and a constant.
func (a *tempering) score() float64 {
	score := float64(a.s.Score(a.goal))
	for h := range problem.HostID(a.s.Hosts()) {
		for k, r := range a.readingsOf(h) {
			if !a.gauges[k].limit {
				score += float64(max(0, r.level))
			}
		}
	}
	return score
}

func (a *tempering) cool(clock cooling) {
	w, tries := a.w, 0
	between := max(len(a.readings), min(5*len(a.items), int(clock.expected()/workPerTry/reviews)))
	for last := 0.0; !w.stopped; {
		progress := clock.progress()
		a.review(progress, progress-last)
		if last = progress; progress >= 1 {
			return
		}
		temperature := a.temperature(progress)
		for until := tries + between; tries < until && !w.stopped; tries += triesPerLook {
			if tries%triesPerHand == 0 {
				a.deal()
			}
			for range triesPerLook {
				a.try(temperature)
			}
			w.spend(triesPerLook * (25 + len(a.gauges)))
		}
	}
}

// temperature falls slowly through the range in which the hinges settle, and then quickly to where
// the smallest parts of the goal do.
func (a *tempering) temperature(progress float64) float32 {
	hot, mild := hotShare*a.scale, mildShare*a.scale
	if progress < coldFrom {
		return float32(hot * math.Pow(mild/hot, progress/coldFrom))
	}
	cold := min(mild, float64(a.leeway)/50)
	return float32(mild * math.Pow(cold/mild, (progress-coldFrom)/(1-coldFrom)))
}

// review adapts the prices after a step of progress, and remembers the placement if it is the best.
func (a *tempering) review(progress, step float64) {
	progress = min(progress, 1)
	// Prices adapt at the same pace in a run of any length, unless that is faster than moves can follow.
	pace := min(step*reviews, 10)
	rise, fade := math.Pow(priceRise, pace), math.Pow(priceFade, pace)
	if progress > sternFrom {
		rise, fade = math.Pow(rise, math.Exp2(20*(progress-sternFrom))), 1
	}
	weight := float64(a.ruleWeight) * fade * fade
	if a.strain > 0 {
		weight = float64(a.ruleWeight) * math.Pow(rise, 0.1)
	}
	a.ruleWeight = float32(min(max(weight, leastRuleShare*a.scale), mostFirmness*a.scale))
	floor := float32(min(firstFirmness*math.Pow(lastFirmness/firstFirmness, progress)*math.Pow(sternGrowth, a.overdue), mostFirmness))
	sound, total := a.strain == 0, float32(0)
	for _, h := range a.w.open.hosts {
		sound = a.adapt(h, float32(rise), float32(fade), floor) && sound
		a.read(a.s, h)
		total += a.charge[h]
	}
	a.listCostly(total)
	a.reviewSuspects()
	a.w.spent += int64(5 * len(a.readings))
	if !sound {
		// If only the prices that are paid rose, the excess would keep moving on to cheaper hosts.
		a.overdue += max(0, min(step, progress-sternFrom)) / (1 - sternFrom)
		return
	}
	if score := a.score(); score < a.bestScore {
		a.best, a.bestScore = a.best[:0], score
		for _, it := range a.items {
			a.best = append(a.best, it.host)
		}
		a.w.spent += int64(len(a.items))
	}
}

func (a *tempering) listCostly(total float32) {
	open := a.w.open.hosts
	a.costly = a.costly[:0]
	share, owed := total/float32(4*len(open)), float32(a.w.random.fraction())
	if !(share > 0) {
		a.costly = append(a.costly, open...)
		return
	}
	for _, h := range open {
		for owed += a.charge[h] / share; owed >= 1; owed-- {
			a.costly = append(a.costly, h)
		}
	}
}

// reviewSuspects lists the items without which the rules would be less broken.
func (a *tempering) reviewSuspects() {
	guilty := func(i int32) bool {
		strain, _ := a.s.Strain(a.items[i].unit, problem.NoHost, problem.NoUnit)
		a.w.spent += 200
		return strain < 0
	}
	listed := a.suspects[:0]
	for _, i := range a.suspects {
		if a.items[i].suspect = a.strain > 0 && guilty(i); a.items[i].suspect {
			listed = append(listed, i)
		}
	}
	if a.suspects = listed; a.strain > 0 && (len(listed) == 0 || a.w.random.below(16) == 0) {
		for i := range int32(len(a.items)) {
			if a.items[i].social && !a.items[i].suspect && guilty(i) {
				a.suspect(int(i))
			}
		}
	}
}

func (a *tempering) suspect(i int) {
	if it := &a.items[i]; it.social && !it.suspect {
		it.suspect, a.suspects = true, append(a.suspects, int32(i))
	}
}
