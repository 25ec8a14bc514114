package spreadsheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/overcommit"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

var (
	commonResources = []string{"cpu", "memory", "disk", "gpu"}
	synonyms        = map[string]string{
		"cpus": "cpu", "vcpu": "cpu", "vcpus": "cpu", "core": "cpu", "cores": "cpu", "vcores": "cpu", "pcpu": "cpu", "pcpus": "cpu",
		"processors": "cpu", "ram": "memory", "mem": "memory", "vram": "memory", "storage": "disk", "gpus": "gpu",
	}
	// fillers are the words of a heading that do not tell resources apart.
	fillers = []string{"in", "of", "total", "size", "capacity", "count", "num", "number", "no", "physical", "demand", "required", "allocated"}

	headingUnit = regexp.MustCompile(`(?i)^([kmgtp]i?b|[kmgtp]i|bytes|[mg]hz|[kmgt](bit|bps)|milli(cores?)?|w|kw|watts?)$`)
	gluedUnit   = regexp.MustCompile(`(?i)^(memory|mem|ram|disk|storage|cpu)([kmgt]i?b|[mg]hz)$`)
	bracketed   = regexp.MustCompile(`[(\[]\s*([kmgtKMGT]|[kmgtKMGT][bB]/s|[kmgtKMGT]bit/s)\s*[)\]]`)
	currency    = regexp.MustCompile(`^\p{Sc}(/\pL+)?$`)
	byteUnit    = regexp.MustCompile(`(?i)^([kmgtp])(i?)[bo]?$`)
)

// splitHeading returns the resource and the unit of a heading such as "RAM (GiB)" or "memory_gb".
func splitHeading(heading string) (resource, unit string) {
	if parts := bracketed.FindStringSubmatch(heading); parts != nil {
		heading, unit = strings.Replace(heading, parts[0], " ", 1), parts[1]
	}
	var words []string
	for _, word := range strings.FieldsFunc(heading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '%' }) {
		if parts := gluedUnit.FindStringSubmatch(word); parts != nil {
			word, unit = parts[1], parts[2]
		}
		switch lower := strings.ToLower(word); {
		case headingUnit.MatchString(word):
			unit = word
		case !slices.Contains(fillers, lower):
			words = append(words, cmp.Or(synonyms[lower], lower))
		}
	}
	return strings.Join(slices.Compact(words), "_"), unit
}

// liftUnits makes a row of units below the header part of the headings.
func (s *sheet) liftUnits() {
	if len(s.Rows) == 0 || slices.ContainsFunc(s.Rows[0].Cells, table.IsNumber) {
		return
	}
	lifted := false
	for column, cell := range s.Rows[0].Cells {
		if resource, unit := splitHeading(cell); resource == "" && unit != "" {
			s.Header.Cells[column] += " (" + unit + ")"
			lifted = true
		}
		lifted = lifted || currency.MatchString(cell)
	}
	if lifted {
		s.Remarks, s.Rows = append(s.Remarks, s.Rows[0].Line), s.Rows[1:]
	}
}

// numeric reports whether a column holds numbers in at least half of its filled cells.
func (s *sheet) numeric(column int) bool {
	numbers, filled := 0, 0
	for _, row := range s.Rows {
		if cell := row.Cell(column); !table.IsBlank(cell) {
			filled++
			if table.IsNumber(cell) {
				numbers++
			}
		}
	}
	return numbers > 0 && 2*numbers >= filled
}

// candidates returns the columns that could be resources, by resource, and those resources in order.
func (s *sheet) candidates() (columns map[string][]int, order []string) {
	columns = map[string][]int{}
	for column, heading := range s.Header.Cells {
		resource, _ := splitHeading(heading)
		if s.used[column] || resource == "" || notResource.MatchString(resource) || private.MatchString(resource) {
			continue
		}
		if columns[resource] == nil {
			order = append(order, resource)
		}
		columns[resource] = append(columns[resource], column)
	}
	return columns, order
}

// pick returns the one of the columns that holds a resource, or -1. A column of text, such as the
// model under "CPU", gives way to one of numbers.
func (s *sheet) pick(resource string, columns []int) int {
	numeric := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !s.numeric(column) })
	if len(numeric) > 1 {
		s.Fail(s.Header.Line, numeric[1], "both this column and %.40q give %s: rename or remove one", s.Header.Cell(numeric[0]), resource)
	}
	if all := append(numeric, columns...); len(all) > 0 {
		return all[0]
	}
	return -1
}

func (im *importer) readResources() {
	hosts, vms := im.hosts, im.vms
	offered, offeredOrder := hosts.candidates()
	wanted, wantedOrder := vms.candidates()
	hosts.sizes, vms.sizes = make([][]int64, len(hosts.Rows)), make([][]int64, len(vms.Rows))
	seen := map[string]bool{}
	for _, name := range slices.Concat(commonResources, offeredOrder, wantedOrder) {
		if seen[name] {
			continue
		}
		seen[name] = true
		capacity, demand := hosts.pick(name, offered[name]), vms.pick(name, wanted[name])
		essential := name == "cpu" || name == "memory"
		switch {
		case !essential && !hosts.numeric(capacity) && !vms.numeric(demand):
		case capacity >= 0 && demand >= 0:
			im.addResource(name, capacity, demand)
		case demand >= 0 && (essential || name == "gpu"):
			hosts.Fail(hosts.Header.Line, -1, "the VMs have %.40q, but the hosts have no column for %s: add it", vms.Header.Cell(demand), name)
		case capacity >= 0 && essential:
			vms.Fail(vms.Header.Line, -1, "the hosts have %.40q, but the VMs have no column for %s: add it", hosts.Header.Cell(capacity), name)
		}
	}
	if count := len(im.problem.Resources); count == 0 || count > source.MaxResources {
		vms.Fail(vms.Header.Line, -1, "the two tables must share from 1 to %d columns of numbers, such as cpu", source.MaxResources)
	}
}

// What a resource can be measured in.
const (
	inNumbers = "plain numbers"
	inBytes   = "bytes"
	inBits    = "bits"
	inHertz   = "MHz"
)

func (im *importer) addResource(name string, capacity, demand int) {
	resource, measure := problem.Resource{Name: name, Scale: 1}, ""
	sheets, columns := []*sheet{im.hosts, im.vms}, []int{capacity, demand}
	var amounts [2][]quantity.Quantity
	for side, s := range sheets {
		column := columns[side]
		s.used[column] = true
		_, headed := splitHeading(s.Header.Cell(column))
		for i, n := range s.Numbers(column, isFine(headed)) {
			line := s.Rows[i].Line
			q, in, err := im.amount(name, n.Digits, cmp.Or(n.Unit, headed))
			switch {
			case !n.Known():
				s.Fail(line, column, "the number is missing: fill it in, with 0 if there is none")
			case err != nil:
				s.Fail(line, column, "%v", err)
			case q.Whole == 0 && q.Nanos == 0:
			case in == inNumbers && (name == "memory" || measure == inBytes):
				s.Fail(line, column, "%s has no unit, and could be GB or MiB: write one in the cell, or in the heading as in %q",
					n.Digits, name+" (GiB)")
			case measure != "" && in != measure:
				s.Fail(line, column, "this is in %s, but %s is in %s elsewhere: give both tables a unit of one kind", in, name, measure)
			default:
				measure = in
			}
			if in == inBytes {
				q.Nanos = 0
			}
			resource.Scale, amounts[side] = max(resource.Scale, q.Scale()), append(amounts[side], q)
		}
	}
	resource.Bytes = measure == inBytes
	im.problem.Resources = append(im.problem.Resources, resource)
	for side, s := range sheets {
		for i, q := range amounts[side] {
			scaled, fits := q.Scaled(resource.Scale)
			if !fits {
				s.Fail(s.Rows[i].Line, columns[side], "the number is too large to count exactly")
			}
			s.sizes[i] = append(s.sizes[i], scaled)
		}
	}
}

// isFine reports whether nobody counts fractions of a unit, so that there 8.192 has a separator of thousands.
func isFine(unit string) bool {
	return slices.Contains([]string{"kb", "kib", "ki", "mb", "mib", "mi", "mhz", "bytes", "milli", "m"}, strings.ToLower(unit))
}

// amount converts a number of a resource to its base unit, and says what that measures.
func (im *importer) amount(resource, digits, unit string) (quantity.Quantity, string, error) {
	lower, in := strings.ToLower(unit), inNumbers
	switch parts := byteUnit.FindStringSubmatch(unit); {
	case unit == "":
	case lower == "bytes":
		unit = "B"
	case lower == "mhz":
		unit, in = "", inHertz
	case lower == "ghz":
		unit, in = "k", inHertz
	case lower == "kw":
		unit = "k"
	case strings.HasPrefix(lower, "milli"), resource == "cpu" && lower == "m":
		unit = "m"
	case lower == resource, synonyms[lower] == resource, lower == "w", strings.HasPrefix(lower, "watt"):
		unit = ""
	case parts != nil && resource == "memory":
		if parts[2] == "" {
			im.ledger.Notef(export.Assumed, "memory in MB, GB or TB is binary, as memory is sold: 1 GB is 1 GiB, or 1024 MB")
		}
		unit = parts[1] + "iB"
	case parts != nil && resource == "disk":
		unit = strings.ToUpper(parts[1]) + strings.ToLower(parts[2]) + "B"
	}
	q, err := quantity.Parse(digits + unit)
	switch {
	case q.Bytes():
		in = inBytes
	case q.Unit == quantity.Bits:
		in = inBits
	}
	return q, in, err
}

// overcommit applies the user's ratios.
func (im *importer) overcommit() error {
	p := im.problem
	ratios, err := overcommit.Ratios(p, im.options)
	if err != nil {
		return err
	}
	if len(im.options.Overcommit) == 0 {
		im.ledger.Notef(export.Assumed, "nothing is overcommitted: set a ratio with --overcommit %s=N", p.Resources[0].Name)
	}
	for r, ratio := range ratios {
		if ratio == 0 {
			continue
		}
		physical := make([]int64, len(p.Hosts))
		for h := range p.Hosts {
			host := &p.Hosts[h]
			physical[h], host.Capacity = host.Capacity[r], slices.Clone(host.Capacity)
			host.Capacity[r] = export.Overcommitted(physical[h], ratio)
		}
		if ratio > 1 {
			p.Rules = append(p.Rules, overcommit.FitRules(p, r, physical)...)
		}
		im.ledger.Notef(export.Assumed, "%s is overcommitted %g to 1", p.Resources[r].Name, ratio)
	}
	return nil
}
