package mip

import (
	"cmp"
	"math"
	"slices"
)

// program is a mixed-integer linear program that minimises. The zero value is an empty one.
type program struct {
	variables []variable
	rows      []row
	objective []term
	constant  float64
	entries   int
}

type variable struct {
	name         string
	lower, upper float64
	integer      bool
}

type row struct {
	name         string
	terms        []term
	lower, upper float64
}

type term struct {
	variable    int
	coefficient float64
}

// addVariable returns the new variable's number, counted from 0. Any name will do: see [safeName].
func (p *program) addVariable(name string, lower, upper float64, integer bool) int {
	p.variables = append(p.variables, variable{name, lower, upper, integer})
	return len(p.variables) - 1
}

// addRow keeps a sum between two bounds, which may be infinite. It copies the terms, in which a
// variable may come more than once.
func (p *program) addRow(name string, terms []term, lower, upper float64) {
	if math.IsInf(lower, -1) && math.IsInf(upper, 1) {
		return
	}
	terms = merged(terms)
	p.rows = append(p.rows, row{name, terms, lower, upper})
	p.entries += len(terms)
}

// setObjective replaces what is minimised. It copies the terms.
func (p *program) setObjective(terms []term, constant float64) {
	p.objective, p.constant = merged(terms), constant
}

// nonzeros returns the number of terms in all rows.
func (p *program) nonzeros() int { return p.entries }

// merged returns a copy of the terms in order, with each variable once and no zeros.
func merged(terms []term) []term {
	sorted := slices.Clone(terms)
	slices.SortStableFunc(sorted, func(a, b term) int { return cmp.Compare(a.variable, b.variable) })
	sums := sorted[:0]
	for _, t := range sorted {
		if last := len(sums) - 1; last >= 0 && sums[last].variable == t.variable {
			sums[last].coefficient += t.coefficient
		} else {
			sums = append(sums, t)
		}
	}
	return slices.DeleteFunc(sums, func(t term) bool { return t.coefficient == 0 })
}

// objectiveAt returns the objective's value for a value of each variable.
func (p *program) objectiveAt(values []float64) float64 {
	total := p.constant
	for _, t := range p.objective {
		total += t.coefficient * values[t.variable]
	}
	return total
}

// admits reports whether values keep every bound and row, give or take far more than a solver's tolerances.
func (p *program) admits(values []float64) bool {
	const tolerance = 1e-4
	within := func(value, lower, upper, size float64) bool {
		margin := tolerance * (1 + size)
		return !math.IsInf(value, 0) && value >= lower-margin && value <= upper+margin
	}
	for v, variable := range p.variables {
		value := values[v]
		if !within(value, variable.lower, variable.upper, 0) || variable.integer && math.Abs(value-math.Round(value)) > tolerance {
			return false
		}
	}
	for _, row := range p.rows {
		var sum, size float64
		for _, t := range row.terms {
			sum, size = sum+t.coefficient*values[t.variable], max(size, math.Abs(t.coefficient))
		}
		if !within(sum, row.lower, row.upper, size) {
			return false
		}
	}
	return true
}
