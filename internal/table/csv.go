package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

var separatorLine = regexp.MustCompile(`(?i)\A"?sep=([,;\t|:~^ ])"?[,;\t]*\n`)

func readCSV(f source.File, l Layout, peek bool) ([]*sheet, error) {
	head := unifyLineEnds(f.Head)
	separators := []rune{',', ';', '\t', '|'}
	if stated := separatorLine.FindSubmatch(head); stated != nil {
		separators = []rune{rune(stated[1][0])}
	}
	// The separator is the one that gives the widest header. The head may end in the middle of a
	// quoted cell, so its errors mean nothing.
	var best *sheet
	widest := 0
	for _, separator := range separators {
		s := &sheet{file: f.Name, separator: separator}
		_ = s.parse(head, true, headRows)
		if header := s.firstHeader(l); header >= 0 && len(s.rows[header].Cells) > widest {
			best, widest = s, len(s.rows[header].Cells)
		}
	}
	if best == nil {
		return nil, nil
	}
	if peek {
		return []*sheet{best}, nil
	}
	data, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	text := unifyLineEnds(source.Text(data))
	if err = best.parse(text, false, math.MaxInt); errors.Is(err, csv.ErrBareQuote) {
		// A quote within a cell, as in 19" rack, is only text.
		err = best.parse(text, true, math.MaxInt)
	}
	if flaw, ok := errors.AsType[*csv.ParseError](err); ok {
		err = unclosedQuote(f.Name, flaw.StartLine)
	}
	return []*sheet{best}, err
}

func unifyLineEnds(text []byte) []byte {
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		if bytes.Contains(text, []byte(end)) {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	return text
}

// parse replaces the sheet's rows with at most maxRows from text.
func (s *sheet) parse(text []byte, lazyQuotes bool, maxRows int) error {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = s.separator, -1, lazyQuotes, true
	r.TrimLeadingSpace = s.separator != '\t'
	s.rows, s.cutLine = nil, 0
	// width is the number of cells in each record from the line evenFrom on.
	width := 0
	// Lazy quoting would let a quote that is never closed take in the rows below it.
	swallows := func(cell string) bool { return strings.Contains(cell, "\n") && strings.ContainsRune(cell, s.separator) }
	for cells := 0; len(s.rows) < maxRows; {
		record, err := r.Read()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		if lazyQuotes && slices.ContainsFunc(record, swallows) {
			return unclosedQuote(s.file, line)
		}
		if line == 1 && separatorLine.Match(text) {
			continue
		}
		switch isLast := r.InputOffset() == int64(len(text)); {
		case len(record) < width && isLast && text[len(text)-1] != '\n':
			s.cutLine = line
		case len(record) != width:
			width, s.evenFrom = len(record), line
		}
		if cells += s.add(line, record); cells > maxCells {
			return tooManyCells(s.file)
		}
	}
	return nil
}

// checkEnd fails if the file stops in the middle of a row: with no line break, and with fewer cells than all the rows above.
func (t *Table) checkEnd() {
	if last := len(t.Rows) - 1; last > 0 && t.Rows[last].Line == t.sheet.cutLine && t.sheet.evenFrom <= t.Header.Line {
		t.Fail(t.sheet.cutLine, -1, "the file ends in the middle of this row: is it cut off? If the row is whole, end it with a line break")
	}
}

func unclosedQuote(file string, line int) error {
	return source.Errorf(file, line, `a quoted cell does not end at a separator: close it, and write a quote within it as ""`)
}

func tooManyCells(file string) error {
	return source.Errorf(file, 0, "the file has more cells than the limit of %d", maxCells)
}
