// Package spreadsheet reads a table of hosts and a table of VMs, from CSV files or an xlsx workbook.
package spreadsheet

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

// The headings of the columns that name things, in order of preference.
var (
	vmHeadings      = []string{"vm", "vm name", "vms", "virtual machine", "workload", "workload name", "guest", "guest name"}
	hostHeadings    = []string{"host", "current host", "runs on", "node", "hypervisor", "esxi host", "esx host", "hosts", "node name"}
	neutralHeadings = []string{"name", "host name", "server", "server name", "machine", "instance", "application", "app", "service", "id"}
)

var layout = table.Layout{Header: func(cells []string) bool {
	known := 0
	for _, cell := range cells {
		if key := table.Key(cell); slices.Contains(nameKeys, key) {
			return true
		}
		if resource, _ := splitHeading(cell); slices.Contains(commonResources, resource) {
			known++
		}
	}
	return known >= 2
}}

var nameKeys = func() (keys []string) {
	for _, heading := range slices.Concat(vmHeadings, hostHeadings, neutralHeadings) {
		keys = append(keys, table.Key(heading))
	}
	return keys
}()

var (
	rvtoolsName = regexp.MustCompile(`(?i)^(tab)?v(info|host)$|rvtools_tab`)
	// structured matches the start of JSON and YAML, whose lines can hold commas too.
	structured = regexp.MustCompile(`(?m)\A\s*[{\[]|^---|^["']?(version|hosts|vms|apiVersion|kind|items)["']?:\s*($|[\[{#]|\w+\s*$)`)
)

// Recognize reports whether the files hold a table of hosts or VMs, or a workbook that is not from RVTools.
func Recognize(files []source.File) bool {
	found := false
	for _, f := range files {
		if rvtoolsName.MatchString(filepath.Base(f.Name)) || slices.ContainsFunc(table.SheetNames(f), rvtoolsName.MatchString) {
			return false
		}
		found = found || table.IsWorkbook(f) || table.IsClosedWorkbook(f) || !structured.Match(f.Head) && len(table.Peek(f, layout)) > 0
	}
	return found
}

type importer struct {
	options    export.Options
	ledger     *export.Ledger
	problem    *problem.Problem
	hosts, vms *sheet
	labels     []label
}

// sheet is one of the two tables, and what has been read of it.
type sheet struct {
	*table.Table
	// of is "hosts" or "VMs".
	of   string
	used map[int]bool
	// sizes has a quantity for each row and resource.
	sizes [][]int64
}

// take finds a column by its headings, and marks it as read. It finds none that was taken before.
func (s *sheet) take(headings ...string) int {
	for _, heading := range headings {
		if column := s.Column(heading); column >= 0 && !s.used[column] {
			s.used[column] = true
			return column
		}
	}
	return -1
}

// Read turns the two tables into a problem.
func Read(files []source.File, o export.Options) (*problem.Problem, *export.Ledger, error) {
	im := &importer{options: o, ledger: &export.Ledger{}, problem: &problem.Problem{Platform: export.Spreadsheet}}
	if err := im.findTables(files); err != nil {
		return nil, nil, err
	}
	hostColumns, vmColumns := im.hostColumns(), im.vmColumns()
	steps := []func(){im.readResources, func() { im.addHosts(hostColumns) }, func() { im.addVMs(vmColumns) }}
	for _, step := range steps {
		if step(); im.hosts.Err != nil || im.vms.Err != nil {
			return nil, nil, cmp.Or(im.hosts.Err, im.vms.Err)
		}
	}
	for h, host := range im.problem.Hosts {
		im.ledger.Describe(problem.HostID(h), export.Machine{Size: host.Capacity, Priced: hostColumns.cost >= 0})
	}
	if err := im.overcommit(); err != nil {
		return nil, nil, err
	}
	im.account(im.hosts)
	im.account(im.vms)
	im.ledger.Notef(export.Unchecked, "whatever the tables do not list, such as storage, networks, licences and the hosts' own overhead")
	return im.problem, im.ledger, nil
}

func (im *importer) findTables(files []source.File) error {
	var tables []*table.Table
	for _, f := range files {
		if table.IsClosedWorkbook(f) {
			return source.Errorf(f.Name, 0, "this is an old xls file or has a password: save it as xlsx without one, or as CSV")
		}
		found, err := table.Read(f, layout)
		if err != nil {
			return err
		}
		const headless = "files and sheets with no header that has a name column"
		sheets := table.SheetNames(f)
		if len(found) == 0 && sheets == nil {
			im.ledger.Name(export.Skipped, headless, filepath.Base(f.Name))
		}
		for _, name := range sheets {
			if !slices.ContainsFunc(found, func(t *table.Table) bool { return t.Sheet == name }) {
				im.ledger.Name(export.Skipped, headless, name)
			}
		}
		tables = append(tables, found...)
	}
	const wanted = "give a table of hosts and a table of VMs, as two CSV files or two sheets, each with a header such as name,cpu,memory (GiB)"
	switch {
	case len(tables) == 0:
		return source.Errorf(files[0].Name, 0, "no table found: %s", wanted)
	case len(tables) == 1:
		tables[0].Fail(tables[0].Header.Line, -1, "this is the only table found: %s", wanted)
		return tables[0].Err
	}
	return im.assignRoles(tables)
}

// assignRoles tells the table of hosts from that of VMs. Any others must look like neither.
func (im *importer) assignRoles(tables []*table.Table) error {
	slices.SortStableFunc(tables, func(a, b *table.Table) int { return cmp.Compare(leaning(a), leaning(b)) })
	hosts, vms := tables[0], tables[len(tables)-1]
	if leaning(hosts) == leaning(vms) {
		vms.Fail(vms.Header.Line, -1, `cannot tell the hosts from the VMs: name the files or sheets "hosts" and "vms"`)
	}
	for _, other := range tables[1 : len(tables)-1] {
		if leaning(other) != 0 || leaning(hosts) == 0 || leaning(vms) == 0 {
			other.Fail(other.Header.Line, -1, "there are %d tables: keep one of hosts and one of VMs", len(tables))
			return other.Err
		}
		im.ledger.Name(export.Skipped, "tables of neither hosts nor VMs", cmp.Or(other.Sheet, filepath.Base(other.File)))
	}
	im.hosts, im.vms = &sheet{Table: hosts, of: "hosts", used: map[int]bool{}}, &sheet{Table: vms, of: "VMs", used: map[int]bool{}}
	for _, s := range []*sheet{im.hosts, im.vms} {
		if s.liftUnits(); len(s.Rows) == 0 {
			s.Fail(s.Header.Line, -1, "the table of %s has no rows", s.of)
		}
		checkWidth(s.Table)
	}
	return cmp.Or(hosts.Err, vms.Err)
}

// maxColumns leaves room for as many labels as resources.
const maxColumns = 2 * source.MaxResources

func checkWidth(t *table.Table) {
	if named := slices.DeleteFunc(slices.Clone(t.Header.Cells), table.IsBlank); len(named) > maxColumns {
		t.Fail(t.Header.Line, -1, "the table has more columns than the limit of %d", maxColumns)
	}
}

var (
	hostWords = regexp.MustCompile(`(?i)host|node|hypervisor|esx|physical|hardware`)
	vmWords   = regexp.MustCompile(`(?i)(^|[^a-z])vms?([^a-z]|$)|virtual|workload|guest`)
)

// leaning is below 0 for a table that looks like hosts, and above 0 for one that looks like VMs.
// What it is called counts for more than its columns.
func leaning(t *table.Table) int {
	has := func(headings ...string) bool { return t.Column(headings...) >= 0 }
	score := 0
	called := cmp.Or(t.Sheet, filepath.Base(t.File))
	for _, sign := range []struct {
		weight    int
		vm, hosts bool
	}{
		{8, vmWords.MatchString(called), hostWords.MatchString(called)},
		{4, has(vmHeadings...) || has(hostHeadings...) && has("name") || has("pinned"), has(hostHeadings...) && !has(neutralHeadings...)},
		{2, vmWords.MatchString(t.Title), hostWords.MatchString(t.Title)},
		{1, has("vcpu", "vcpus"), has("cost", "sockets") || strings.Contains(strings.ToLower(called), "server")},
	} {
		switch {
		case sign.vm && (!sign.hosts || sign.weight == 4):
			score += sign.weight
		case sign.hosts && !sign.vm:
			score -= sign.weight
		}
	}
	return score
}

// account names the rows and columns that were not read.
func (im *importer) account(s *sheet) {
	for _, line := range s.Remarks {
		im.ledger.Name(export.Skipped, "rows of totals and remarks", fmt.Sprintf("%s row %d", s.of, line))
	}
	for column, heading := range s.Header.Cells {
		if s.used[column] || !slices.ContainsFunc(s.Rows, func(row table.Row) bool { return row.Cell(column) != "" }) {
			continue
		}
		name := cmp.Or(strings.ToValidUTF8(heading, "?"), fmt.Sprintf("column %d", column+1))
		if s.numeric(column) {
			im.ledger.Name(export.Unchecked, "columns of numbers that only the table of "+s.of+" has, which limit nothing", name)
		} else {
			im.ledger.Name(export.Skipped, "columns of text in the table of "+s.of, name)
		}
	}
}
