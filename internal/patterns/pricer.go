package patterns

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// pricer finds the most valuable patterns, by branch and bound over the items in falling value.
// Sets of items are bit sets over that order, so one AND for each resource finds all that still fit.
type pricer struct {
	in     Instance
	width  int
	budget *Budget
	// clashes lists the items that each may not meet.
	clashes [][]int32

	// order lists the items left. The slices below it are by position in that order.
	order  []int32
	value  []int64
	size   []int64
	copies []int64
	words  int
	// fitting has, for each resource and level, the items whose size is at most that level.
	fitting []uint64
	shift   []uint
	friends []uint64

	// Each item is worth at most its weight, a linear function of its size, plus a bonus. So a room
	// holds at most its own weight plus the bonuses. bonus sums those of the items from each on, and
	// perWeight is the most of those items that a unit of weight holds.
	directions               [][]float64
	weight, bonus, perWeight []float64
}

// probe is one thread's search. free and rows are by depth.
type probe struct {
	*pricer
	free []int64
	// rows has, for each resource, where the set of the items that fit in free starts in fitting.
	rows       []int
	path, best []int32
	bestValue  int64
	nodes      int
}

const levels = 256

func newPricer(in Instance, budget *Budget) *pricer {
	p := &pricer{in: in, width: len(in.Kinds[0].Room), budget: budget, clashes: make([][]int32, len(in.Items))}
	for r := range p.width {
		largest := slices.MaxFunc(in.Kinds, func(a, b Kind) int { return cmp.Compare(a.Room[r], b.Room[r]) }).Room[r]
		p.shift = append(p.shift, uint(bits.Len64(uint64(largest/levels))))
	}
	for i := range in.Items {
		for j := 0; j < i && in.Clash != nil; j++ {
			if in.Clash(i, j) {
				p.clashes[i], p.clashes[j] = append(p.clashes[i], int32(j)), append(p.clashes[j], int32(i))
			}
		}
	}
	for range in.Kinds {
		p.directions = append(p.directions, slices.Repeat([]float64{1}, p.width))
	}
	return p
}

// arrange orders the items for new values.
func (p *pricer) arrange(values, left []int64) {
	p.order, p.value, p.size, p.copies = p.order[:0], p.value[:0], p.size[:0], p.copies[:0]
	for i := range values {
		if left[i] > 0 {
			p.order = append(p.order, int32(i))
		}
	}
	slices.SortStableFunc(p.order, func(i, j int32) int { return cmp.Compare(values[j], values[i]) })
	p.words = len(p.order)/64 + 1
	p.fitting = append(p.fitting[:0], make([]uint64, p.width*levels*p.words)...)
	position := slices.Repeat([]int{-1}, len(values))
	for at, i := range p.order {
		item := &p.in.Items[i]
		position[i] = at
		p.value, p.size, p.copies = append(p.value, values[i]), append(p.size, item.Size...), append(p.copies, min(left[i], item.Most))
		for r, size := range item.Size {
			if level := size >> p.shift[r]; level < levels {
				p.fitting[(r*levels+int(level))*p.words+at/64] |= 1 << (at % 64)
			}
		}
	}
	for r := range p.width {
		sets := p.fitting[r*levels*p.words:][:levels*p.words]
		for word := p.words; word < len(sets); word++ {
			sets[word] |= sets[word-p.words]
		}
	}
	p.friends = slices.Repeat([]uint64{math.MaxUint64}, len(p.order)*p.words)
	for at, i := range p.order {
		for _, j := range p.clashes[i] {
			if other := position[j]; other >= 0 {
				p.friends[at*p.words+other/64] &^= 1 << (other % 64)
			}
		}
	}
	p.budget.Spend(int64(2*len(p.fitting) + 100*len(p.order)))
}

func (p *pricer) sizeOf(at int) []int64 { return p.size[at*p.width:][:p.width] }

// weigh looks for the weights that bound a kind's room most tightly, and returns the room's weight.
func (p *pricer) weigh(kind int) float64 {
	const rounds = 6
	room, direction, n := p.in.Kinds[kind].Room, p.directions[kind], len(p.order)
	length, use, byRatio := make([]float64, n), make([]float64, p.width), make([]int, n)
	best, bestRoom := math.Inf(1), 0.0
	for range rounds {
		whole := 0.0
		for _, part := range direction {
			whole += part
		}
		for at := range n {
			byRatio[at], length[at] = at, 1e-12
			for r, size := range p.sizeOf(at) {
				length[at] += direction[r] / whole * float64(size) / float64(max(room[r], 1))
			}
		}
		slices.SortFunc(byRatio, func(a, b int) int { return cmp.Compare(float64(p.value[b])*length[a], float64(p.value[a])*length[b]) })
		clear(use)
		left, bound, ratio := 1.0, 0.0, 0.0
		for _, at := range byRatio {
			taken := min(float64(p.copies[at]), left/length[at])
			left, bound = left-taken*length[at], bound+taken*float64(p.value[at])
			for r, size := range p.sizeOf(at) {
				use[r] += taken * float64(size) / float64(max(room[r], 1))
			}
			if left < 1e-9 {
				ratio = float64(p.value[at]) / length[at]
				break
			}
		}
		if bound < best {
			best, bestRoom, p.weight = bound, ratio, p.weight[:0]
			for _, l := range length {
				p.weight = append(p.weight, ratio*(l-1e-12))
			}
		}
		for r := range direction {
			direction[r] = (direction[r]/whole + 1e-3) * math.Exp(min(use[r]-1, 2)/3)
		}
	}
	p.bonus, p.perWeight = make([]float64, n+1), make([]float64, n+1)
	for at := n - 1; at >= 0; at-- {
		p.bonus[at], p.perWeight[at] = p.bonus[at+1]+float64(p.copies[at])*max(0, float64(p.value[at])-p.weight[at]), p.perWeight[at+1]
		if p.value[at] > 0 {
			p.perWeight[at] = max(p.perWeight[at], 1/(p.weight[at]+1e-9))
		}
	}
	p.budget.Spend(int64(rounds * n * (80 + 3*p.width)))
	// The margin is far above the rounding of the floats that are taken off this.
	return bestRoom*(1+1e-9) + 1e-9*p.bonus[0] + 1
}

// search passes on, for each item, the best pattern above a threshold that starts with it. It
// returns a value that no pattern passes, which holds only if no search ran out of reach.
func (p *pricer) search(kind int, threshold int64, reach int, found func(items []int32)) (most int64, complete bool) {
	weight, room := p.weigh(kind), p.in.Kinds[kind].Room
	starts := 0
	for starts < len(p.order) && p.value[starts] > 0 && float64(threshold) <= weight+p.bonus[starts] {
		starts++
	}
	// No one search may overrun the budget by much.
	reach = min(reach, int(p.budget.work/p.nodeWork())*p.budget.threads/8+100, 20_000_000)
	findings, mostNodes := make([]finding, starts), p.budget.work/p.nodeWork()*int64(p.budget.threads)
	var next, nodes atomic.Int64
	look := func() {
		probe := probe{pricer: p}
		for at := int(next.Add(1)) - 1; at < starts && p.budget.ctx.Err() == nil && nodes.Load() <= mostNodes; at = int(next.Add(1)) - 1 {
			findings[at] = probe.from(at, room, weight, threshold, reach)
			nodes.Add(findings[at].nodes)
		}
	}
	var group sync.WaitGroup
	threads := min(p.budget.threads, 1+starts/32)
	for range threads - 1 {
		group.Go(look)
	}
	look()
	group.Wait()
	// Which searches ran once the budget was spent depends on timing, so then none counts.
	if !p.budget.Spend(nodes.Load()*p.nodeWork()/int64(threads)) || nodes.Load() > mostNodes {
		p.budget.work = 0
		return threshold, false
	}
	most, complete = threshold, true
	for _, f := range findings {
		if complete = complete && f.complete; f.items != nil {
			most = max(most, f.value)
			found(f.items)
		}
	}
	return most, complete
}

// nodeWork is the work of one node of the search.
func (p *pricer) nodeWork() int64 { return int64(20 + p.width*(8+p.words)/4) }

// finding is the best pattern that starts with an item, if any is above the threshold.
type finding struct {
	items        []int32
	value, nodes int64
	complete     bool
}

func (p *probe) from(at int, room []int64, weight float64, threshold int64, reach int) finding {
	if !p.fits(at, room) {
		return finding{complete: true}
	}
	p.bestValue, p.best, p.path, p.nodes = threshold, p.best[:0], p.path[:0], reach
	p.free, p.rows = append(p.free[:0], room...), append(p.rows[:0], make([]int, p.width)...)
	p.descend(at, 1, 0, weight)
	f := finding{value: p.bestValue, nodes: int64(reach - p.nodes), complete: p.nodes > 0}
	if len(p.best) > 0 {
		f.items = p.completed(room)
	}
	return f
}

func (p *pricer) fits(at int, free []int64) bool {
	for r, size := range p.sizeOf(at) {
		if size > free[r] {
			return false
		}
	}
	return true
}

// descend adds the nth copy of an item that fits, and tries all that may follow.
func (p *probe) descend(at int, nth, value int64, weight float64) {
	depth := len(p.path)
	p.path, p.nodes = append(p.path, int32(at)), p.nodes-1
	value, weight = value+p.value[at], weight-p.weight[at]
	if value > p.bestValue {
		p.bestValue, p.best = value, append(p.best[:0], p.path...)
	}
	first := at
	if nth == p.copies[at] {
		first++
	}
	if float64(value)+weight+p.bonus[first] > float64(p.bestValue) {
		p.narrow(depth, at)
		p.branch(depth+1, at, first, nth, value, weight)
	}
	p.path = p.path[:depth]
}

// narrow works out the next depth's room.
func (p *probe) narrow(depth, at int) {
	width := p.width
	if end := (depth + 2) * width; len(p.free) < end {
		p.free, p.rows = slices.Grow(p.free, width)[:end], slices.Grow(p.rows, width)[:end]
	}
	before, free, rows, shift := p.free[depth*width:][:width], p.free[(depth+1)*width:][:width], p.rows[(depth+1)*width:][:width], p.shift[:width]
	for r, size := range p.sizeOf(at)[:width] {
		free[r] = before[r] - size
		rows[r] = (r*levels + int(free[r]>>(shift[r]&63))) * p.words
	}
}

// candidates returns one word of the set of the items that may still fit at a depth.
func (p *probe) candidates(depth, w int) uint64 {
	word, fitting := uint64(math.MaxUint64), p.fitting[w:]
	for _, row := range p.rows[depth*p.width:][:p.width] {
		word &= fitting[row]
	}
	if p.in.Clash != nil {
		for _, at := range p.path {
			word &= p.friends[int(at)*p.words+w]
		}
	}
	return word
}

func (p *probe) branch(depth, last, first int, nth, value int64, weight float64) {
	for w, from := first/64, uint64(math.MaxUint64)<<(first%64); w < p.words; w, from = w+1, math.MaxUint64 {
		if weight+p.bonus[w*64] <= float64(p.bestValue-value) {
			return
		}
		for word := p.candidates(depth, w) & from; word != 0; word &= word - 1 {
			at := w*64 + bits.TrailingZeros64(word)
			lacking := float64(p.bestValue - value)
			if p.value[at] == 0 || p.nodes <= 0 || weight+p.bonus[at] <= lacking ||
				math.Floor(weight*p.perWeight[at])*float64(p.value[at]) <= lacking {
				return
			}
			if !p.fits(at, p.free[depth*p.width:][:p.width]) {
				continue
			}
			if at == last {
				p.descend(at, nth+1, value, weight)
			} else {
				p.descend(at, 1, value, weight)
			}
		}
	}
}

// completed returns the best pattern's items, with whatever of no value also fits.
func (p *probe) completed(room []int64) []int32 {
	free, chosen := slices.Clone(room), slices.Clone(p.best)
	take := func(at int) {
		for r, size := range p.sizeOf(at) {
			free[r] -= size
		}
	}
	for _, at := range chosen {
		take(int(at))
	}
	for at := len(p.order) - 1; at >= 0 && p.value[at] == 0; at-- {
		clashes := func(other int32) bool { return p.friends[at*p.words+int(other)/64]>>(other%64)&1 == 0 }
		if p.fits(at, free) && !slices.ContainsFunc(chosen, clashes) {
			take(at)
			chosen = append(chosen, int32(at))
		}
	}
	for i, at := range chosen {
		chosen[i] = p.order[at]
	}
	return chosen
}
