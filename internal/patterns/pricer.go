package patterns

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// pricer finds the most valuable patterns, by branch and bound over the items in falling value.
// Sets of items are bit sets over that order, so one AND for each resource finds all that still fit.
type pricer struct {
	in    Instance
	width int
	spend func(work int64) bool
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
	// holds at most its own weight plus the bonuses. bonus and lightest cover the items from each on.
	directions              [][]float64
	weight, bonus, lightest []float64

	// The search in progress. free and sets are by depth.
	free       []int64
	sets       []uint64
	path, best []int32
	bestValue  int64
	nodes      int
}

const levels = 256

func newPricer(in Instance, spend func(int64) bool) *pricer {
	p := &pricer{in: in, width: len(in.Kinds[0].Room), spend: spend, clashes: make([][]int32, len(in.Items))}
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
	p.spend(int64(2*len(p.fitting) + 100*len(p.order)))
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
	p.bonus, p.lightest = make([]float64, n+1), make([]float64, n+1)
	p.lightest[n] = math.Inf(1)
	for at := n - 1; at >= 0; at-- {
		p.bonus[at], p.lightest[at] = p.bonus[at+1]+float64(p.copies[at])*max(0, float64(p.value[at])-p.weight[at]), p.lightest[at+1]
		if p.value[at] > 0 {
			p.lightest[at] = min(p.lightest[at], p.weight[at]+1e-9)
		}
	}
	p.spend(int64(rounds * n * (80 + 3*p.width)))
	// The margin is far above the rounding of the floats that are taken off this.
	return bestRoom*(1+1e-9) + 1e-9*p.bonus[0] + 1
}

// search passes on, for each item, the best pattern above a threshold that starts with it. It
// returns a value that no pattern passes, which holds only if no search ran out of reach.
func (p *pricer) search(kind int, threshold int64, reach int, found func(items []int32)) (most int64, complete bool) {
	most, complete = threshold, true
	weight, room := p.weigh(kind), p.in.Kinds[kind].Room
	for at := 0; at < len(p.order) && p.value[at] > 0; at++ {
		p.bestValue, p.best, p.path, p.nodes = threshold, p.best[:0], p.path[:0], min(reach, 20_000_000)
		p.free = append(p.free[:0], room...)
		p.sets = append(p.sets[:0], slices.Repeat([]uint64{math.MaxUint64}, p.words)...)
		if float64(threshold) > weight+p.bonus[at] || !p.fits(at, room) {
			continue
		}
		before := p.nodes
		p.descend(at, 1, 0, weight)
		complete = complete && p.nodes > 0
		if len(p.best) > 0 {
			most = max(most, p.bestValue)
			found(p.completed(room))
		}
		if !p.spend(int64(before-p.nodes) * int64(20+p.width*(3+p.words/2))) {
			return most, false
		}
	}
	return most, complete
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
func (p *pricer) descend(at int, nth, value int64, weight float64) {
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
	if float64(value)+weight+p.bonus[first] > float64(p.bestValue) && p.narrow(depth, at, first) {
		p.branch(depth+1, at, first, nth, value, weight)
	}
	p.path = p.path[:depth]
}

// narrow works out the next depth's room, and the items from the first on that may still fit.
func (p *pricer) narrow(depth, at, first int) bool {
	p.free = append(p.free[:(depth+1)*p.width], p.free[depth*p.width:][:p.width]...)
	p.sets = append(p.sets[:(depth+1)*p.words], p.sets[depth*p.words:][:p.words]...)
	from := first / 64
	free, set := p.free[(depth+1)*p.width:], p.sets[(depth+1)*p.words:][from:p.words]
	set[0] &= math.MaxUint64 << (first % 64)
	if len(p.clashes[p.order[at]]) > 0 {
		for w, friends := range p.friends[at*p.words:][from:p.words] {
			set[w] &= friends
		}
	}
	for r, size := range p.sizeOf(at) {
		free[r] -= size
		var left uint64
		for w, fitting := range p.fitting[(r*levels+int(free[r]>>p.shift[r]))*p.words+from:][:len(set)] {
			set[w] &= fitting
			left |= set[w]
		}
		if left == 0 {
			return false
		}
	}
	return true
}

func (p *pricer) branch(depth, last, first int, nth, value int64, weight float64) {
	for w := first / 64; w < p.words; w++ {
		for word := p.sets[depth*p.words+w]; word != 0; word &= word - 1 {
			at := w*64 + bits.TrailingZeros64(word)
			lacking := float64(p.bestValue - value)
			if p.value[at] == 0 || p.nodes <= 0 || weight+p.bonus[at] <= lacking ||
				math.Floor(weight/p.lightest[at])*float64(p.value[at]) <= lacking {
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
func (p *pricer) completed(room []int64) []int32 {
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
