package problemfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// goalKind is a goal that has parameters.
type goalKind struct {
	name    string
	keys    []string
	example string
	read    func(d *decoder, o *object) problem.Goal
}

const (
	weightedKind = "weighted"
	// maxGoals limits a list of goals, or of one sum's terms.
	maxGoals = 5000
)

var (
	goalKeys = []string{
		"kind", "weight", "name", "terms", "shape", "cells", "of", "resource", "other", "ratio", "per", "domains", "costs", "groups",
	}
	// The terms of a sum are read by goal itself, so its kind has no read.
	goalKinds = []goalKind{
		{"fragments", []string{"shape", "cells", "of"}, "shape: {cpu: 16}", (*decoder).fragments},
		{"overuse", []string{"resource"}, "resource: cpu", (*decoder).overuse},
		{"imbalance", []string{"resource", "other", "ratio"}, "resource: cpu, other: memory, ratio: 4Gi", (*decoder).imbalance},
		{"route_cost", []string{"per", "domains", "costs"}, "per: zone, domains: [a, b], costs: [[0, 5], [5, 0]]", (*decoder).routeCost},
		{"group_moves", []string{"groups"}, "groups: [web, db]", (*decoder).groupMoves},
		{weightedKind, []string{"name", "terms"}, "terms: [{kind: hosts, weight: 10}, moves]", nil},
	}
)

// GoalKinds lists the goals that a file can state: first those that need only their name.
func GoalKinds() []string {
	var names []string
	for _, goal := range problem.BuiltinGoals() {
		names = append(names, goal.Name())
	}
	for _, kind := range goalKinds {
		names = append(names, kind.name)
	}
	return names
}

// goalItems is like oneOrMore, but also lets a map stand for a list of one.
func (d *decoder) goalItems(list document.Node) []document.Node {
	if list.Kind() == document.Map {
		return []document.Node{list}
	}
	items := slices.Collect(d.oneOrMore(list))
	if len(items) > maxGoals {
		d.fail(list, "there are more goals or terms than the limit of %d", maxGoals)
		return nil
	}
	return items
}

// surveyShapes lets the shapes among the goals, and among the terms of sums, set the scale of resources.
func (d *decoder) surveyShapes(list document.Node, inSum bool) {
	for _, item := range d.goalItems(list) {
		if item.Kind() != document.Map {
			continue
		}
		o := d.object(item, goalKeys, closed)
		for _, field := range d.mapFields(o.get("shape"), "a map such as {cpu: 16}") {
			d.resource(field.Key)
		}
		if d.survey(o.get("shape"), false); !inSum {
			d.surveyShapes(o.get("terms"), true)
		}
	}
}

func (d *decoder) readGoals(list document.Node) {
	p := d.problem
	for _, item := range d.goalItems(list) {
		goal := d.goal(item, false).Goal
		if d.err != nil {
			return
		}
		if slices.ContainsFunc(p.Goals, func(other problem.Goal) bool { return strings.EqualFold(other.Name(), goal.Name()) }) {
			advice := ""
			if item.Kind() == document.Map {
				advice = ": put them in one weighted sum, or each in a sum with a name of its own"
			}
			d.fail(item, "the goal %s is listed twice%s", goal.Name(), advice)
		}
		p.Goals = append(p.Goals, goal)
	}
}

// goal reads a name, or a map with a kind. Its result means nothing after an error.
func (d *decoder) goal(n document.Node, inSum bool) problem.WeightedGoal {
	o, nameNode := object{node: n}, n
	if n.Kind() == document.Map {
		o = d.object(n, goalKeys, closed)
		nameNode = d.need(&o, "kind")
	}
	name, term := d.text(nameNode), problem.WeightedGoal{Weight: 1}
	if weight := o.get("weight"); given(weight) {
		if term.Weight = d.number(weight); !inSum {
			d.fail(weight, "only a term of a weighted sum has a weight: write {kind: weighted, terms: [...]}")
		}
	}
	var kind goalKind
	if i := slices.IndexFunc(goalKinds, func(kind goalKind) bool { return strings.EqualFold(kind.name, name) }); i >= 0 {
		kind = goalKinds[i]
	}
	goal, plain := problem.GoalNamed(name)
	switch {
	case !plain && kind.name == "":
		d.fail(nameNode, "unknown goal %.60q%s", name, suggest.Hint(name, GoalKinds()))
	case !plain && n.Kind() != document.Map:
		d.fail(n, "the goal %s has parameters: write it as {kind: %[1]s, %s}", kind.name, kind.example)
	case kind.name == weightedKind && inSum:
		d.fail(n, "a term must not be a sum itself: list its terms here")
	}
	for _, key := range goalKeys[2:] {
		if given(o.get(key)) && !slices.Contains(kind.keys, key) {
			d.fail(o.get(key), "the goal %s does not take %s", strings.ToLower(name), key)
		}
	}
	switch {
	case d.err != nil:
	case plain:
		term.Goal = goal
	case kind.name == weightedKind:
		term.Goal = d.weighted(&o)
	default:
		term.Goal = kind.read(d, &o)
	}
	return term
}

func (d *decoder) weighted(o *object) problem.Goal {
	sum := &problem.Weighted{Label: strings.Clone(d.name(o.get("name")))}
	if err := CheckSumName(sum.Label); err != nil {
		d.fail(o.get("name"), "%v", err)
	}
	for _, item := range d.goalItems(d.need(o, "terms")) {
		sum.Terms = append(sum.Terms, d.goal(item, true))
	}
	if len(sum.Terms) == 0 {
		d.fail(o.node, "a weighted sum needs at least one term")
	}
	return sum
}

// CheckSumName refuses a name for a weighted sum that results and flags would take for another goal.
func CheckSumName(name string) error {
	if folded := strings.ToLower(name); folded != weightedKind && slices.Contains(GoalKinds(), folded) {
		return fmt.Errorf("%q is a built-in goal: give the sum another name, such as total", name)
	}
	return nil
}

func (d *decoder) fragments(o *object) problem.Goal {
	shape := d.vector(d.need(o, "shape"), 0, make([]int64, len(d.problem.Resources)))
	if given(o.get("of")) {
		d.resource(o.get("of"))
	}
	return &problem.Fragments{Shape: shape, Cells: d.whole(o.get("cells"), 1, problem.MaxCells), Of: d.prose(o.get("of"))}
}

func (d *decoder) neededResource(o *object, key string) int {
	r, _ := d.resource(d.need(o, key))
	return r
}

func (d *decoder) overuse(o *object) problem.Goal {
	return problem.Overuse{Resource: d.neededResource(o, "resource")}
}

func (d *decoder) imbalance(o *object) problem.Goal {
	goal := problem.Imbalance{Resource: d.neededResource(o, "resource"), Other: d.neededResource(o, "other")}
	ratio := d.need(o, "ratio")
	if text := d.text(ratio); d.err == nil {
		var err error
		if goal.Ratio, err = quantity.Ratio(d.problem.Resources[goal.Resource], d.problem.Resources[goal.Other], text); err != nil {
			d.fail(ratio, "%v", err)
		}
	}
	return goal
}

func (d *decoder) routeCost(o *object) problem.Goal {
	goal := &problem.RouteCost{Per: d.per(o)}
	for item := range d.items(d.need(o, "domains")) {
		name := strings.Clone(d.name(item))
		if goal.Per == "" {
			d.hosts.one(d, item)
		} else if values := d.labelValues[goal.Per]; !values[name] && len(d.notes) < maxNotes {
			d.note(item, "no host has the label %q with the value %q%s", goal.Per, name, hint(name, values))
		}
		goal.Domains = append(goal.Domains, name)
	}
	for row := range d.items(d.need(o, "costs")) {
		var costs []float64
		for cost := range d.items(row) {
			costs = append(costs, d.number(cost))
		}
		if len(costs) != len(goal.Domains) {
			d.fail(row, "expected %d costs, one for each domain, but found %d", len(goal.Domains), len(costs))
		}
		goal.Costs = append(goal.Costs, costs)
	}
	if len(goal.Costs) != len(goal.Domains) {
		d.fail(o.get("costs"), "expected %d rows, one for each domain, but found %d", len(goal.Domains), len(goal.Costs))
	}
	return goal
}

func (d *decoder) groupMoves(o *object) problem.Goal {
	goal, grouped := &problem.GroupMoves{}, make([]bool, len(d.problem.VMs))
	for item := range d.oneOrMore(d.need(o, "groups")) {
		group := d.vms.list(d, item)
		for i := 0; i < len(group) && d.err == nil; i++ {
			if grouped[group[i]] {
				d.fail(item, "%.60q is in an earlier group too", d.problem.VMs[group[i]].Name)
			}
			grouped[group[i]] = true
		}
		goal.Groups = append(goal.Groups, group)
	}
	return goal
}
