// Package openb reads the lists of GPU nodes and pods that Weng et al. (USENIX ATC 2023) drew from
// one of Alibaba's clusters, and published as cluster-trace-gpu-v2023.
//
// Nodes have the columns sn, cpu_milli, memory_mib, gpu and model. Pods have name, cpu_milli,
// memory_mib, num_gpu and gpu_milli, and may have gpu_spec. Their times and phases are not read:
// the whole list is to be placed at once.
package openb

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

const (
	// card is the quantity of gpu that one card has.
	card = 1000
	// modelLabel is the host label that holds the model of its cards.
	modelLabel = "model"
	// mostOfAny is far above the thousandths of cores and the MiB of any machine.
	mostOfAny = 1 << 36
)

func has(header []string, headings ...string) bool {
	return !slices.ContainsFunc(headings, func(heading string) bool {
		return !slices.ContainsFunc(header, func(cell string) bool { return table.Key(cell) == table.Key(heading) })
	})
}

func listsNodes(header []string) bool { return has(header, "sn", "cpu_milli") }
func listsPods(header []string) bool  { return has(header, "num_gpu", "cpu_milli") }

var layout = table.Layout{Header: func(cells []string) bool { return listsNodes(cells) || listsPods(cells) }}

// Recognize reports whether the files are meant as these lists: both kinds are among them, or nothing else is.
func Recognize(files []source.File) bool {
	var nodes, pods, others bool
	for _, f := range files {
		var tables []*table.Table
		if table.IsWorkbook(f) || bytes.Contains(bytes.ToLower(f.Head), []byte("milli")) {
			tables = table.Peek(f, layout)
		}
		others = others || len(tables) == 0 && !f.Blank()
		for _, t := range tables {
			header := t.Header.Cells
			nodes, pods = nodes || listsNodes(header), pods || listsPods(header)
			// A user's own tables of hosts and VMs may share some of these headings.
			others = others || !has(header, "sn", "memory_mib", "gpu") && !has(header, "memory_mib", "num_gpu", "gpu_milli")
		}
	}
	return nodes && pods || (nodes || pods) && !others
}

// Read reads one list of nodes and one of pods, in either order, into a valid problem. Each card is
// a cell of its node, with 1 of the resource gpu.
func Read(files []source.File) (p *problem.Problem, notes []string, err error) {
	r := reader{problem: &problem.Problem{Resources: []problem.Resource{
		{Name: "cpu", Scale: 1000}, {Name: "memory", Scale: 1, Bytes: true}, {Name: "gpu", Scale: card},
	}}}
	nodes, pods, err := r.findLists(files)
	if err != nil {
		return nil, nil, err
	}
	if r.readNodes(nodes); nodes.Err != nil {
		return nil, nil, nodes.Err
	}
	if r.readPods(pods); pods.Err != nil {
		return nil, nil, pods.Err
	}
	p, err = source.Validated(pods.File, r.problem)
	return p, r.notes, err
}

type reader struct {
	problem *problem.Problem
	notes   []string
	// models holds the nodes of each model, by its folded name.
	models map[string][]problem.HostID
	// noted marks the models that no node has, once a note has said so.
	noted map[string]bool
}

func (r *reader) findLists(files []source.File) (nodes, pods *table.Table, err error) {
	for _, f := range files {
		tables, err := table.Read(f, layout)
		if err != nil {
			return nil, nil, err
		}
		if len(tables) == 0 {
			r.notes = append(r.notes, f.Name+" lists neither nodes nor pods, and is not read")
		}
		for _, t := range tables {
			list, kind := &pods, "pods"
			if listsNodes(t.Header.Cells) {
				list, kind = &nodes, "nodes"
			}
			if *list != nil {
				return nil, nil, source.Errorf(t.File, t.Header.Line,
					"this is a second list of %s, beside %s: name one list of nodes and one of pods", kind, (*list).File)
			}
			*list = t
		}
	}
	switch {
	case nodes == nil && pods == nil:
		err = source.Errorf(files[0].Name, 0, "found no list of nodes or pods")
	case nodes == nil:
		err = source.Errorf(pods.File, 0, "this lists only pods: also name the list of nodes, with the columns sn,cpu_milli,memory_mib,gpu,model")
	case pods == nil:
		err = source.Errorf(nodes.File, 0,
			"this lists only nodes: also name a list of pods, with the columns name,cpu_milli,memory_mib,num_gpu,gpu_milli")
	}
	return nodes, pods, err
}

func (r *reader) readNodes(t *table.Table) {
	names := namesIn(t, "sn")
	cpu, memory, cards := wholes(t, "cpu_milli", mostOfAny), wholes(t, "memory_mib", mostOfAny), wholes(t, "gpu", problem.MaxCells)
	modelColumn := t.Column(modelLabel)
	if t.Err != nil {
		return
	}
	cells := slices.Repeat([][]int64{{0, 0, card}}, problem.MaxCells)
	labels := map[string]map[string]string{}
	r.models, r.noted = map[string][]problem.HostID{}, map[string]bool{}
	for i, row := range t.Rows {
		host := problem.Host{Name: names[i], Capacity: []int64{cpu[i], memory[i] << 20, cards[i] * card}, Cost: 1}
		if n := cards[i]; n > 0 {
			host.Cells = cells[:n:n]
		}
		if model := t.Text(row, modelColumn); !table.IsBlank(model) {
			key := table.Fold(model)
			if labels[key] == nil {
				labels[key] = map[string]string{modelLabel: model}
			}
			host.Labels, r.models[key] = labels[key], append(r.models[key], problem.HostID(i))
		}
		r.problem.Hosts = append(r.problem.Hosts, host)
	}
}

func (r *reader) readPods(t *table.Table) {
	names := namesIn(t, "name")
	cpu, memory := wholes(t, "cpu_milli", mostOfAny), wholes(t, "memory_mib", mostOfAny)
	cards, part := wholes(t, "num_gpu", problem.MaxCells), wholes(t, "gpu_milli", card)
	if t.Err != nil {
		return
	}
	for i, row := range t.Rows {
		vm := problem.VM{Name: names[i]}
		gpu := cards[i] * card
		switch {
		case cards[i] == 1 && part[i] == 0:
			t.Fail(row.Line, t.Column("gpu_milli"), "num_gpu is 1, but the pod takes none of the card: give its part, from 1 to %d", card)
		case cards[i] == 1:
			gpu = part[i]
		case part[i]%card != 0:
			t.Fail(row.Line, t.Column("gpu_milli"), "num_gpu is %d, but only a pod with one card can take a part of it", cards[i])
		case cards[i] > 1:
			vm.Cells = int(cards[i])
		}
		vm.Demand = []int64{cpu[i], memory[i] << 20, gpu}
		r.problem.VMs = append(r.problem.VMs, vm)
	}
	r.limitModels(t)
}

// limitModels adds a rule for each set of models that some gpu_spec names.
func (r *reader) limitModels(t *table.Table) {
	column := t.Column("gpu_spec")
	var rules []problem.Only
	ruleOf := map[string]int{}
	for i, row := range t.Rows {
		spec := t.Text(row, column)
		if table.IsBlank(spec) {
			continue
		}
		models := map[string]string{}
		for model := range strings.SplitSeq(spec, "|") {
			if model = strings.TrimSpace(model); model != "" {
				models[table.Fold(model)] = model
			}
		}
		key := strings.Join(slices.Sorted(maps.Keys(models)), "|")
		if _, known := ruleOf[key]; !known {
			ruleOf[key], rules = len(rules), append(rules, r.only(models, t, row))
		}
		rule := &rules[ruleOf[key]]
		rule.VMs = append(rule.VMs, problem.VMID(i))
	}
	for _, rule := range rules {
		r.problem.Rules = append(r.problem.Rules, rule)
	}
}

// only returns the rule, as yet without VMs, for models given by their folded names.
func (r *reader) only(models map[string]string, t *table.Table, row table.Row) problem.Only {
	const mostNotes = 20
	var names []string
	var hosts []problem.HostID
	for _, key := range slices.Sorted(maps.Keys(models)) {
		name := models[key]
		if nodes := r.models[key]; nodes != nil {
			name, hosts = r.problem.Hosts[nodes[0]].Labels[modelLabel], append(hosts, nodes...)
		} else if len(r.notes) < mostNotes && !r.noted[key] {
			r.noted[key] = true
			r.notes = append(r.notes, fmt.Sprintf("%s:%d: gpu_spec names the model %.40q, which no node has", t.File, row.Line, name))
		}
		names = append(names, name)
	}
	slices.Sort(hosts)
	rule := problem.Only{Label: strings.Join(names, " or "), On: problem.Selector{Hosts: hosts}}
	if len(names) == 1 && len(hosts) > 0 {
		rule.On = problem.Selector{Labels: r.problem.Hosts[hosts[0]].Labels}
	}
	return rule
}

func need(t *table.Table, heading string) int {
	column := t.Column(heading)
	if column < 0 {
		t.Fail(t.Header.Line, -1, "the header has no column %s", heading)
	}
	return column
}

func namesIn(t *table.Table, heading string) []string {
	column, names, lines := need(t, heading), make([]string, len(t.Rows)), make(map[string]int, len(t.Rows))
	if len(t.Rows) == 0 {
		t.Fail(t.Header.Line, -1, "no row follows the header: is the file cut off?")
	} else if len(t.Rows) > source.MaxVMs {
		t.Fail(t.Header.Line, -1, "the list has more rows than the limit of %d", source.MaxVMs)
	}
	for i, row := range t.Rows {
		if names[i] = t.Text(row, column); names[i] == "" {
			t.Fail(row.Line, column, "the name is missing")
		} else if first, taken := lines[names[i]]; taken {
			t.Fail(row.Line, column, "%.60q is listed twice, first on line %d", names[i], first)
		}
		lines[names[i]] = row.Line
	}
	return names
}

// wholes reads a column of whole numbers from 0 to most.
func wholes(t *table.Table, heading string, most int64) []int64 {
	column, values := need(t, heading), make([]int64, len(t.Rows))
	for i, number := range t.Numbers(column, true) {
		row, value := t.Rows[i], number.Float()
		switch {
		case !number.Known():
			t.Fail(row.Line, column, "the number is missing: is the file cut off?")
		case number.Unit != "" || value != math.Trunc(value) || value > float64(most):
			t.Fail(row.Line, column, "expected a whole number from 0 to %d, but found %.40q", most, row.Cell(column))
		}
		values[i] = int64(value)
	}
	return values
}
