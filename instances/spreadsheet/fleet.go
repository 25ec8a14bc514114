package spreadsheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

const locations = `zone|az|availability_zone|rack|row|room|site|region|location|datacenter|data_center|dc|cluster|pool|arch|architecture`

var (
	// location matches the labels by which a VM's row can choose its hosts.
	location = regexp.MustCompile(`^(` + locations + `)$`)
	// notResource matches columns whose numbers are not amounts.
	notResource = regexp.MustCompile(`^(` + locations + `|group|tier|priority|year|version|generation|vlan|cost|price|index)$|` +
		`^unnamed_|(^|_)id$|%`)
	// private matches columns that may hold what must not be copied into any output.
	private = regexp.MustCompile(`pass|pwd|secret|token|credential|licen[cs]e_key|serial|comment|descr|remark|annotation|` +
		`(^|_)(notes?|key|ip|address|owner|contact|e?mail|user|username|login)(_|$)`)

	countHeadings = []string{"count", "quantity", "qty", "replicas", "instances"}
)

type hostColumns struct{ name, count, state, cost, idle, peak int }

func (im *importer) hostColumns() hostColumns {
	s := im.hosts
	return hostColumns{
		name:  s.takeName(slices.Concat(neutralHeadings[:1], hostHeadings, neutralHeadings)),
		count: s.take(countHeadings...), state: s.take("state", "status"),
		cost: s.takeMatching(`^(\w+_)?(cost|price)(_.*)?$`),
		idle: s.takeMatching(`^(power_)?idle(_power)?$|^min_power$|^power_min$`),
		peak: s.takeMatching(`^(power_)?peak(_power)?$|^max_power$|^power_max$`),
	}
}

func (s *sheet) takeName(headings []string) int {
	column := s.take(headings...)
	if column < 0 {
		s.Fail(s.Header.Line, -1, `the table of %s has no column "name"`, s.of)
	}
	return column
}

// takeMatching is take for a column of numbers, whose heading may have a unit.
func (s *sheet) takeMatching(pattern string) int {
	matches := regexp.MustCompile(pattern).MatchString
	for column, heading := range s.Header.Cells {
		if name, _ := splitHeading(heading); matches(name) && !strings.Contains(name, "cent") {
			s.used[column] = true
			return column
		}
	}
	return -1
}

// names returns the names that each row stands for: web-1, web-2, ... if it has a count other than 1.
func (im *importer) names(s *sheet, name, count, most int) [][]string {
	names := make([][]string, len(s.Rows))
	most = min(most, source.MaxEntries/len(im.problem.Resources))
	left, nameBytes := most, 0.0
	for i, n := range s.Numbers(count, true) {
		row, copies := s.Rows[i], 1.0
		if n.Known() {
			copies = n.Float()
		}
		base := s.Text(row, name)
		switch nameBytes += copies * float64(len(base)); {
		case base == "":
			s.Fail(row.Line, name, "the name is missing")
		case copies != math.Trunc(copies) || n.Unit != "":
			s.Fail(row.Line, count, "%.40q is not a whole number", row.Cell(count))
		case copies > float64(left):
			s.Fail(row.Line, count, "there are more %s than the limit of %d", s.of, most)
		case nameBytes > source.MaxNameBytes:
			s.Fail(row.Line, name, "%s", source.NamesTooLong)
		case copies == 0:
			im.ledger.Name(export.Skipped, "rows with a count of 0", base)
		case copies == 1:
			names[i] = []string{base}
		default:
			for index := range int(copies) {
				names[i] = append(names[i], source.Numbered(base, index))
			}
		}
		if left -= len(names[i]); s.Err != nil {
			return nil
		}
	}
	if left == most {
		s.Fail(s.Header.Line, -1, "there are no %s: every count is 0", s.of)
	}
	return names
}

// figures reads a column that, if it has any number, must have one in each row, all in one unit.
func (s *sheet) figures(column int, otherwise float64) []float64 {
	numbers := s.Numbers(column, false)
	figures, unit := slices.Repeat([]float64{otherwise}, len(numbers)), ""
	if !slices.ContainsFunc(numbers, table.Number.Known) {
		return figures
	}
	_, headed := splitHeading(s.Header.Cell(column))
	for i, n := range numbers {
		figures[i] = n.Float()
		switch own := strings.ToLower(cmp.Or(n.Unit, headed)); {
		case !n.Known():
			s.Fail(s.Rows[i].Line, column, "the number is missing: fill it in, or remove the column")
		case own == "kw":
			figures[i] *= 1000
		case own == "k":
			s.Fail(s.Rows[i].Line, column, "write %.40q in full", s.Rows[i].Cell(column))
		case own != "" && unit != "" && own != unit:
			s.Fail(s.Rows[i].Line, column, "the column mixes %.10q and %.10q: use one unit", unit, own)
		default:
			unit = cmp.Or(unit, own)
		}
	}
	return figures
}

func (im *importer) addHosts(c hostColumns) {
	s, p := im.hosts, im.problem
	if (c.idle < 0) != (c.peak < 0) {
		s.Fail(s.Header.Line, max(c.idle, c.peak), `power needs both "idle (W)" and "peak (W)"`)
	}
	cost, idle, peak := s.figures(c.cost, 1), s.figures(c.idle, 0), s.figures(c.peak, 0)
	labels, lines := im.labelColumns(), map[string]int{}
	for i, names := range im.names(s, c.name, c.count, source.MaxHosts) {
		row := s.Rows[i]
		host := problem.Host{
			Capacity: s.sizes[i], Cost: cost[i], Power: problem.Power{Idle: idle[i], Peak: peak[i]}, State: s.hostState(row, c.state),
		}
		for _, label := range labels {
			if value := s.Text(row, label.column); !table.IsBlank(value) {
				if host.Labels == nil {
					host.Labels = map[string]string{}
				}
				host.Labels[label.name] = label.spelling(value)
			}
		}
		for _, host.Name = range names {
			if line, taken := lines[table.Fold(host.Name)]; taken {
				s.Fail(row.Line, c.name, "host %.60q is on line %d too: give each host its own name", host.Name, line)
			}
			lines[table.Fold(host.Name)], p.Hosts = row.Line, append(p.Hosts, host)
		}
	}
	im.labels = labels
	im.ledger.Count(export.Read, "hosts", len(p.Hosts))
}

func (s *sheet) hostState(row table.Row, column int) problem.HostState {
	switch table.Key(row.Cell(column)) {
	case "", "active", "on", "up", "online", "ready", "ok", "running", "connected", "enabled", "poweredon":
	case "cordoned", "cordon", "quarantine":
		return problem.Cordoned
	case "drain", "draining", "maintenance", "retire", "retired", "offline", "down":
		return problem.Drain
	default:
		s.Fail(row.Line, column, "%.40q is not active, cordoned or drain", row.Cell(column))
	}
	return problem.Active
}

// label is a column whose values sort rows into sets.
type label struct {
	name   string
	column int
	// spellings has the first spelling of each value, by [table.Fold].
	spellings map[string]string
}

func (l label) spelling(value string) string {
	key := table.Fold(value)
	l.spellings[key] = cmp.Or(l.spellings[key], value)
	return l.spellings[key]
}

func labelName(heading string) string {
	words := strings.FieldsFunc(strings.ToLower(strings.ToValidUTF8(heading, "")), func(r rune) bool { return table.Key(string(r)) == "" })
	return strings.Join(words, "_")
}

// labelColumns takes the hosts' other columns of text.
func (im *importer) labelColumns() []label {
	var labels []label
	for column, heading := range im.hosts.Header.Cells {
		name := labelName(heading)
		if im.hosts.used[column] || name == "" || private.MatchString(name) || im.hosts.numeric(column) && !location.MatchString(name) {
			continue
		}
		im.hosts.take(heading)
		labels = append(labels, label{name, column, map[string]string{}})
		im.ledger.Name(export.Read, "columns as labels of hosts", name)
	}
	return labels
}

type vmColumns struct{ name, host, count, pinned, state, apart, together int }

func (im *importer) vmColumns() vmColumns {
	s := im.vms
	return vmColumns{
		name: s.takeName(slices.Concat(vmHeadings, neutralHeadings)),
		host: s.take(slices.Concat(hostHeadings, []string{"host name", "server", "server name"})...), count: s.take(countHeadings...),
		pinned: s.take("pinned", "pin"), state: s.take("power state", "state", "status"),
		apart:    s.take("apart", "anti-affinity", "anti-affinity group", "group"),
		together: s.take("together", "affinity", "affinity group"),
	}
}

func (im *importer) addVMs(c vmColumns) {
	s, p := im.vms, im.problem
	if power := s.Column("power"); c.state < 0 && power >= 0 && !s.numeric(power) {
		c.state = s.take("power")
	}
	hosts := make(map[string]problem.HostID, len(p.Hosts))
	for h, host := range p.Hosts {
		hosts[table.Fold(host.Name)] = problem.HostID(h)
	}
	nothing, taken, homeless := make([]int64, len(p.Resources)), map[string]bool{}, 0
	members := make([][]problem.VMID, len(s.Rows))
	for i, names := range im.names(s, c.name, c.count, source.MaxVMs) {
		row := s.Rows[i]
		vm, kind := problem.VM{Demand: s.sizes[i], Pinned: s.Bool(row, c.pinned)}, "VMs"
		if s.isOff(row, c.state) && !im.options.CountPoweredOff {
			vm.Demand, vm.DemandWhenOn, kind = nothing, vm.Demand, "powered-off VMs, which take no room but leave a host that goes"
		}
		home, known := hosts[table.Fold(s.Text(row, c.host))]
		if !known {
			home = problem.NoHost
		}
		if !known && vm.Pinned {
			s.Fail(row.Line, c.pinned, "the VM is pinned, but names no host that the table of hosts lists")
		}
		for _, vm.Name = range names {
			if taken[vm.Name] {
				vm.Name = fmt.Sprintf("%s (row %d)", vm.Name, row.Line)
				im.ledger.Name(export.Assumed, "VMs with the name of an earlier one are other VMs", vm.Name)
			}
			if !known && !table.IsBlank(row.Cell(c.host)) {
				homeless++
				im.ledger.Name(export.Assumed, "VMs name a host that is not listed, and are sized as new", vm.Name)
				p.NoPlan = cmp.Or(p.NoPlan, fmt.Sprintf("such as %.60q on line %d", row.Cell(c.host), row.Line))
			}
			taken[vm.Name], members[i] = true, append(members[i], problem.VMID(len(p.VMs)))
			p.VMs, p.Current = append(p.VMs, vm), append(p.Current, home)
		}
		im.ledger.Count(export.Read, kind, len(names))
	}
	if homeless > 0 {
		p.NoPlan = fmt.Sprintf("%d of %d VMs name a host that is not listed, %s", homeless, len(p.VMs), p.NoPlan)
	}
	im.addRules(c, members)
}

func (s *sheet) isOff(row table.Row, column int) bool {
	switch table.Key(row.Cell(column)) {
	case "", "on", "poweredon", "running", "active", "up", "online", "started", "new", "planned":
	case "off", "poweredoff", "stopped", "shutoff", "shutdown", "suspended", "down", "offline":
		return true
	default:
		s.Fail(row.Line, column, "%.40q is neither on nor off", row.Cell(column))
	}
	return false
}

// addRules makes a rule of each set of VMs that share a value. The VMs of each row are in members.
func (im *importer) addRules(c vmColumns, members [][]problem.VMID) {
	s := im.vms
	forEachSet := func(l label, text string, rule func(value string, vms []problem.VMID) problem.Rule) {
		var values []string
		sets := map[string][]problem.VMID{}
		for i, row := range s.Rows {
			if value := s.Text(row, l.column); !table.IsBlank(value) && members[i] != nil {
				if value = l.spelling(value); sets[value] == nil {
					values = append(values, value)
				}
				sets[value] = append(sets[value], members[i]...)
			}
		}
		for _, value := range values {
			im.problem.Rules = append(im.problem.Rules, rule(value, sets[value]))
			im.ledger.Name(export.Assumed, text, value)
		}
	}
	forEachSet(label{column: c.apart, spellings: map[string]string{}}, "groups keep their VMs on different hosts",
		func(value string, vms []problem.VMID) problem.Rule { return problem.Apart{Label: value, VMs: vms} })
	forEachSet(label{column: c.together, spellings: map[string]string{}}, "groups keep their VMs on one host",
		func(value string, vms []problem.VMID) problem.Rule { return problem.Together{Label: value, VMs: vms} })
	for _, l := range im.labels {
		if !location.MatchString(l.name) {
			continue
		}
		l.column = s.take(l.name)
		forEachSet(l, "values of "+l.name+" keep their VMs on hosts with the same", func(value string, vms []problem.VMID) problem.Rule {
			return problem.Only{Label: l.name + " " + value, VMs: vms, On: problem.Selector{Labels: map[string]string{l.name: value}}}
		})
	}
}
