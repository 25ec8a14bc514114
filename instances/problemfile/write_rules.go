package problemfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// ruleRow is a built-in rule in the terms of the file.
type ruleRow struct {
	kind, label, per     string
	vms, others, counted []problem.VMID
	most, minDomains     int
	percent, least       int
	resource             string
	on, among            *problem.Selector
	onArrival            bool
}

func describeRules(p *problem.Problem) ([]ruleRow, error) {
	rules := slices.DeleteFunc(slices.Clone(p.Rules), func(rule problem.Rule) bool {
		_, hasOwnSection := rule.(problem.Service)
		return hasOwnSection
	})
	rows := make([]ruleRow, len(rules))
	for i, rule := range rules {
		switch r := rule.(type) {
		case problem.Together:
			rows[i] = ruleRow{kind: "together", label: r.Label, vms: r.VMs, per: r.Per}
		case problem.Apart:
			rows[i] = ruleRow{kind: "apart", label: r.Label, vms: r.VMs, most: r.Max, per: r.Per, onArrival: r.OnArrival}
		case problem.Avoid:
			rows[i] = ruleRow{kind: "avoid", label: r.Label, vms: r.VMs, others: r.Others, most: r.Max, per: r.Per, onArrival: r.OnArrival}
		case problem.Only:
			rows[i] = ruleRow{kind: "only", label: r.Label, vms: r.VMs, on: &r.On, onArrival: r.OnArrival}
		case problem.Never:
			rows[i] = ruleRow{kind: "never", label: r.Label, vms: r.VMs, on: &r.On, onArrival: r.OnArrival}
		case problem.Budget:
			rows[i] = ruleRow{kind: "budget", label: r.Label, vms: r.VMs, most: r.Max}
		case problem.Skew:
			rows[i] = ruleRow{
				kind: "skew", label: r.Label, vms: r.VMs, counted: r.Counted, most: r.Max, per: r.Per, among: r.Among, minDomains: r.MinDomains,
			}
		case problem.Near:
			rows[i] = ruleRow{kind: "near", label: r.Label, vms: r.VMs, others: r.Others, per: r.Per}
		case problem.Join:
			rows[i] = ruleRow{kind: "join", label: r.Label, vms: r.VMs}
		case problem.Balanced:
			rows[i] = ruleRow{kind: "balanced", label: r.Label, vms: r.VMs, percent: r.Percent}
		case problem.Spread:
			rows[i] = ruleRow{kind: "spread", label: r.Label, vms: r.VMs, least: r.Min, per: r.Per}
		case problem.Depends:
			rows[i] = ruleRow{kind: "depends", label: r.Label, vms: r.VMs, others: r.Others, per: r.Per}
		case problem.Transient:
			rows[i] = ruleRow{kind: "transient", label: r.Label, resource: p.Resources[r.Resource].Name}
		default:
			return nil, fmt.Errorf("a problem file cannot hold the rule %s, which is not built in", rule.Name())
		}
	}
	return rows, nil
}

func (w *writer) rule(row ruleRow) {
	vms, others := w.groups.written(w.problem, row.vms), w.groups.written(w.problem, row.others)
	w.open("{")
	w.key("kind").text(row.kind)
	if row.label != "" && row.label != cmp.Or(row.resource, defaultLabel(row.kind, vms, others)) {
		w.key("name").text(row.label)
	}
	if row.resource != "" {
		w.key("resource").text(row.resource)
	} else {
		w.key("vms").texts(vms)
	}
	if row.kind == "avoid" || row.kind == "near" || row.kind == "depends" {
		w.key("others").texts(others)
	}
	if row.counted != nil {
		w.key("counted").texts(w.groups.written(w.problem, row.counted))
	}
	if row.most != 0 || row.kind == "budget" {
		w.key("max").number(float64(row.most))
	}
	w.unlessZero("min", float64(row.least))
	if row.per != "" {
		w.key("per").text(row.per)
	}
	if row.on != nil {
		w.selector(*row.on)
	}
	if row.among != nil {
		w.key("among").open("{")
		w.selector(*row.among)
		w.close("}")
	}
	w.unlessZero("min_domains", float64(max(row.minDomains, 0)))
	w.unlessZero("percent", float64(row.percent))
	w.flag("on_arrival", row.onArrival)
	w.close("}")
}

// selector lists the hosts of a selector that has both hosts and labels, as a file takes only one.
func (w *writer) selector(on problem.Selector) {
	if len(on.Hosts) == 0 && len(on.Labels) > 0 {
		w.textMap("labels", on.Labels)
		return
	}
	hosts := slices.Clone(on.Hosts)
	if len(on.Labels) > 0 {
		for h := range problem.HostID(len(w.problem.Hosts)) {
			if (problem.Selector{Labels: on.Labels}).Matches(w.problem, h) {
				hosts = append(hosts, h)
			}
		}
	}
	slices.Sort(hosts)
	w.key("hosts").open("[")
	for _, h := range slices.Compact(hosts) {
		w.text(w.problem.Hosts[h].Name)
	}
	w.close("]")
}

// groups names the lists of VMs that several rules have, so that each is written once.
type groups struct {
	names []string
	lists [][]problem.VMID

	// bySlice spares a list that rules share from being hashed for each of them.
	bySlice  map[sliceIdentity]int32
	distinct intern.Table
	nameOf   map[int32]string
}

type sliceIdentity struct {
	first  *problem.VMID
	length int
}

func (g *groups) id(list []problem.VMID) int32 {
	identity := sliceIdentity{&list[0], len(list)}
	id, known := g.bySlice[identity]
	if !known {
		id, _ = g.distinct.ID(intern.Append(nil, list...))
		g.bySlice[identity] = id
	}
	return id
}

func groupLists(p *problem.Problem, rules []ruleRow) *groups {
	g := &groups{bySlice: map[sliceIdentity]int32{}, nameOf: map[int32]string{}}
	uses, taken := map[int32]int{}, map[string]bool{}
	for _, service := range p.Services() {
		taken[service.Label], g.nameOf[g.id(service.VMs)] = true, service.Label
	}
	count := func(lists ...[]problem.VMID) {
		for _, list := range lists {
			if len(list) < 2 {
				continue
			}
			id := g.id(list)
			if uses[id]++; uses[id] == 2 && g.nameOf[id] == "" {
				g.lists = append(g.lists, list)
			}
		}
	}
	for _, row := range rules {
		count(row.vms, row.others, row.counted)
	}
	for _, goal := range termsOf(p) {
		if moves, isGroupMoves := goal.(*problem.GroupMoves); isGroupMoves {
			count(moves.Groups...)
		}
	}
	if len(g.lists) == 0 {
		return g
	}
	for i := range p.VMs {
		taken[p.VMs[i].Name] = true
	}
	next := 0
	for _, list := range g.lists {
		name := commonStem(vmNames(p, list))
		for ; strings.TrimSpace(name) == "" || taken[name]; next++ {
			name = source.Numbered("group", next)
		}
		taken[name], g.nameOf[g.id(list)], g.names = true, name, append(g.names, name)
	}
	return g
}

// commonStem returns web for web-1, web-2, ..., and nothing for other names.
func commonStem(names []string) string {
	stem := strings.TrimSuffix(names[0], "-1")
	for i, name := range names {
		if name != source.Numbered(stem, i) {
			return ""
		}
	}
	return stem
}

// written returns the names that stand for a list in a rule.
func (g *groups) written(p *problem.Problem, list []problem.VMID) []string {
	if len(list) > 1 {
		if name, shared := g.nameOf[g.id(list)]; shared {
			return []string{name}
		}
	}
	return vmNames(p, list)
}

func vmNames(p *problem.Problem, vms []problem.VMID) []string {
	names := make([]string, len(vms))
	for i, vm := range vms {
		names[i] = p.VMs[vm].Name
	}
	return names
}
