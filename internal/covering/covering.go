// Package covering solves covering linear programs with few rows: buy the cheapest amounts of some
// goods, each in limited supply, so that every need is met.
//
// It is the dual simplex method with bound flipping, on a dense tableau. gonum's simplex has
// neither upper bounds nor dual values.
package covering

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Solve minimises cost·x subject to shares[i]·x >= 1 for each need i, and 0 <= x <= supply. No
// number may be negative. It also returns a price for each need, which is its dual value. If the
// needs cannot be met, both are those at which that became plain.
func Solve(shares [][]float64, cost, supply []float64) (amounts, prices []float64) {
	t := newTableau(shares, cost, supply)
	for range 200 + 20*len(shares) + len(cost) {
		row, excess := t.worstRow()
		if row < 0 || !t.repair(row, excess) {
			break
		}
	}
	for i, j := range t.basis {
		t.x[j] = max(0, min(t.values[i], t.upper[j]))
	}
	prices = t.reduced[len(cost):]
	for i := range prices {
		prices[i] = max(0, prices[i])
	}
	return t.x[:len(cost)], prices
}

// tableau has a column for each good and then for each need's surplus.
type tableau struct {
	rows    [][]float64
	reduced []float64
	upper   []float64
	// basis has the variable of each row, and values its value. x holds those of the others.
	basis   []int
	inBasis []bool
	values  []float64
	x       []float64
}

func newTableau(shares [][]float64, cost, supply []float64) *tableau {
	needs, width := len(shares), len(cost)+len(shares)
	t := &tableau{
		reduced: slices.Concat(cost, make([]float64, needs)), upper: slices.Concat(supply, slices.Repeat([]float64{math.Inf(1)}, needs)),
		inBasis: make([]bool, width), values: slices.Repeat([]float64{-1}, needs), x: make([]float64, width),
	}
	for i := range shares {
		row := make([]float64, width)
		for j, share := range shares[i] {
			row[j] = -share
		}
		row[len(cost)+i], t.inBasis[len(cost)+i] = 1, true
		t.rows, t.basis = append(t.rows, row), append(t.basis, len(cost)+i)
	}
	return t
}

// worstRow returns the row furthest outside its bounds, and by how much: negative if below.
func (t *tableau) worstRow() (row int, excess float64) {
	row = -1
	for i, value := range t.values {
		if over := value - max(0, min(value, t.upper[t.basis[i]])); math.Abs(over) > max(math.Abs(excess), 1e-10) {
			row, excess = i, over
		}
	}
	return row, excess
}

// repair brings a row within its bounds by moving the variables that do so most cheaply.
func (t *tableau) repair(i int, excess float64) bool {
	row := t.rows[i]
	var movers []int
	for j, entry := range row {
		if !t.inBasis[j] && t.upper[j] > 0 && math.Abs(entry) > 1e-12 && (entry*excess > 0) == (t.x[j] == 0) {
			movers = append(movers, j)
		}
	}
	ratio := func(j int) float64 { return math.Abs(t.reduced[j] / row[j]) }
	slices.SortStableFunc(movers, func(a, b int) int { return cmp.Compare(ratio(a), ratio(b)) })
	target := t.values[i] - excess
	for n, j := range movers {
		step := (t.values[i] - target) / row[j]
		if math.Abs(step) > t.upper[j] && n < len(movers)-1 {
			t.move(j, math.Copysign(t.upper[j], step))
			continue
		}
		t.move(j, step)
		leaving := t.basis[i]
		t.x[leaving], t.inBasis[leaving] = 0, false
		if excess > 0 {
			t.x[leaving] = t.upper[leaving]
		}
		t.basis[i], t.inBasis[j], t.values[i] = j, true, t.x[j]
		t.pivot(i, j)
		return true
	}
	return false
}

func (t *tableau) move(j int, step float64) {
	t.x[j] += step
	for i, row := range t.rows {
		t.values[i] -= row[j] * step
	}
}

func (t *tableau) pivot(i, j int) {
	floats.Scale(1/t.rows[i][j], t.rows[i])
	for other, row := range t.rows {
		if other != i {
			floats.AddScaled(row, -row[j], t.rows[i])
		}
	}
	floats.AddScaled(t.reduced, -t.reduced[j], t.rows[i])
}
