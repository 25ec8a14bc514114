package explain

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// shape is what is known of a rule beyond its Check.
type shape struct {
	// lists are the VMs that the rule concerns. They are nil for transient and a user's rule, which may concern any.
	lists [][]problem.VMID
	// with returns the rule over other lists. It is nil for an opaque rule: one that a VM's absence may break.
	with func(lists [][]problem.VMID) problem.Rule
	// per is the label that forms the rule's domains.
	per string
	// on is the selector of a rule that has one.
	on *problem.Selector
	// local says that only the VMs of one host bear on an arrival there.
	local bool
	// solitary says that no other VM does.
	solitary bool
	// historic says that the rule depends on where VMs run now.
	historic bool
}

func shapeOf(rule problem.Rule) shape {
	type lists = [][]problem.VMID
	switch r := rule.(type) {
	case problem.Only:
		with := func(l lists) problem.Rule {
			return problem.Only{Label: r.Label, VMs: l[0], On: r.On, OnArrival: r.OnArrival}
		}
		return shape{lists: lists{r.VMs}, with: with, on: &r.On, local: true, solitary: true, historic: r.OnArrival}
	case problem.Never:
		with := func(l lists) problem.Rule {
			return problem.Never{Label: r.Label, VMs: l[0], On: r.On, OnArrival: r.OnArrival}
		}
		return shape{lists: lists{r.VMs}, with: with, on: &r.On, local: true, solitary: true, historic: r.OnArrival}
	case problem.Budget:
		with := func(l lists) problem.Rule { return problem.Budget{Label: r.Label, VMs: l[0], Max: r.Max} }
		return shape{lists: lists{r.VMs}, with: with, local: true, solitary: true, historic: true}
	case problem.Together:
		with := func(l lists) problem.Rule { return problem.Together{Label: r.Label, VMs: l[0], Per: r.Per} }
		return shape{lists: lists{r.VMs}, with: with, per: r.Per}
	case problem.Apart:
		with := func(l lists) problem.Rule {
			narrowed := r
			narrowed.VMs = l[0]
			return narrowed
		}
		return shape{lists: lists{r.VMs}, with: with, per: r.Per, local: r.Per == "", historic: r.OnArrival}
	case problem.Avoid:
		with := func(l lists) problem.Rule {
			narrowed := r
			narrowed.VMs, narrowed.Others = l[0], l[1]
			return narrowed
		}
		return shape{lists: lists{r.VMs, r.Others}, with: with, per: r.Per, local: r.Per == "", historic: r.OnArrival}
	case problem.Spread:
		// Each VM that is left out could have a domain of its own.
		with := func(l lists) problem.Rule {
			return problem.Spread{Label: r.Label, VMs: l[0], Min: max(1, r.Min-len(r.VMs)+len(l[0])), Per: r.Per}
		}
		return shape{lists: lists{r.VMs}, with: with, per: r.Per}
	case problem.Depends:
		return shape{lists: lists{r.VMs, r.Others}, per: r.Per}
	case problem.Near:
		return shape{lists: lists{r.VMs, r.Others}, per: r.Per}
	case problem.Skew:
		return shape{lists: lists{r.VMs, r.Counted}, per: r.Per, on: r.Among}
	}
	return shape{}
}

func (s *shape) opaque() bool { return s.with == nil }

// mention says that a VM is in one of a rule's lists.
type mention struct{ rule, list int32 }

// ruleIndex finds the rules that concern a VM.
type ruleIndex struct {
	p        *problem.Problem
	shapes   []shape
	mentions [][]mention
	// foreign are the rules that list no VMs.
	foreign []int
}

func indexRules(p *problem.Problem) *ruleIndex {
	x := &ruleIndex{p: p, shapes: make([]shape, len(p.Rules)), mentions: make([][]mention, len(p.VMs))}
	for i, rule := range p.Rules {
		x.shapes[i] = shapeOf(rule)
		if x.shapes[i].lists == nil {
			x.foreign = append(x.foreign, i)
		}
		for l, list := range x.shapes[i].lists {
			for _, vm := range list {
				x.mentions[vm] = append(x.mentions[vm], mention{int32(i), int32(l)})
			}
		}
	}
	return x
}

// naming returns, in order, the built-in rules that name any of the VMs.
func (x *ruleIndex) naming(vms []problem.VMID) []int {
	named := make([]bool, len(x.shapes))
	var rules []int
	for _, vm := range vms {
		for _, m := range x.mentions[vm] {
			if !named[m.rule] {
				named[m.rule], rules = true, append(rules, int(m.rule))
			}
		}
	}
	slices.Sort(rules)
	return rules
}

// narrowed returns a rule that is not opaque as it bears on the given VMs alone.
func (x *ruleIndex) narrowed(rule int, groups ...[]problem.VMID) problem.Rule {
	lists := make([][]problem.VMID, len(x.shapes[rule].lists))
	for _, vms := range groups {
		for _, vm := range vms {
			for _, m := range x.mentions[vm] {
				if int(m.rule) == rule {
					lists[m.list] = append(lists[m.list], vm)
				}
			}
		}
	}
	return x.shapes[rule].with(lists)
}

// size is a measure of the work that one Check of the rule takes.
func (x *ruleIndex) size(rule int) int {
	if x.shapes[rule].lists == nil {
		return len(x.p.VMs) + 1
	}
	size := 1
	for _, list := range x.shapes[rule].lists {
		size += len(list)
	}
	return size
}
