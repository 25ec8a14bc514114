package mip

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// The largest assignment model: its units times its hosts, and the terms in its rows.
const (
	mostAssignmentPairs = 500_000
	mostAssignmentTerms = 5_000_000
)

// assignment is the model with a variable for each unit on each host. It is built around a known
// placement, so that every variable gets a value to start from.
type assignment struct {
	program
	scope
	ctx   context.Context
	model *problem.Model

	// hosts are those that an answer may need, and slot is each host's index among them, or -1.
	hosts []problem.HostID
	slot  []int
	// at is by unit and then slot. It, left and on hold variables, or -1 for one that would be 0.
	at, left, on []int
	columns      []column
	// contradictory says that a row with no variables fails.
	contradictory bool
}

// scope says which placements a model holds. By default they are those that place every VM and break nothing.
type scope struct {
	// partial lets new VMs be left out.
	partial bool
	// lenient keeps the breaches of the known placement: their VMs stay as they are.
	lenient bool
	// noTrades keeps running VMs out of the domains that their group fills at the start. That is more
	// than the rules ask, but two VMs that would trade such domains can go in neither order.
	noTrades bool
}

// column is what is known of a variable, beyond its bounds.
type column struct {
	// unit is the one that the variable places, or NoUnit.
	unit problem.Unit
	// whole says that the variable is a whole number wherever it is no higher than it must be.
	whole bool
	start float64
}

// newAssignment builds the rows of the capacities and rules. Ask [assignment.failure] before using it.
func newAssignment(ctx context.Context, m *problem.Model, known *candidate, s scope) *assignment {
	a := &assignment{scope: s, ctx: ctx, model: m, slot: slices.Repeat([]int{-1}, m.Hosts())}
	classes, order := hostClasses(m), largestFirst(m)
	start := relabelled(known.state.Assignment(), classes, order)
	for i, class := range classes {
		classes[i] = class[:min(len(class), a.mostNeeded(class[0], known))]
		for _, h := range classes[i] {
			a.slot[h], a.hosts = len(a.hosts), append(a.hosts, h)
		}
	}
	if a.Abandoned() {
		return a
	}
	a.addHosts(classes, start)
	a.addUnits(classes, order, start, known.inBreach)
	a.writeCapacities()
	a.writeRules()
	return a
}

// hostClasses groups the hosts that nothing in the problem tells apart.
func hostClasses(m *problem.Model) (classes [][]problem.HostID) {
	var kinds []problem.HostKind
	divisions, targets, special := map[*problem.Domains]bool{}, map[int]bool{}, make([]bool, m.Hosts())
	divide := func(per *problem.Domains) {
		if !divisions[per] {
			divisions[per], kinds = true, append(kinds, per.Kind)
		}
	}
	for _, limit := range m.Limits {
		divide(limit.Per)
	}
	for _, per := range m.Gatherings {
		divide(per)
	}
	for u := range problem.Unit(m.Units()) {
		if home := m.Home(u); home != problem.NoHost {
			special[home] = true
		}
		if set, id := m.Targets(u); !targets[id] {
			targets[id], kinds = true, append(kinds, func(h problem.HostID) int { return int(oneIf(set.Has(h))) })
		}
	}
	for _, stated := range m.LinearRules {
		for _, rows := range stated {
			kinds = append(kinds, rows.Kind)
		}
	}
	for _, form := range m.Goals {
		if form.Linear != nil {
			kinds = append(kinds, form.Linear.Kind)
		}
		for _, scores := range [][]int64{form.On, form.Usage} {
			if scores != nil {
				kinds = append(kinds, func(h problem.HostID) int { return int(scores[h]) })
			}
		}
	}
	allDiffer := slices.ContainsFunc(kinds, func(kind problem.HostKind) bool { return kind == nil })
	var distinct intern.Table
	for h := range problem.HostID(m.Hosts()) {
		host, key := &m.Problem.Hosts[h], fmt.Append(nil, h)
		if !allDiffer && !special[h] && !host.KeepOn {
			key = fmt.Append(nil, host.Capacity, m.Room(h), host.State)
			for _, kind := range kinds {
				key = binary.AppendVarint(key, int64(kind(h)))
			}
		}
		class, isNew := distinct.ID(key)
		if isNew {
			classes = append(classes, nil)
		}
		classes[class] = append(classes[class], h)
	}
	return classes
}

func largestFirst(m *problem.Model) []problem.Unit {
	order, sizes, weights := make([]problem.Unit, m.Units()), make([]float64, m.Units()), heuristics.Scarcity(m)
	for u := range problem.Unit(m.Units()) {
		order[u], sizes[u] = u, heuristics.Size(m.Demand(u), weights)
	}
	slices.SortStableFunc(order, func(u, v problem.Unit) int { return cmp.Compare(sizes[v], sizes[u]) })
	return order
}

// relabelled trades the hosts of each class so that they come in the order of their first units.
// Every placement has such a twin, so the model holds no others.
func relabelled(hosts []problem.HostID, classes [][]problem.HostID, order []problem.Unit) []problem.HostID {
	classOf, taken := map[problem.HostID]int{}, make([]int, len(classes))
	for i, class := range classes {
		for _, h := range class {
			classOf[h] = i
		}
	}
	twin, label := slices.Clone(hosts), map[problem.HostID]problem.HostID{problem.NoHost: problem.NoHost}
	for _, u := range order {
		if _, known := label[hosts[u]]; !known {
			class := classOf[hosts[u]]
			label[hosts[u]] = classes[class][taken[class]]
			taken[class]++
		}
		twin[u] = label[hosts[u]]
	}
	return twin
}

// mostNeeded is how many hosts like one an answer can use and be no worse than a known placement.
func (a *assignment) mostNeeded(h problem.HostID, known *candidate) int {
	most, first := max(1, a.model.Units()), &a.model.Goals[0]
	if !known.complete() || first.Signed || first.On == nil || first.On[h] == 0 {
		return most
	}
	score := known.state.Score(0)
	return int(min(int64(most), (score+score/1e6)/first.On[h]))
}

func (a *assignment) newColumn(name string, lower, upper float64, integer bool, c column) int {
	a.columns = append(a.columns, c)
	return a.addVariable(name, lower, upper, integer)
}

func (a *assignment) addHosts(classes [][]problem.HostID, start []problem.HostID) {
	used := map[problem.HostID]bool{}
	for _, h := range start {
		used[h] = true
	}
	for _, class := range classes {
		for i, h := range class {
			kept := a.model.Problem.Hosts[h].KeepOn
			c := column{unit: problem.NoUnit, whole: true, start: oneIf(kept || used[h])}
			on := a.newColumn(fmt.Sprint("on_h", h), oneIf(kept), 1, true, c)
			if a.on = append(a.on, on); i > 0 {
				a.addRow("order", []term{{on, 1}, {on - 1, -1}}, math.Inf(-1), 0)
			}
		}
	}
}

// addUnits lets the nth unit that can go on a class of hosts take only one of the first n.
func (a *assignment) addUnits(classes [][]problem.HostID, order []problem.Unit, start []problem.HostID, inBreach map[problem.Unit]bool) {
	m, open := a.model, make([]int, len(classes))
	a.at, a.left = slices.Repeat([]int{-1}, m.Units()*len(a.hosts)), slices.Repeat([]int{-1}, m.Units())
	for _, u := range order {
		var choices []term
		choice := func(name string, h problem.HostID) int {
			v := a.newColumn(name, 0, 1, true, column{unit: u, whole: true, start: oneIf(start[u] == h)})
			choices = append(choices, term{v, 1})
			return v
		}
		stays := a.lenient && inBreach[u]
		for i, class := range classes {
			if len(class) == 0 || !stays && !(m.Allowed(u, class[0]) && problem.Fits(m.Demand(u), m.Room(class[0]))) {
				continue
			}
			open[i]++
			for _, h := range class[:min(open[i], len(class))] {
				if !stays || h == start[u] {
					a.at[int(u)*len(a.hosts)+a.slot[h]] = choice(fmt.Sprint("u", u, "_h", h), h)
				}
			}
		}
		if a.partial && !stays && m.Home(u) == problem.NoHost {
			a.left[u] = choice(fmt.Sprint("u", u, "_out"), problem.NoHost)
		}
		a.contradictory = a.contradictory || len(choices) == 0
		a.addRow(fmt.Sprint("place_u", u), choices, 1, 1)
	}
}

func optional(v int) problem.Sum {
	if v < 0 {
		return nil
	}
	return sumOfVariable(v, 1)
}

// At implements [problem.Program].
func (a *assignment) At(vm problem.VMID, h problem.HostID) problem.Sum {
	if a.slot[h] < 0 {
		return nil
	}
	return optional(a.at[int(a.model.UnitOf(vm))*len(a.hosts)+a.slot[h]])
}

// Unplaced implements [problem.Program].
func (a *assignment) Unplaced(vm problem.VMID) problem.Sum {
	return optional(a.left[a.model.UnitOf(vm)])
}

// Abandoned implements [problem.Program].
func (a *assignment) Abandoned() bool { return a.tooLarge() || a.ctx.Err() != nil }

func (a *assignment) tooLarge() bool {
	return a.model.Units()*len(a.hosts) > mostAssignmentPairs || a.nonzeros() > mostAssignmentTerms
}

// failure says why the model is unfinished, if it is.
func (a *assignment) failure() error {
	if a.tooLarge() {
		return fmt.Errorf("%w: the assignment model of %d VMs on %d hosts is too large (the limits are %d pairs and %d terms): use the solver auto",
			solvers.ErrInvalid, len(a.model.Problem.VMs), len(a.hosts), mostAssignmentPairs, mostAssignmentTerms)
	}
	return a.ctx.Err()
}

func (a *assignment) isOn(h problem.HostID) problem.Sum { return sumOfVariable(a.on[a.slot[h]], 1) }

// weighted sums a weight over the units that end on a host.
func (a *assignment) weighted(h problem.HostID, weight func(problem.Unit) float64) (sum problem.Sum) {
	for u := range problem.Unit(a.model.Units()) {
		if v := a.at[int(u)*len(a.hosts)+a.slot[h]]; v >= 0 {
			sum = append(sum, problem.Term{Variable: problem.Variable(v), Coefficient: weight(u)})
		}
	}
	return sum
}

func (a *assignment) load(h problem.HostID, resource int) problem.Sum {
	if a.Abandoned() {
		return nil
	}
	return a.weighted(h, func(u problem.Unit) float64 { return float64(a.model.Demand(u)[resource]) })
}

// domains yields each domain with those of its hosts that the model has, if any.
func (a *assignment) domains(per *problem.Domains) iter.Seq2[int, []problem.HostID] {
	return func(yield func(int, []problem.HostID) bool) {
		for d := 0; d < per.Len() && !a.Abandoned(); d++ {
			hosts := slices.DeleteFunc(slices.Clone(per.Members(d)), func(h problem.HostID) bool { return a.slot[h] < 0 })
			if len(hosts) > 0 && !yield(d, hosts) {
				return
			}
		}
	}
}

func (a *assignment) startValues() []float64 {
	values := make([]float64, len(a.columns))
	for v, c := range a.columns {
		values[v] = c.start
	}
	return values
}

// rounded returns the host of each unit under a solution.
func (a *assignment) rounded(values []float64) []problem.HostID {
	hosts := slices.Repeat([]problem.HostID{problem.NoHost}, a.model.Units())
	for i, v := range a.at {
		if v >= 0 && values[v] > 0.5 {
			hosts[i/len(a.hosts)] = a.hosts[i%len(a.hosts)]
		}
	}
	return hosts
}

// exclude rules out one assignment of the units.
func (a *assignment) exclude(hosts []problem.HostID) {
	var same problem.Sum
	for u, h := range hosts {
		if vm := a.model.Members(problem.Unit(u))[0]; h == problem.NoHost {
			same.Add(1, a.Unplaced(vm))
		} else {
			same.Add(1, a.At(vm, h))
		}
	}
	a.AtMost(same, float64(len(hosts)-1))
}
