// Package alibaba reads the list of long-running applications that Mommessin et al. (JPDC 2023)
// drew from Alibaba's Tianchi data.
//
// It is a table with the columns app_id, nb_instances, core, memory, inter_degree and inter_aff.
// The last is a list such as [(12, 0), (40, 2)], where (j, k) says that a node with a replica of
// this application holds at most k replicas of application j.
package alibaba

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// The size of every node, which the file does not state.
const (
	nodeCores  = 64
	nodeMemory = 128
)

var (
	columns = []string{"app_id", "nb_instances", "core", "memory", "inter_degree", "inter_aff"}
	// header matches the line that names the columns, and captures its separator.
	header   = regexp.MustCompile(`(?im)^.*\b(?:app_id|nb_instances)"? *([\t,;])`)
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

type reader struct {
	// lines holds the number of the current row, and the first error.
	lines    *source.Lines
	problem  *problem.Problem
	replicas map[string][]problem.VMID
	limits   []limit
}

// Read parses a file, which errors call name. The replicas of application 7 become 7-1, 7-2, ...
// As nodes are unlimited, there is a host of 64 cpu and 128 memory for each replica.
func Read(name string, data []byte) (*problem.Problem, error) {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	r := reader{lines: source.NewLines(name, nil), problem: p, replicas: map[string][]problem.VMID{}}
	r.readTable(source.Text(data))
	p.Rules = make([]problem.Rule, len(r.limits))
	for i, l := range r.limits {
		others, known := r.replicas[l.other]
		if !known {
			r.lines.Number = l.line
			r.lines.Fail("inter_aff names the application %.40q, which has no row: is the file cut off?", l.other)
		}
		p.Rules[i] = problem.Avoid{Label: l.app + " from " + l.other, VMs: r.replicas[l.app], Others: others, Max: l.most}
	}
	if r.lines.Err != nil {
		return nil, r.lines.Err
	}
	capacity := []int64{nodeCores, nodeMemory}
	p.Hosts = make([]problem.Host, len(p.VMs))
	for h := range p.Hosts {
		p.Hosts[h] = problem.Host{Name: source.Numbered("host", h), Capacity: capacity, Cost: 1}
	}
	return source.Validated(name, p)
}

func (r *reader) readTable(text []byte) {
	found := header.FindSubmatchIndex(text)
	if found == nil {
		r.lines.Fail("found no header with the columns %s", strings.Join(columns, ", "))
		return
	}
	above := bytes.Count(text[:found[0]], []byte("\n"))
	table := csv.NewReader(bytes.NewReader(text[found[0]:]))
	table.Comma, table.FieldsPerRecord = rune(text[found[2]]), -1
	var positions []int
	for r.lines.Err == nil {
		row, err := table.Read()
		if err == io.EOF {
			break
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			r.lines.Number = above + bad.Line
			r.lines.Fail("%v", bad.Err)
			break
		}
		line, _ := table.FieldPos(0)
		r.lines.Number = above + line
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		switch {
		case positions == nil:
			positions = r.findColumns(row)
		case strings.Join(row, "") == "":
		case len(row) <= slices.Max(positions):
			r.lines.Fail("found %d columns, but expected %d: is the file cut off?", len(row), slices.Max(positions)+1)
		default:
			at := func(column int) string { return row[positions[column]] }
			r.addApplication(at(0), at(1), at(2), at(3))
			r.addLimits(at(0), at(4), at(5))
		}
	}
	if len(r.replicas) == 0 {
		r.lines.Fail("no application follows the header: is the file cut off?")
	}
}

func (r *reader) findColumns(row []string) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		named := func(cell string) bool { return strings.EqualFold(cell, column) }
		positions[i] = slices.IndexFunc(row, named)
		if positions[i] < 0 {
			r.lines.Fail("the header has no column %s", column)
		} else if slices.ContainsFunc(row[positions[i]+1:], named) {
			r.lines.Fail("the header has the column %s twice", column)
		}
	}
	return positions
}

func (r *reader) addApplication(id, instances, cores, memory string) {
	p := r.problem
	if _, taken := r.replicas[id]; taken {
		r.lines.Fail("the application %.40q is listed twice", id)
	}
	if id == "" {
		r.lines.Fail("app_id is empty")
	}
	demand := []int64{r.lines.Whole("core", cores, problem.MaxTotal), r.lines.Whole("memory", memory, problem.MaxTotal)}
	count := int(r.lines.Whole("nb_instances", instances, source.MaxVMs))
	if len(p.VMs)+count > source.MaxVMs {
		r.lines.Fail("there are more replicas than the limit of %d", source.MaxVMs)
		return
	}
	replicas := make([]problem.VMID, count)
	for i := range replicas {
		replicas[i] = problem.VMID(len(p.VMs))
		p.VMs = append(p.VMs, problem.VM{Name: source.Numbered(id, i), Demand: demand})
	}
	r.replicas[id] = replicas
}

func (r *reader) addLimits(id, degree, list string) {
	if !pairList.MatchString(list) {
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
