package mip

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/whole"
	"github.com/stowage-solver/stowage/problem"
)

// Rows and objectives keep their whole numbers up to largestWhole. Others are scaled by a power of
// two, which loses no digit, until their largest coefficient is near scaledSize.
const (
	largestWhole = 1 << 20
	scaledSize   = 1 << 10
)

// linearSum is a sum with each variable once, in order.
type linearSum struct {
	terms    []term
	constant float64
}

func tidy(sum problem.Sum) linearSum {
	var tidied linearSum
	for _, t := range sum {
		if t.Variable == problem.One {
			tidied.constant += t.Coefficient
		} else {
			tidied.terms = append(tidied.terms, term{int(t.Variable), t.Coefficient})
		}
	}
	tidied.terms = merged(tidied.terms)
	return tidied
}

func sumOfVariable(v int, coefficient float64) problem.Sum {
	return problem.Sum{{Variable: problem.Variable(v), Coefficient: coefficient}}
}

func constantSum(value float64) problem.Sum { return sumOfVariable(int(problem.One), value) }

// atStart is the sum's value for the placement that the program starts from.
func (a *assignment) atStart(sum linearSum) float64 {
	value := sum.constant
	for _, t := range sum.terms {
		value += t.coefficient * a.columns[t.variable].start
	}
	return value
}

// highest is a value that the sum, times a sign, never passes. A unit counts on only one host.
func (a *assignment) highest(sum linearSum, sign float64) float64 {
	total, unit, ofUnit := sign*sum.constant, problem.NoUnit, 0.0
	for _, t := range sum.terms {
		if owner := a.columns[t.variable].unit; owner != unit || owner == problem.NoUnit {
			total, unit, ofUnit = total+ofUnit, owner, 0
		}
		ofUnit = max(ofUnit, sign*t.coefficient*a.variables[t.variable].upper)
	}
	return total + ofUnit
}

// step returns a whole number of which the terms' sum is always a multiple, or 0.
func (a *assignment) step(terms []term) float64 {
	var common int64
	for _, t := range terms {
		size := math.Abs(t.coefficient)
		if !a.columns[t.variable].whole || size != math.Trunc(size) || size >= 1<<62 {
			return 0
		}
		common = whole.GCD(common, int64(size))
	}
	return float64(common)
}

// scaled divides the terms by a unit that suits HiGHS. The flag says that their sum is then a small whole number.
func (a *assignment) scaled(terms []term) (result []term, unit float64, whole bool) {
	largest := 0.0
	for _, t := range terms {
		largest = max(largest, math.Abs(t.coefficient))
	}
	unit = a.step(terms)
	if whole = unit > 0 && largest/unit <= largestWhole; !whole {
		unit = unitToScale(largest)
	}
	result = slices.Clone(terms)
	for i := range result {
		result[i].coefficient /= unit
	}
	return result, unit, whole
}

func unitToScale(size float64) float64 {
	_, exponent := math.Frexp(size / scaledSize)
	return math.Ldexp(1, exponent)
}

// limitRow adds a row that keeps the sum to a limit.
func (a *assignment) limitRow(sum linearSum, limit float64) {
	if a.lenient {
		limit = max(limit, a.atStart(sum))
	}
	if len(sum.terms) == 0 {
		a.contradictory = a.contradictory || sum.constant > limit
	}
	if a.Abandoned() || a.highest(sum, 1) <= limit {
		return
	}
	terms, unit, whole := a.scaled(sum.terms)
	if limit = (limit - sum.constant) / unit; whole {
		limit = math.Floor(limit + 1e-9)
	}
	a.addRow("limit", terms, math.Inf(-1), limit)
}

// AtMost implements [problem.Program].
func (a *assignment) AtMost(sum problem.Sum, limit float64, conditions ...problem.Sum) {
	tidied := tidy(sum)
	slack := a.highest(tidied, 1) - limit
	if slack <= 0 || slices.ContainsFunc(conditions, func(c problem.Sum) bool { return len(c) == 0 }) {
		return
	}
	if len(conditions) > 0 {
		sum = slices.Clone(sum)
		for _, condition := range conditions {
			sum.Add(slack, condition)
			limit += slack
		}
		tidied = tidy(sum)
	}
	a.limitRow(tidied, limit)
}

// Exceeds implements [problem.Program].
func (a *assignment) Exceeds(sum problem.Sum, limit float64) problem.Sum {
	tidied := tidy(sum)
	step := a.step(tidied.terms)
	if step > 0 {
		limit = tidied.constant + math.Floor((limit-tidied.constant)/step)*step
	}
	low, high := -a.highest(tidied, -1), a.highest(tidied, 1)
	switch {
	case high <= limit:
		return nil
	case low > limit:
		return constantSum(1)
	case step == 1 && low == 0 && high == 1 && limit == 0:
		return slices.Clone(sum)
	}
	flag := a.newColumn("flag", 0, 1, true, column{unit: problem.NoUnit, whole: true, start: oneIf(a.atStart(tidied) > limit)})
	tidied.terms = append(tidied.terms, term{flag, limit - high})
	a.limitRow(tidied, limit)
	return sumOfVariable(flag, 1)
}

// Max implements [problem.Program].
func (a *assignment) Max(sums ...problem.Sum) problem.Sum {
	tidied, high, start, whole := make([]linearSum, len(sums)), 0.0, 0.0, true
	for i, sum := range sums {
		t := tidy(sum)
		tidied[i], high, start = t, max(high, a.highest(t, 1)), max(start, a.atStart(t))
		whole = whole && t.constant == math.Trunc(t.constant) && (len(t.terms) == 0 || a.step(t.terms) > 0)
	}
	if high == 0 {
		return nil
	}
	unit := 1.0
	if whole = whole && high <= largestWhole; !whole {
		unit = unitToScale(high)
	}
	greatest := a.newColumn("max", 0, high/unit, false, column{unit: problem.NoUnit, whole: whole, start: start / unit})
	for _, t := range tidied {
		t.terms = append(t.terms, term{greatest, -unit})
		a.limitRow(t, 0)
	}
	return sumOfVariable(greatest, unit)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// writeCapacities also makes a host that holds any VM be on.
func (a *assignment) writeCapacities() {
	for _, h := range a.hosts {
		for r, room := range a.model.Room(h) {
			load := a.load(h, r)
			load.Add(-float64(room), a.isOn(h))
			a.AtMost(load, 0)
		}
		held := a.weighted(h, func(problem.Unit) float64 { return 1 })
		held.Add(-float64(len(held)), a.isOn(h))
		a.AtMost(held, 0)
	}
}

func (a *assignment) writeRules() {
	m := a.model
	if most := m.Problem.MaxMoves; most != nil {
		a.AtMost(a.moves(), float64(*most))
	}
	for vms, per := range m.Gatherings {
		if !slices.ContainsFunc(vms, func(vm problem.VMID) bool { return m.UnitOf(vm) != m.UnitOf(vms[0]) }) {
			continue
		}
		var used problem.Sum
		for _, hosts := range a.domains(per) {
			used.Add(1, a.Exceeds(problem.Count(a, vms, hosts...), 0))
		}
		a.AtMost(used, 1)
	}
	for _, limit := range m.Limits {
		a.writeLimit(limit)
	}
	for _, stated := range m.LinearRules {
		for _, rows := range stated {
			rows.Write(a)
		}
	}
}

func (a *assignment) writeLimit(limit problem.Limit) {
	p, spreads, involved := a.model.Problem, limit.Spreads(), slices.Concat(limit.If, limit.Of)
	running := limit.OnArrival && slices.ContainsFunc(involved, func(vm problem.VMID) bool { return p.Home(vm) != problem.NoHost })
	for domain, hosts := range a.domains(limit.Per) {
		if a.noTrades && spreads && startingIn(p, limit.Of, limit.Per, domain) >= limit.Max {
			outsiders := slices.DeleteFunc(slices.Clone(limit.Of), func(vm problem.VMID) bool {
				return p.Home(vm) == problem.NoHost || limit.Per.Of(p.Home(vm)) == domain
			})
			a.AtMost(problem.Count(a, outsiders, hosts...), 0)
		}
		var conditions []problem.Sum
		if !spreads {
			conditions = append(conditions, a.Exceeds(problem.Count(a, limit.If, hosts...), 0))
		}
		// Only a domain that starts over the limit can be over it with no arrival.
		if running && startingIn(p, limit.Of, limit.Per, domain) > limit.Max {
			conditions = append(conditions, a.Exceeds(problem.Arrivals(a, p, involved, hosts...), 0))
		}
		a.AtMost(problem.Count(a, limit.Of, hosts...), float64(limit.Max), conditions...)
	}
}

func startingIn(p *problem.Problem, vms []problem.VMID, per *problem.Domains, domain int) (count int) {
	for _, vm := range vms {
		if home := p.Home(vm); home != problem.NoHost && per.Of(home) == domain {
			count++
		}
	}
	return count
}
