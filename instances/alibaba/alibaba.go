// Package alibaba reads the list of long-running applications that Mommessin et al. (JPDC 2023)
// drew from Alibaba's Tianchi data.
//
// It is a table with the columns app_id, nb_instances, core, memory, inter_degree and inter_aff.
// The last is a list such as [(12, 0), (40, 2)], where (j, k) says that a node with a replica of
// this application holds at most k replicas of application j.
package alibaba

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

// The size of every node, which the file does not state.
const (
	nodeCores  = 64
	nodeMemory = 128
)

var (
	columns = []string{"app_id", "nb_instances", "core", "memory", "inter_degree", "inter_aff"}
	// header matches the line that names the columns.
	header   = regexp.MustCompile(`(?i)\b(?:app_id|nb_instances)"? *[\t,;]`)
	pairList = regexp.MustCompile(`^\[\s*(\([^(),]+,[^(),]+\)\s*,?\s*)*\]$`)
	pair     = regexp.MustCompile(`\(\s*([^(),]+?)\s*,\s*([^(),]+?)\s*\)`)
)

// Recognize reports whether a text that starts with head is meant as an application list.
func Recognize(head []byte) bool {
	return bytes.Contains(bytes.ToLower(head), []byte("nb_instances")) && header.Match(head)
}

// limit is one pair of an application's list.
type limit struct {
	line       int
	app, other string
	most       int
}

type application struct {
	id     string
	count  int
	demand []int64
}

// reader makes no replica, as a short file can ask for millions and then turn out to be flawed.
type reader struct {
	// lines holds the number of the current row, and the first error.
	lines        *source.Lines
	applications []application
	// index finds an application by its id.
	index               map[string]int
	limits              []limit
	replicas, nameBytes int
}

// Read parses a file, which errors call name. The replicas of application 7 become 7-1, 7-2, ...
// As nodes are unlimited, there is a host of 64 cpu and 128 memory for each replica.
func Read(name string, data []byte) (*problem.Problem, error) {
	r := reader{lines: source.NewLines(name, nil), index: map[string]int{}}
	if err := r.readTables(name, data); err != nil {
		return nil, err
	}
	if r.checkLimits(); r.lines.Err != nil {
		return nil, r.lines.Err
	}
	p := &problem.Problem{
		Resources: problem.Resources("cpu", "memory"), Hosts: source.AppendHosts(nil, r.replicas, []int64{nodeCores, nodeMemory}),
		VMs: make([]problem.VM, 0, r.replicas), Rules: make([]problem.Rule, len(r.limits)),
	}
	replicas := make(map[string][]problem.VMID, len(r.applications))
	for _, app := range r.applications {
		vms := make([]problem.VMID, app.count)
		for i := range vms {
			vms[i], p.VMs = problem.VMID(len(p.VMs)), append(p.VMs, problem.VM{Name: source.Numbered(app.id, i), Demand: app.demand})
		}
		replicas[app.id] = vms
	}
	for i, l := range r.limits {
		p.Rules[i] = problem.Avoid{Label: l.app + " from " + l.other, VMs: replicas[l.app], Others: replicas[l.other], Max: l.most}
	}
	return source.Validated(name, p)
}

func (r *reader) checkLimits() {
	members := 0
	for _, l := range r.limits {
		r.lines.Number = l.line
		other, known := r.index[l.other]
		if !known {
			r.lines.Fail("inter_aff names the application %.40q, which has no row: is the file cut off?", l.other)
		}
		if members += r.applications[r.index[l.app]].count + r.applications[other].count; members > source.MaxMembers {
			r.lines.Fail("%s", source.TooManyMembers)
		}
	}
}

var layout = table.Layout{Header: func(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, "nb_instances") })
}}

func (r *reader) readTables(name string, data []byte) error {
	file, err := source.Stream(name, bytes.NewReader(data))
	if err != nil {
		return err
	}
	tables, err := table.Read(file, layout)
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		return source.Errorf(name, 0, "found no header with the columns %s", strings.Join(columns, ", "))
	}
	for _, t := range tables {
		if r.readRows(t); t.Err != nil {
			return t.Err
		}
	}
	return r.lines.Err
}

func (r *reader) readRows(t *table.Table) {
	positions := make([]int, len(columns))
	for i, column := range columns {
		if positions[i] = t.Column(column); positions[i] < 0 {
			t.Fail(t.Header.Line, -1, "the header has no column %s", column)
		}
	}
	if len(t.Rows) == 0 {
		t.Fail(t.Header.Line, -1, "no application follows the header: is the file cut off?")
	}
	for _, row := range t.Rows {
		if r.lines.Err != nil || t.Err != nil {
			return
		}
		at := func(column int) string { return row.Cell(positions[column]) }
		r.lines.Number = row.Line
		r.addApplication(at(0), at(1), at(2), at(3))
		r.addLimits(at(0), at(4), at(5))
	}
}

func (r *reader) addApplication(id, instances, cores, memory string) {
	if _, taken := r.index[id]; taken {
		r.lines.Fail("the application %.40q is listed twice", id)
	}
	if id == "" {
		r.lines.Fail("app_id is empty")
	}
	demand := []int64{r.lines.Whole("core", cores, problem.MaxTotal), r.lines.Whole("memory", memory, problem.MaxTotal)}
	count := int(r.lines.Whole("nb_instances", instances, source.MaxVMs))
	if r.replicas += count; r.replicas > source.MaxVMs {
		r.lines.Fail("there are more replicas than the limit of %d", source.MaxVMs)
	}
	if r.nameBytes += count * len(id); r.nameBytes > source.MaxNameBytes {
		r.lines.Fail("%s", source.NamesTooLong)
	}
	r.index[id], r.applications = len(r.applications), append(r.applications, application{id, count, demand})
}

func (r *reader) addLimits(id, degree, list string) {
	if list == "" {
		r.lines.Fail("inter_aff is missing: is the file cut off?")
	} else if !pairList.MatchString(list) {
		r.lines.Fail("inter_aff must be a list such as [(12, 0), (40, 2)], not %.40q", list)
	}
	pairs := pair.FindAllStringSubmatch(list, -1)
	if declared := r.lines.Whole("inter_degree", degree, source.MaxVMs); int(declared) != len(pairs) {
		r.lines.Fail("inter_degree is %d, but inter_aff has %d pairs", declared, len(pairs))
	}
	for _, found := range pairs {
		most := r.lines.Whole("a limit in inter_aff", found[2], source.MaxVMs)
		r.limits = append(r.limits, limit{line: r.lines.Number, app: id, other: found[1], most: int(most)})
	}
}
