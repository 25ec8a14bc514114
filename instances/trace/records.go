package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

// maxValue is above any time, size or use, and keeps their products finite.
const maxValue = 1e15

// record is a line of one of the public traces. These are written by programs, with no separators
// of thousands, and can be too large to hold as a table. Its first error sticks.
type record struct {
	file  string
	line  int
	cells []string
	// commas says that they separate the cells, so that one within a number may mark thousands.
	commas bool
	err    error
}

func (r *record) fail(format string, args ...any) {
	if r.err == nil {
		r.err = source.Errorf(r.file, r.line, format, args...)
	}
}

func (r *record) text(column int, what string) string {
	if column >= len(r.cells) || r.cells[column] == "" {
		r.fail("%s is missing from column %d", what, column+1)
		return ""
	}
	return r.cells[column]
}

func (r *record) number(column int, what string) float64 {
	cell := r.text(column, what)
	value, ok := parseNumber(cell)
	if r.commas && strings.Contains(cell, ",") {
		r.fail("%s is %.40q: write it with a decimal point, and no separator of thousands", what, cell)
	}
	if !ok || !(value >= 0 && value <= maxValue) {
		r.fail("%s is %.40q: it must be a number from 0 to %g", what, cell, maxValue)
		return 0
	}
	return value
}

func parseNumber(cell string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return value, err == nil
}

func isNumber(cell string) bool {
	_, ok := parseNumber(cell)
	return ok
}

func firstLine(f source.File) string {
	line := bytes.TrimSpace(f.Head)
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return string(line)
}

func newCSV(f source.File, text io.Reader) *csv.Reader {
	r, line := csv.NewReader(text), firstLine(f)
	r.FieldsPerRecord, r.ReuseRecord = -1, true
	if strings.Contains(line, ";") {
		r.Comma, r.TrimLeadingSpace = ';', true
	} else if strings.Contains(line, "\t") {
		r.Comma = '\t'
	}
	return r
}

// firstRecord returns the cells of the first line, or none if it is not CSV.
func firstRecord(f source.File) []string {
	cells, _ := newCSV(f, strings.NewReader(firstLine(f))).Read()
	return cells
}

// eachRecord visits the lines that are not blank, until one fails.
func eachRecord(f source.File, visit func(*record)) error {
	if head := bytes.TrimSpace(f.Head); bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n') {
		return source.Errorf(f.Name, 0, "its lines end in a carriage return alone: save it with Unix or Windows line ends")
	}
	return f.Scan(func(text io.Reader) error {
		reader := newCSV(f, text)
		r := record{file: f.Name, commas: reader.Comma == ','}
		for r.err == nil {
			cells, err := reader.Read()
			if err == io.EOF {
				break
			}
			if flaw, ok := errors.AsType[*csv.ParseError](err); ok {
				return source.Errorf(f.Name, flaw.StartLine, "%v", flaw.Err)
			}
			if err != nil {
				return source.Unreadable(f.Name, err)
			}
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
				r.cells = cells
				r.line, _ = reader.FieldPos(0)
				visit(&r)
			}
		}
		return r.err
	})
}
