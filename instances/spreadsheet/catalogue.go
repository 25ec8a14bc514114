package spreadsheet

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

var (
	typeHeadings = []string{
		"instance type", "api name", "host type", "node type", "machine type", "server type", "vm size", "type", "instance", "sku", "model",
	}
	priceHeading = regexp.MustCompile(`(?i)(^|[^a-z])(price|cost|usd|eur|gbp|hourly|monthly)|\p{Sc}`)
	// labelKey matches a heading that is a label's key as Kubernetes writes it.
	labelKey = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]+$`)

	catalogueLayout = table.Layout{Header: func(cells []string) bool {
		sized := slices.ContainsFunc(cells, func(cell string) bool {
			resource, _ := splitHeading(cell)
			return slices.Contains(commonResources, resource)
		})
		return slices.ContainsFunc(cells, priceHeading.MatchString) && (hasHeading(cells, typeHeadings) || sized && hasHeading(cells, []string{"name"}))
	}}
)

func hasHeading(cells, headings []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		return slices.ContainsFunc(headings, func(heading string) bool { return table.Key(heading) == table.Key(cell) })
	})
}

// IsCatalogue reports whether a file has a table of prices that names no host or VM. A table of
// hosts with their costs can look the same, so [HasFleet] should be asked of the other files.
func IsCatalogue(f source.File) bool {
	if !table.IsWorkbook(f) && structured.Match(f.Head) {
		return false
	}
	return slices.ContainsFunc(table.Peek(f, catalogueLayout), func(t *table.Table) bool {
		return !hasHeading(t.Header.Cells, slices.Concat(vmHeadings, hostHeadings, []string{"host name"}))
	})
}

// NamesTypes reports whether a catalogue heads its names as types, and so is not a table of hosts.
func NamesTypes(f source.File) bool {
	return slices.ContainsFunc(table.Peek(f, catalogueLayout), func(t *table.Table) bool { return !hasHeading(t.Header.Cells, []string{"name"}) })
}

// HasFleet reports whether the files have tables enough for both hosts and VMs.
func HasFleet(files []source.File) bool {
	if len(files) != 1 {
		return len(files) > 1
	}
	tables, _ := table.Read(files[0], layout)
	return len(tables) > 1
}

// ReadCatalogue reads a table of host types, with a row for each.
func ReadCatalogue(f source.File) (*offer.Catalogue, error) {
	tables, err := table.Read(f, catalogueLayout)
	switch {
	case err != nil:
		return nil, err
	case len(tables) != 1:
		return nil, source.Errorf(f.Name, 0, "there are %d tables of prices: keep one, with a header such as type,cpu,memory (GiB),price", len(tables))
	}
	c, s := &offer.Catalogue{File: f.Name}, &sheet{Table: tables[0], of: "host types", used: map[int]bool{}}
	if s.liftUnits(); len(s.Rows) == 0 || len(s.Rows) > offer.MaxTypes {
		return nil, c.Errorf(s.Header.Line, "the table has %d host types: it must have from 1 to %d", len(s.Rows), offer.MaxTypes)
	}
	if checkWidth(s.Table); s.Err != nil {
		return nil, s.Err
	}
	c.Rows = make([]offer.Row, len(s.Rows))
	s.readTypeNames(c.Rows)
	s.readPrices(c.Rows)
	s.readLimits(c.Rows)
	s.readTypeLabels(c.Rows)
	im := &importer{ledger: &c.Ledger}
	im.readTypeSizes(s, c.Rows)
	im.account(s)
	return c, s.Err
}

func (s *sheet) readTypeNames(rows []offer.Row) {
	column, lines := s.take(append(slices.Clone(typeHeadings), "name")...), map[string]int{}
	for i, row := range s.Rows {
		name := s.Text(row, column)
		if first, listed := lines[table.Fold(name)]; listed {
			s.Fail(row.Line, column, "%.60q is also on line %d: list each type once", name, first)
		} else if table.IsBlank(name) {
			s.Fail(row.Line, column, "the type has no name")
		}
		rows[i].Name, rows[i].Line, lines[table.Fold(name)] = name, row.Line, row.Line
	}
}

func (s *sheet) readPrices(rows []offer.Row) {
	column := s.take("price", "cost")
	if column < 0 {
		column = slices.IndexFunc(s.Header.Cells, priceHeading.MatchString)
		if other := slices.IndexFunc(s.Header.Cells[column+1:], priceHeading.MatchString); other >= 0 {
			s.Fail(s.Header.Line, column, `both this column and %.40q give a price: head the one to use "price"`, s.Header.Cell(column+1+other))
		}
		s.used[column] = true
	}
	unit := ""
	for i, n := range s.Numbers(column, false) {
		switch unit = cmp.Or(unit, n.Unit); {
		case !n.Known():
			s.Fail(rows[i].Line, column, "the price is missing: fill it in, or remove the row")
		case n.Unit != "" && !strings.EqualFold(n.Unit, unit):
			s.Fail(rows[i].Line, column, "this price is in %.20q, but another is in %.20q: use one currency and period", n.Unit, unit)
		}
		rows[i].Price = n.Float()
	}
}

func (s *sheet) readLimits(rows []offer.Row) {
	column := s.take("max", "max count", "maximum", "limit", "quota")
	for i, n := range s.Numbers(column, true) {
		if most := n.Float(); most != math.Trunc(most) || n.Unit != "" {
			s.Fail(rows[i].Line, column, "%.40q is not a whole number", s.Rows[i].Cell(column))
		} else if n.Known() {
			rows[i].Max = new(int(min(most, offer.MaxHosts)))
		}
	}
}

// readTypeLabels reads the columns of one label each, and those that list labels and taints.
func (s *sheet) readTypeLabels(rows []offer.Row) {
	listed, taints := s.take("labels", "label"), s.take("taints", "taint")
	items := func(row table.Row, column int) []string {
		if table.IsBlank(row.Cell(column)) {
			return nil
		}
		return strings.FieldsFunc(s.Text(row, column), func(r rune) bool { return strings.ContainsRune(",; \r\n", r) })
	}
	for i, row := range s.Rows {
		rows[i].Labels, rows[i].Taints = map[string]string{}, items(row, taints)
		for _, item := range items(row, listed) {
			key, value, paired := strings.Cut(item, "=")
			if !paired || key == "" {
				s.Fail(row.Line, listed, "%.40q is not a label: write key=value", item)
			}
			rows[i].Labels[key] = value
		}
	}
	for column, heading := range s.Header.Cells {
		key := labelName(heading)
		if labelKey.MatchString(heading) && !s.numeric(column) {
			key = heading
		} else if !location.MatchString(key) {
			continue
		}
		s.used[column] = true
		for i, row := range s.Rows {
			if value := s.Text(row, column); !table.IsBlank(value) {
				rows[i].Labels[key] = value
			}
		}
	}
}

func (im *importer) readTypeSizes(s *sheet, rows []offer.Row) {
	for i := range rows {
		rows[i].Size = map[string]quantity.Quantity{}
	}
	columns, order := s.candidates()
	for _, name := range order {
		column := s.pick(name, columns[name])
		essential := name == "cpu" || name == "memory"
		if !essential && (!s.numeric(column) || priceHeading.MatchString(s.Header.Cell(column)) || s.hasText(column)) {
			continue
		}
		s.used[column] = true
		_, headed := splitHeading(s.Header.Cell(column))
		for i, n := range s.Numbers(column, isFine(headed)) {
			if !n.Known() {
				continue
			}
			q, _, err := im.amount(name, n.Digits, cmp.Or(n.Unit, headed))
			if err != nil && essential {
				s.Fail(rows[i].Line, column, "%v", err)
			} else if err == nil {
				rows[i].Size[name] = q
				// Kubernetes has resources such as nvidia.com/gpu.
				rows[i].Size[strings.ToLower(s.Header.Cell(column))] = q
			}
		}
	}
	im.ledger.Notef(export.Assumed, "all prices are in one currency and for one period")
}

func (s *sheet) hasText(column int) bool {
	return slices.ContainsFunc(s.Rows, func(row table.Row) bool { return !table.IsBlank(row.Cell(column)) && !table.IsNumber(row.Cell(column)) })
}
