package patterns

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stowage-solver/stowage/internal/intern"
)

// master is the linear program over the patterns so far: a revised simplex with a dense inverse.
// It has a row for each item, to be covered, and then one for each kind that may run out.
type master struct {
	rows    int
	columns []*column
	known   intern.Table
	// kindRow is each kind's row, or -1.
	kindRow []int32
	costs   []float64

	basis []*column
	// inverse is that of the basis, by column and then row.
	inverse       []float64
	values, duals []float64

	direction, pivotRow []float64
	nonzero             []int32
	shortlist           []*column
	spend               func(work int64) bool
}

// column has a 1 for each of its items, and a -1 in the row against, unless that is -1.
type column struct {
	Pattern
	against int32
	cost    float64
	basic   bool
	// reduced is the reduced cost when it was last looked at, and weight its reference length.
	reduced, weight float64
	// used is its value in the gradient method.
	used float64
}

// The kinds of the columns that are no pattern.
const (
	surplus = -1
	// artificial covers an item alone, at a price. It gives the program a start.
	artificial = -2
)

const tolerance = 1e-7

func newMaster(in Instance, unit float64, spend func(int64) bool) *master {
	m := &master{rows: len(in.Items), spend: spend}
	var all int64
	for _, item := range in.Items {
		all += item.Count
	}
	// Demands that differ a little keep the simplex from stalling.
	random := rand.New(rand.NewPCG(1, 1))
	for _, item := range in.Items {
		m.values = append(m.values, float64(item.Count)+1e-5*(1+random.Float64()))
	}
	alone := 1.0001
	for _, kind := range in.Kinds {
		row := int32(-1)
		if kind.Count < all && len(in.Kinds) > 1 {
			row, m.rows, alone = int32(m.rows), m.rows+1, 20
			m.values = append(m.values, float64(kind.Count)+1e-3)
		}
		m.kindRow, m.costs = append(m.kindRow, row), append(m.costs, kind.Cost/unit)
	}
	m.inverse, m.duals = make([]float64, m.rows*m.rows), make([]float64, m.rows)
	m.direction, m.pivotRow = make([]float64, m.rows), make([]float64, m.rows)
	for row := range m.rows {
		start := &column{Pattern: Pattern{Kind: surplus}, against: int32(row), weight: 1}
		m.columns, m.inverse[row*m.rows+row] = append(m.columns, start), -1
		if row < len(in.Items) {
			start = &column{Pattern: Pattern{artificial, []int32{int32(row)}}, against: -1, cost: alone, weight: 1}
			m.columns, m.inverse[row*m.rows+row], m.duals[row] = append(m.columns, start), 1, alone
		}
		start.basic, m.basis = true, append(m.basis, start)
	}
	return m
}

// add adds a pattern, unless it has it, and reports whether it is new and improves the program.
func (m *master) add(p Pattern) bool {
	slices.Sort(p.Items)
	if _, isNew := m.known.ID(intern.Append(intern.Append(nil, p.Kind), p.Items...)); !isNew {
		return false
	}
	c := &column{Pattern: p, against: m.kindRow[p.Kind], cost: m.costs[p.Kind], weight: 1}
	m.columns = append(m.columns, c)
	return c.dot(m.duals) > c.cost+tolerance
}

// costOf returns what a pattern of a kind must be worth to improve the program.
func (m *master) costOf(kind int) float64 {
	if row := m.kindRow[kind]; row >= 0 {
		return m.costs[kind] + max(0, min(m.duals[row], 1000))
	}
	return m.costs[kind]
}

func (m *master) objective() float64 {
	sum := 0.0
	for row, c := range m.basis {
		sum += c.cost * m.values[row]
	}
	return sum
}

// dot multiplies a column by a vector over the rows.
func (c *column) dot(vector []float64) float64 {
	sum := 0.0
	for _, i := range c.Items {
		sum += vector[i]
	}
	if c.against >= 0 {
		sum -= vector[c.against]
	}
	return sum
}

func (m *master) inverseColumn(row int32) []float64 { return m.inverse[int(row)*m.rows:][:m.rows] }

// express writes a column in terms of the basis.
func (m *master) express(c *column) {
	clear(m.direction)
	for _, i := range c.Items {
		floats.Add(m.direction, m.inverseColumn(i))
	}
	if c.against >= 0 {
		floats.Sub(m.direction, m.inverseColumn(c.against))
	}
}

// optimise runs the primal simplex, and reports whether it reached the optimum.
func (m *master) optimise() bool {
	for m.refill() {
		for entering := m.best(); entering != nil; entering = m.best() {
			m.express(entering)
			leaving, ratio := -1, math.Inf(1)
			for row, rate := range m.direction {
				if rate > tolerance && (max(m.values[row], 0)+1e-11)/rate < ratio {
					leaving, ratio = row, (max(m.values[row], 0)+1e-11)/rate
				}
			}
			if leaving < 0 || !m.pivot(entering, leaving) {
				return false
			}
		}
	}
	return true
}

// refill shortlists the columns that improve the program most, and reports whether there are any.
func (m *master) refill() bool {
	m.shortlist = m.shortlist[:0]
	for _, c := range m.columns {
		if c.reduced = c.cost - c.dot(m.duals); !c.basic && c.reduced < -tolerance {
			c.weight, m.shortlist = 1, append(m.shortlist, c)
		}
	}
	m.spend(int64(8 * len(m.columns)))
	if most := 3 * m.rows; len(m.shortlist) > most {
		slices.SortStableFunc(m.shortlist, func(a, b *column) int { return cmp.Compare(a.reduced, b.reduced) })
		m.shortlist = m.shortlist[:most]
	}
	return len(m.shortlist) > 0
}

// best picks from the shortlist by the devex rule.
func (m *master) best() *column {
	var best *column
	bestScore := 0.0
	for _, c := range m.shortlist {
		if !c.basic && c.reduced < -tolerance && c.reduced*c.reduced > bestScore*c.weight {
			best, bestScore = c, c.reduced*c.reduced/c.weight
		}
	}
	return best
}

func (m *master) readRow(row int) {
	for j := range m.pivotRow {
		m.pivotRow[j] = m.inverse[j*m.rows+row]
	}
}

// pivot swaps an expressed column into the basis, and reports whether there is work left.
func (m *master) pivot(entering *column, row int) bool {
	m.readRow(row)
	rate, reduced := m.direction[row], entering.cost-entering.dot(m.duals)
	floats.AddScaled(m.duals, reduced/rate, m.pivotRow)
	for _, c := range m.shortlist {
		if along := c.dot(m.pivotRow) / rate; along != 0 && c != entering {
			c.reduced -= along * reduced
			if weight := along * along * entering.weight; weight > c.weight {
				c.weight = weight
			}
		}
	}
	entering.reduced = 0

	m.direction[row]--
	m.nonzero = m.nonzero[:0]
	for i, entry := range m.direction {
		if math.Abs(entry) > 1e-11 {
			m.nonzero = append(m.nonzero, int32(i))
		}
	}
	m.eliminate(m.values, m.values[row]/rate)
	work := 8*m.rows + 8*len(m.shortlist)
	for j, entry := range m.pivotRow {
		if math.Abs(entry) > 1e-11 {
			m.eliminate(m.inverseColumn(int32(j)), entry/rate)
			work += min(m.rows/4, len(m.nonzero))
		}
	}
	m.basis[row].basic, m.basis[row], entering.basic = false, entering, true
	return m.spend(int64(work))
}

func (m *master) eliminate(vector []float64, factor float64) {
	if 4*len(m.nonzero) > m.rows {
		floats.AddScaled(vector, -factor, m.direction)
		return
	}
	for _, i := range m.nonzero {
		vector[i] -= factor * m.direction[i]
	}
}

// remove takes a pattern's items and host out of the program. It may leave values negative.
func (m *master) remove(p Pattern) {
	m.express(&column{Pattern: p, against: m.kindRow[p.Kind]})
	floats.Sub(m.values, m.direction)
}

// dropSpent forgets the patterns with an item that is all packed.
func (m *master) dropSpent(left []int64) {
	m.shortlist = m.shortlist[:0]
	m.columns = slices.DeleteFunc(m.columns, func(c *column) bool {
		return c.Kind >= 0 && !c.basic && slices.ContainsFunc(c.Items, func(i int32) bool { return left[i] == 0 })
	})
}

// restore runs the dual simplex until no value is negative, and reports whether it got there.
func (m *master) restore() bool {
	for {
		row := floats.MinIdx(m.values)
		if m.values[row] > -tolerance {
			return true
		}
		m.readRow(row)
		var entering *column
		ratio := math.Inf(1)
		for _, c := range m.columns {
			if rate := -c.dot(m.pivotRow); rate > tolerance && !c.basic {
				if this := (max(0, c.cost-c.dot(m.duals)) + 1e-9) / rate; this < ratio {
					entering, ratio = c, this
				}
			}
		}
		if entering == nil || !m.spend(int64(10*len(m.columns))) {
			return false
		}
		m.express(entering)
		m.pivot(entering, row)
	}
}

type use struct {
	pattern Pattern
	times   int64
}

// mostUsed returns the patterns that are used once or more, or else the one that is used most.
// An item that only its artificial column covers is left to the caller.
func (m *master) mostUsed(left []int64) []use {
	var whole []use
	best, bestValue := -1, 1e-3
	for row, c := range m.basis {
		needed := 0
		for _, i := range c.Items {
			needed += int(min(left[i], 1))
		}
		if c.Kind < 0 || needed == 0 {
			continue
		}
		value := m.values[row] * float64(needed) / float64(len(c.Items))
		if value > 0.999 {
			whole = append(whole, use{c.Pattern, int64(value + 0.001)})
		}
		if value > bestValue {
			best, bestValue = row, value
		}
	}
	if len(whole) == 0 && best >= 0 {
		return []use{{m.basis[best].Pattern, 1}}
	}
	return whole
}
