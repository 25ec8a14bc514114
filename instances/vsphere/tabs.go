package vsphere

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// The tabs that are read.
const (
	vInfo      = "vInfo"
	vHost      = "vHost"
	vCluster   = "vCluster"
	vDisk      = "vDisk"
	vUSB       = "vUSB"
	vDatastore = "vDatastore"
)

var tabsRead = []string{vInfo, vHost, vCluster, vDisk, vUSB, vDatastore}

// tab is one table of an export.
type tab struct {
	*table.Table
	name string
}

// tabName matches the names of sheets, old and new, and of CSV files.
var tabName = regexp.MustCompile(`(?i)(?:^(?:tab)?|[^a-z]tab|[-_ ])(vInfo|vHost|vCluster|vDisk|vUSB|vDatastore|vCPU|vMemory|vTools)` +
	`(?:[^a-z][^/]*)?$|rvtools_tab(\w+)`)

// tabNamed returns the tab that a sheet or file is named for, or "".
func tabNamed(name string) string {
	parts := tabName.FindStringSubmatch(filepath.Base(name))
	if parts == nil {
		return ""
	}
	named := cmp.Or(parts[1], parts[2])
	if i := slices.IndexFunc(tabsRead, func(tab string) bool { return strings.EqualFold(tab, named) }); i >= 0 {
		return tabsRead[i]
	}
	return named
}

// tabHeaded returns the tab that only RVTools would give this header, or "".
func tabHeaded(header []string) string {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(header, func(cell string) bool { return slices.Contains(keys, table.Key(cell)) })
	}
	switch {
	case has("vinfovmname"), has("powerstate") && has("cpus") && has("memory") && has("template", "configstatus", "vmid", "datacenter"):
		return vInfo
	case has("vhostname"), has("host") && has("#memory") && has("#cores", "#cpu"):
		return vHost
	case has("vclustername"), has("effectivememory") && has("totalmemory"):
		return vCluster
	}
	return ""
}

var (
	commonHeading = regexp.MustCompile(`^(vm|name|host|hosts|type|cluster|datacenter|powerstate|cpus|memory|disk|connected|sharedbus|` +
		`#cpu|#cores|#memory|totalmemory|effectivememory|v(info|host|cluster|disk|usb|datastore)\w+)$`)
	layout = table.Layout{
		Sheet: func(name string) bool { return slices.Contains(tabsRead, tabNamed(name)) },
		Header: func(cells []string) bool {
			known := map[string]bool{}
			for _, cell := range cells {
				if key := table.Key(cell); commonHeading.MatchString(key) {
					known[key] = true
				}
			}
			return len(known) >= 2
		},
	}
)

// tabOfFile returns the tab that a CSV file holds, or "".
func tabOfFile(f source.File) string {
	tables := table.Peek(f, layout)
	if len(tables) == 0 {
		return ""
	}
	return cmp.Or(tabNamed(f.Name), tabHeaded(tables[0].Header.Cells))
}

// Recognize reports whether the files hold an RVTools workbook, or its tabs as CSV.
func Recognize(files []source.File) bool {
	central := func(tab string) bool { return tab == vInfo || tab == vHost }
	return slices.ContainsFunc(files, func(f source.File) bool {
		if table.IsWorkbook(f) {
			return slices.ContainsFunc(table.SheetNames(f), func(name string) bool { return central(tabNamed(name)) })
		}
		return central(tabOfFile(f))
	})
}

// readTabs returns the tables of each tab. The exports of several vCenters give several.
func readTabs(files []source.File) (map[string][]tab, error) {
	tabs := map[string][]tab{}
	for _, f := range files {
		name := ""
		if !table.IsWorkbook(f) {
			if name = tabOfFile(f); !slices.Contains(tabsRead, name) {
				continue
			}
		}
		tables, err := table.Read(f, layout)
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			name := cmp.Or(name, tabNamed(t.Sheet))
			tabs[name] = append(tabs[name], tab{t, name})
		}
	}
	for _, name := range []string{vInfo, vHost} {
		if !slices.ContainsFunc(tabs[name], func(t tab) bool { return len(t.Rows) > 0 }) {
			return nil, source.Errorf(files[0].Name, 0, "the RVTools export has no %s tab with a header and rows: give the whole "+
				"workbook (-c ExportAll2xlsx), or the folder with RVTools_tab%[1]s.csv (-c ExportAll2csv)", name)
		}
	}
	return tabs, nil
}

// column finds a column by its headings, or by what -DBColumnNames makes of them: the tab's name,
// then one of the headings.
func (t tab) column(headings ...string) int {
	all := slices.Clone(headings)
	for _, heading := range headings {
		all = append(all, t.name+heading)
	}
	return t.Column(all...)
}

// need is column for one that the tab must have.
func (t tab) need(headings ...string) int {
	column := t.column(headings...)
	if column < 0 {
		t.Fail(t.Header.Line, -1, "%s has no column %q: export again with RVTools, and keep that column", t.name, headings[0])
	}
	return column
}

// unknown stands for a number that the export does not give.
const unknown = -1

// counts reads a column of whole numbers, of which RVTools writes none with a unit.
func (t tab) counts(column int) []int64 {
	const most = 1 << 36
	counts := make([]int64, len(t.Rows))
	for i, n := range t.Numbers(column, true) {
		value := n.Float()
		switch {
		case !n.Known():
			counts[i] = unknown
		case value > most || value != math.Trunc(value) || n.Unit != "":
			t.Fail(t.Rows[i].Line, column, "%.40q is not a whole number as RVTools writes it (memory is in MiB)", t.Rows[i].Cell(column))
		default:
			counts[i] = int64(value)
		}
	}
	return counts
}

// filled reads a name, which must be there.
func (t tab) filled(row table.Row, column int) string {
	text := t.Text(row, column)
	if text == "" {
		t.Fail(row.Line, column, "the name is missing")
	}
	return text
}

// place is where a host or VM is in the inventory. Any part may be unknown, and so empty.
type place struct{ vCenter, datacenter, cluster string }

// places returns what reads the place of a row.
func (t tab) places(clusterHeadings ...string) func(table.Row) place {
	vCenter, datacenter, cluster := t.column("VI SDK Server"), t.column("Datacenter"), t.column(clusterHeadings...)
	return func(row table.Row) place {
		return place{t.Text(row, vCenter), t.Text(row, datacenter), t.Text(row, cluster)}
	}
}

// agrees reports whether the two could be the same place.
func (p place) agrees(other place) bool {
	same := func(a, b string) bool { return a == "" || b == "" || a == b || table.Fold(a) == table.Fold(b) }
	return same(p.vCenter, other.vCenter) && same(p.datacenter, other.datacenter) && same(p.cluster, other.cluster)
}
