package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number is a numeric cell in plain form. The zero Number is a cell that gives none.
type Number struct {
	// Digits has a point for decimals, and no separator of thousands. It may have an exponent.
	Digits string
	// Unit is the text after the number, or the currency sign before it.
	Unit string
}

// Known reports whether the cell gave a number.
func (n Number) Known() bool { return n.Digits != "" }

// Float returns the number without its unit, and 0 if it is not known.
func (n Number) Float() float64 {
	value, _ := strconv.ParseFloat(n.Digits, 64)
	return value
}

const gaps = ` '’\x{a0}\x{202f}\x{2009}_`

var (
	numeric = regexp.MustCompile(`^(\p{Sc}?)\pZ*([-+]?)([.,]?\d(?:[\d.,` + gaps + `]*\d)?(?:[eE][-+]?\d{1,3})?)\pZ*([\pL\p{Sc}%][\pL/]*|)$`)
	// The spellings of a number with a decimal point, and with a decimal comma.
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[,` + gaps + `]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?([eE].*)?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[.` + gaps + `]\d{3})+)(?:,(\d+))?([eE].*)?$`)
)

// readings are what a cell means with a decimal point and with a decimal comma; "" if nothing.
type readings struct {
	point, comma, unit string
	negative           bool
}

func readingsOf(cell string) readings {
	if cell == "" || cell[0] >= 'A' && cell[0] <= 'z' {
		return readings{}
	}
	if !strings.ContainsFunc(cell, notDigit) {
		return readings{point: cell, comma: cell}
	}
	parts := numeric.FindStringSubmatch(cell)
	if parts == nil {
		return readings{}
	}
	return readings{point: plain(withPoint, parts[3]), comma: plain(withComma, parts[3]), unit: parts[1] + parts[4], negative: parts[2] == "-"}
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

func plain(spelling *regexp.Regexp, text string) string {
	parts := spelling.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	digits := strings.Join(strings.FieldsFunc(parts[1], notDigit), "")
	if parts[2] != "" {
		digits += "." + parts[2]
	}
	return digits + parts[3]
}

// IsNumber reports whether a cell holds a number, with or without a unit.
func IsNumber(cell string) bool {
	r := readingsOf(cell)
	return r.point != "" || r.comma != ""
}

// IsBlank reports whether a cell is empty, or says that it has no value.
func IsBlank(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"", "-", "–", "—", "n/a", "#n/a", "null"}, strings.ToLower(cell))
}

// Numbers reads a column, with a Number for each row; column -1 gives none that is known. It fails
// on text and on negative numbers.
//
// A cell such as 1,024 means what the column's other cells show about its decimal mark. If they
// show nothing and the caller expects whole numbers, it is the reading that is whole. Otherwise
// it fails, except that in a file separated by commas, and free of decimal commas, a point is decimal.
func (t *Table) Numbers(column int, whole bool) []Number {
	numbers, cells := make([]Number, len(t.Rows)), make([]readings, len(t.Rows))
	var point, comma, wholeByPoint, wholeByComma bool
	for i, row := range t.Rows {
		r := readingsOf(row.Cell(column))
		if t.sheet.separator == 0 && r.point != r.comma && r.point == row.Cell(column) &&
			(t.sheet.decimals[cellAt{row.Line, column}] || !pointOrThousands.MatchString(r.point)) {
			// A workbook stores numbers in one way, whatever its text cells use.
			r.comma = r.point
		}
		cells[i] = r
		point, comma = point || r.point != "" && r.comma == "", comma || r.comma != "" && r.point == ""
		if whole && r.point != r.comma && r.unit == "" {
			wholeByPoint, wholeByComma = wholeByPoint || !isWhole(r.comma), wholeByComma || !isWhole(r.point)
		}
	}
	if !point && !comma {
		point, comma = wholeByPoint, wholeByComma
	}
	for i, r := range cells {
		line, cell := t.Rows[i].Line, t.Rows[i].Cell(column)
		if r.point != r.comma && !point && !comma && t.sheet.separator == ',' && strings.Contains(cell, ".") {
			point = !t.hasDecimalComma()
		}
		switch {
		case IsBlank(cell):
		case r.point == "" && r.comma == "":
			t.Fail(line, column, "%.40q is not a number", cell)
		case r.negative:
			t.Fail(line, column, "%.40q is negative", cell)
		case r.point == r.comma || r.comma == "" || r.point != "" && point && !comma:
			numbers[i] = Number{r.point, r.unit}
		case r.point == "" || comma && !point:
			numbers[i] = Number{r.comma, r.unit}
		default:
			t.Fail(line, column, "%.40q is ambiguous, as it may mean %s or %s: write thousands with no separator, "+
				"and decimals with more or fewer than three places", cell, r.point, r.comma)
		}
		if t.Err != nil {
			break
		}
	}
	return numbers
}

func isWhole(digits string) bool {
	value := Number{Digits: digits}.Float()
	return value == math.Trunc(value)
}

func (t *Table) hasDecimalComma() bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool {
		return slices.ContainsFunc(row.Cells, func(cell string) bool {
			r := readingsOf(cell)
			return r.point == "" && r.comma != ""
		})
	})
}

// addsUp reports whether the row is a total without a label: only numbers, each its column's sum.
func (r Row) addsUp(above []Row) bool {
	if len(above) < 2 || !allNumbers(r.Cells) {
		return false
	}
	for column, cell := range r.Cells {
		sum := 0.0
		for _, row := range above {
			sum += Number{Digits: readingsOf(row.Cell(column)).point}.Float()
		}
		if stated := (Number{Digits: readingsOf(cell).point}).Float(); cell != "" && math.Abs(sum-stated) > 1e-6*sum {
			return false
		}
	}
	// A table whose names are numbers has no such totals.
	return r.Cells[0] == ""
}
