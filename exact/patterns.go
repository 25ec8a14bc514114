package exact

import (
	"context"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/internal/patterns"
	"github.com/stowage-solver/stowage/internal/whole"
	"github.com/stowage-solver/stowage/problem"
)

// mostClasses limits the rows of the pattern program, whose steps take their square.
const mostClasses = 640

// Filling is the units that one host of a packing holds.
type Filling struct {
	Host  problem.HostID
	Units []problem.Unit
}

// MaySharpen reports, quickly, whether [Prover.Sharpen] might have anything to work on.
func (p *Prover) MaySharpen(s *problem.State) bool {
	var shapes intern.Table
	var key []byte
	for u := 0; u < s.Units() && shapes.Len() <= mostClasses; u++ {
		key = intern.Append(key[:0], s.Demand(problem.Unit(u))...)
		shapes.ID(key)
	}
	return shapes.Len() <= mostClasses
}

// Sharpen raises the bound on the first goal, which must charge for hosts, by the pattern program,
// where VMs have few shapes or few fit on a host. The state must leave no breach. It does up to so
// much work on each of some threads, of about a nanosecond a unit.
//
// If asked to dive, it also returns fillings for a part of the fleet that may be cheaper than the
// state's. They keep capacity, but not all rules, and may leave units out.
func (p *Prover) Sharpen(ctx context.Context, s *problem.State, work int64, threads int, dive bool) []Filling {
	x, on := p.relax(s.Assignment(), false, problem.FullShare), s.Goals[0].On
	budget := patterns.NewBudget(ctx, work, threads)
	var fillings []Filling
	for _, part := range x.split() {
		if !part.sharpened && budget.Spend(0) {
			part.sharpened = true
			fillings = append(fillings, x.sharpen(part, s, on, budget, dive)...)
		}
	}
	delete(x.onBounds, 0)
	return fillings
}

func (x *relaxation) sharpen(p *part, s *problem.State, on []int64, budget *patterns.Budget, dive bool) []Filling {
	c := x.coverOf(p, on)
	var cost, used, grain int64
	for _, h := range p.hosts {
		if grain = whole.GCD(on[h], grain); s.On(h) {
			cost, used = cost+on[h], used+1
		}
	}
	const mostKinds = 40
	bound := c.cheapest()
	if cost <= bound || len(c.kinds) > mostKinds {
		return nil
	}
	classes, byRules := x.classesOf(p.units)
	if !worthPatterns(len(classes), float64(len(p.units))/float64(used)) {
		return nil
	}
	solver := patterns.New(x.instanceOf(c, classes, byRules), knownPatterns(s, c, classes), float64(cost), budget)
	rows := len(c.rows)
	lowest := math.Inf(-1)
	converged := solver.Converge(dive, func(v patterns.Valuation) {
		c.rows = append(c.rows[:rows], row{v.Total, v.Most})
		bound, lowest = max(bound, c.cheapest()), lowestValue(v, c)
	}, func(exact bool) bool {
		// The program's value only falls, so once it rounds up to the bound, the bound is final. A dive
		// does better from the optimum, if that is in reach.
		value := solver.Value() - 0.02*float64(grain)
		return bound >= cost || math.Ceil(value/float64(grain))*float64(grain) <= float64(bound) && (!dive || !exact || value < lowest)
	})
	p.patternBound = bound
	if !dive || bound >= cost || solver.Value() > float64(cost)-0.97*float64(grain) || !converged && solver.Value() > float64(cost)-2*float64(grain) {
		return nil
	}
	wanted := max(float64(bound), math.Ceil(solver.Value()/float64(grain)-0.02)*float64(grain))
	return fillingsOf(solver.Dive(wanted), c, classes)
}

// lowestValue is what a valuation proves of the program's optimum, ignoring that kinds run out.
func lowestValue(v patterns.Valuation, c *cover) float64 {
	price := math.Inf(1)
	for k, kind := range c.kinds {
		price = min(price, float64(kind.cost)/float64(max(v.Most[k], 1)))
	}
	return price * float64(v.Total)
}

// worthPatterns guesses whether good patterns can be found in time.
func worthPatterns(classes int, perHost float64) bool {
	return classes <= 64 || classes <= 130 && perHost <= 5.5 || classes <= mostClasses && perHost <= 5
}

// classesOf groups like units. It tells them apart by their rules too, unless that makes too many.
func (x *relaxation) classesOf(units []problem.Unit) (classes [][]problem.Unit, byRules bool) {
	units = slices.SortedFunc(slices.Values(units), x.Compare)
	group := func(same func(u, v problem.Unit) bool) [][]problem.Unit {
		var classes [][]problem.Unit
		for first, end := 0, 1; first < len(units); end++ {
			if end == len(units) || !same(units[first], units[end]) {
				classes, first = append(classes, units[first:end]), end
			}
		}
		return classes
	}
	shapes := group(func(u, v problem.Unit) bool { return slices.Equal(x.Demand(u), x.Demand(v)) })
	if x.rulesBind() {
		if classes = group(func(u, v problem.Unit) bool { return x.Compare(u, v) == 0 }); len(classes) <= max(64, len(shapes)*3/2) {
			return classes, slices.ContainsFunc(units, x.Social)
		}
	}
	return shapes, false
}

// rulesBind reports whether units that a limit sets against each other can never share a host.
func (x *relaxation) rulesBind() bool { return !x.breached && !x.Lenient() }

func (x *relaxation) instanceOf(c *cover, classes [][]problem.Unit, byRules bool) patterns.Instance {
	var in patterns.Instance
	for _, k := range c.kinds {
		in.Kinds = append(in.Kinds, patterns.Kind{Room: k.room, Cost: float64(k.cost), Count: k.count})
	}
	for _, class := range classes {
		item := patterns.Item{Size: x.Demand(class[0]), Count: int64(len(class)), Most: int64(len(class))}
		if byRules && len(class) > 1 && x.Clash(class[0], class[1]) {
			item.Most = 1
		}
		in.Items = append(in.Items, item)
	}
	if byRules {
		in.Clash = func(i, j int) bool { return x.Clash(classes[i][0], classes[j][0]) }
	}
	return in
}

func knownPatterns(s *problem.State, c *cover, classes [][]problem.Unit) []patterns.Pattern {
	items := map[problem.HostID][]int32{}
	for i, class := range classes {
		for _, u := range class {
			items[s.Host(u)] = append(items[s.Host(u)], int32(i))
		}
	}
	var known []patterns.Pattern
	for k, kind := range c.kinds {
		for _, h := range kind.hosts {
			if len(items[h]) > 0 && len(known) < 4*len(classes) {
				known = append(known, patterns.Pattern{Kind: k, Items: items[h]})
			}
		}
	}
	return known
}

// fillingsOf gives each pattern a host and units. Units that are in none come last, with NoHost.
func fillingsOf(fixed []patterns.Pattern, c *cover, classes [][]problem.Unit) []Filling {
	var fillings []Filling
	for _, pattern := range fixed {
		hosts := &c.kinds[pattern.Kind].hosts
		if len(*hosts) == 0 {
			continue
		}
		filling := Filling{Host: (*hosts)[0]}
		*hosts = (*hosts)[1:]
		for _, i := range pattern.Items {
			filling.Units, classes[i] = append(filling.Units, classes[i][0]), classes[i][1:]
		}
		fillings = append(fillings, filling)
	}
	return append(fillings, Filling{problem.NoHost, slices.Concat(classes...)})
}
