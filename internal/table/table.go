// Package table finds tables in CSV files and xlsx workbooks as people really save them: with any
// common separator, titles above the header, blank rows, totals, and regional ways to write numbers.
package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/stowage-solver/stowage/internal/source"
)

// The limits of one file.
const (
	maxCells = 100_000_000
	// headRows is how many rows that are not blank may come before the first header.
	headRows = 50
)

// Layout tells a caller's tables from the rest of a file.
type Layout struct {
	// Sheet picks the sheets of a workbook by name. Nil picks all.
	Sheet func(name string) bool
	// Header reports whether a row could be the header of a table.
	Header func(cells []string) bool
	// Times makes [Table.ShowsTime] work, which is slow on a large workbook.
	Times bool
}

// Row is a row that is not blank. Its cells are trimmed, and it ends with the last that is filled.
type Row struct {
	// Line counts from 1: the line of a CSV file, or the row of a sheet.
	Line  int
	Cells []string
}

// Table is a header and the rows below it. Its first error sticks, so that a reader checks Err once
// for many cells.
type Table struct {
	File string
	// Sheet is empty for a CSV file.
	Sheet string
	// Title is the text of the row above the header, if any.
	Title string
	// Header is as wide as the widest row. A column without a heading has "".
	Header Row
	Rows   []Row
	// Remarks are the lines of the totals, comments and footnotes, which Rows leaves out.
	Remarks []int
	Err     error

	sheet *sheet
}

// sheet is a grid of cells, from either kind of file.
type sheet struct {
	file, name string
	rows       []Row
	// separator is 0 for a workbook.
	separator rune
	// cutLine is the line of a CSV file's last row if that has no line break and is short. The rows from evenFrom to it are equally long.
	cutLine, evenFrom int
	// decimals holds a workbook's cells that look like 1.234 and are numbers, not text.
	decimals map[cellAt]bool
	// times holds the numbers that a workbook shows as times.
	times map[cellAt]bool
}

// cellAt is the place of a cell: a line from 1, and a column from 0.
type cellAt struct{ line, column int }

// Read returns the tables of a CSV file or a workbook, in order. It is no error if there are none.
func Read(f source.File, l Layout) ([]*Table, error) { return read(f, l, false) }

// Peek returns the tables that start near the top of a file or its sheets, with only their first
// rows. It is for telling formats apart, so it finds nothing in a file that it cannot read.
func Peek(f source.File, l Layout) []*Table {
	tables, _ := read(f, l, true)
	return tables
}

func read(f source.File, l Layout, peek bool) ([]*Table, error) {
	load := readCSV
	if IsWorkbook(f) {
		load = readWorkbook
	}
	sheets, err := load(f, l, peek)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, s := range sheets {
		tables = append(tables, s.split(l)...)
	}
	for _, t := range tables {
		if t.Err != nil && !peek {
			return nil, t.Err
		}
	}
	return tables, nil
}

// add keeps a row unless it is blank, and returns how many cells that takes.
func (s *sheet) add(line int, cells []string) int {
	width := 0
	for i := range cells {
		if cells[i] = strings.TrimFunc(cells[i], isPadding); cells[i] != "" {
			width = i + 1
		}
	}
	if slices.ContainsFunc(cells, func(cell string) bool { return !IsBlank(cell) }) {
		s.rows = append(s.rows, Row{Line: line, Cells: slices.Clone(cells[:width])})
	}
	return width
}

func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// firstHeader returns the index of the first header, or -1.
func (s *sheet) firstHeader(l Layout) int {
	return slices.IndexFunc(s.rows[:min(len(s.rows), headRows)], func(row Row) bool { return row.heads(l) })
}

func (r Row) heads(l Layout) bool {
	return !slices.ContainsFunc(r.Cells, IsNumber) && len(r.filled()) > 1 && l.Header(r.Cells)
}

func (r Row) filled() []string {
	return slices.DeleteFunc(slices.Clone(r.Cells), func(cell string) bool { return cell == "" })
}

// split starts a table at each header, except one that only repeats the last, as on a new page.
func (s *sheet) split(l Layout) []*Table {
	first := s.firstHeader(l)
	if first < 0 {
		return nil
	}
	t := &Table{File: s.file, Sheet: s.name, Header: s.rows[first], sheet: s}
	if first > 0 {
		t.Title = strings.Join(s.rows[first-1].filled(), " ")
	}
	tables := []*Table{t}
	for _, row := range s.rows[first+1:] {
		if !row.heads(l) {
			t.Rows = append(t.Rows, row)
			continue
		}
		title := ""
		if last := len(t.Rows) - 1; last >= 0 && len(t.Rows[last].filled()) == 1 {
			title = t.Rows[last].filled()[0]
			t.Remarks, t.Rows = append(t.Remarks, t.Rows[last].Line), t.Rows[:last]
		}
		if title != "" && title != t.Title || !slices.Equal(row.Cells, t.Header.Cells) {
			t = &Table{File: s.file, Sheet: s.name, Title: title, Header: row, sheet: s}
			tables = append(tables, t)
		}
	}
	for _, t := range tables {
		t.dropRemarks()
		t.widen()
		t.checkEnd()
	}
	return tables
}

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt|totaal|totale|somme)( *:| \(.*\))?$|^total |. total$`)

func (t *Table) dropRemarks() {
	// Footnotes are the sentences at the end, from the first blank row before them.
	footnotes := len(t.Rows)
	for i := len(t.Rows) - 1; i > 0 && t.Rows[i].isSentence(); i-- {
		if t.Rows[i].Line > t.Rows[i-1].Line+1 || strings.Contains(t.Rows[i].filled()[0], ": ") {
			footnotes = i
		}
	}
	kept := t.Rows[:0]
	for i, row := range t.Rows {
		if i >= footnotes || row.isComment() || row.isTotal() || i == footnotes-1 && row.addsUp(kept) {
			t.Remarks = append(t.Remarks, row.Line)
		} else {
			kept = append(kept, row)
		}
	}
	t.Rows = kept
}

func (r Row) isSentence() bool {
	return strings.Contains(r.filled()[0], " ") && !slices.ContainsFunc(r.Cells, IsNumber)
}

func (r Row) isComment() bool {
	return strings.HasPrefix(r.Cells[0], "#") && !slices.ContainsFunc(r.Cells, IsNumber)
}

// isTotal wants nothing but numbers after the label, so that a VM named "total" on a host is kept.
func (r Row) isTotal() bool {
	label := slices.IndexFunc(r.Cells, func(cell string) bool { return cell != "" })
	return allNumbers(r.Cells[label+1:]) && totalLabel.MatchString(r.Cells[label])
}

func allNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !IsBlank(cell) && !IsNumber(cell) })
}

// widen gives a workbook's stray cells a column. In a CSV file they mean that the row has slipped.
func (t *Table) widen() {
	for _, row := range t.Rows {
		extra := len(row.Cells) - len(t.Header.Cells)
		if extra > 0 && t.sheet.separator != 0 {
			t.Fail(row.Line, -1, "the row has %d cells, but the header has %d: name each column, and quote cells that contain %q",
				len(row.Cells), len(t.Header.Cells), t.sheet.separator)
			return
		}
		t.Header.Cells = append(t.Header.Cells, make([]string, max(extra, 0))...)
	}
}

// Key reduces a heading or a keyword to what tells it apart: its letters in lower case, its
// digits, and the signs # and %.
func Key(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '#' || r == '%' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Fold returns what the spellings of one name have in common, whatever their letter case, their
// kind of spaces and their way to encode accents.
func Fold(name string) string {
	return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(name), " ")))
}

// Column returns the index of the column with the first of the headings that the table has, or -1.
// Headings are compared by [Key]. It fails if two columns have that heading.
func (t *Table) Column(headings ...string) int {
	for _, heading := range headings {
		key := Key(heading)
		matches := func(cell string) bool { return Key(cell) == key }
		if column := slices.IndexFunc(t.Header.Cells, matches); column >= 0 {
			if slices.ContainsFunc(t.Header.Cells[column+1:], matches) {
				t.Fail(t.Header.Line, column, "two columns have this heading: rename or remove one")
			}
			return column
		}
	}
	return -1
}

// Cell returns the text in a column, or "" if the row ends before it or the column is -1.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Text is [Row.Cell] for text that will be shown. It fails unless that is UTF-8.
func (t *Table) Text(row Row, column int) string {
	text := row.Cell(column)
	if !utf8.ValidString(text) {
		t.Fail(row.Line, column, "%.40q is not UTF-8: save the file as CSV UTF-8, or as xlsx", text)
	}
	return text
}

// Bool reads yes or no, in the words of the common editions of Excel. A blank cell is no.
func (t *Table) Bool(row Row, column int) bool {
	switch text := row.Cell(column); strings.ToLower(text) {
	case "true", "yes", "y", "t", "x", "1", "1.0", "on", "✓", "✔", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "waar", "vero":
		return true
	case "", "-", "false", "no", "n", "f", "0", "0.0", "off", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee":
	default:
		t.Fail(row.Line, column, "%.40q is neither yes nor no", text)
	}
	return false
}

// Fail records an error about a cell, or with column -1 about a line, unless there is one already.
func (t *Table) Fail(line, column int, format string, args ...any) {
	if t.Err != nil {
		return
	}
	var path []string
	if t.Sheet != "" {
		path = append(path, fmt.Sprintf("sheet %.40q", t.Sheet))
	}
	if column >= 0 {
		path = append(path, fmt.Sprintf("column %.40q", t.Header.Cell(column)))
	}
	t.Err = &source.Error{File: t.File, Line: line, Path: strings.Join(path, ", "), Cause: fmt.Sprintf(format, args...)}
}
