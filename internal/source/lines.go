package source

import (
	"errors"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/quantity"
)

// Lines walks over the lines of a file that are not blank. Its first error sticks: later calls
// return zero values, so that a reader checks Err once for several fields.
type Lines struct {
	// Number is the number of the last line returned.
	Number int
	Err    error

	name, rest string
	passed     int
}

// NewLines starts before the first line of a stored file.
func NewLines(name string, data []byte) *Lines { return &Lines{name: name, rest: String(data)} }

// Next returns the next line, trimmed, or false at the end of the file and after an error.
func (l *Lines) Next() (string, bool) {
	for l.Err == nil && l.rest != "" {
		line := l.rest
		l.rest = ""
		if end := strings.IndexAny(line, "\r\n"); end >= 0 {
			line, l.rest = line[:end], strings.TrimPrefix(strings.TrimPrefix(line[end:], "\r"), "\n")
		}
		l.passed++
		if line = strings.TrimSpace(line); line != "" {
			l.Number = l.passed
			return line, true
		}
	}
	return "", false
}

// Need returns the next line, which must be there and hold what is described.
func (l *Lines) Need(what string) string {
	line, found := l.Next()
	if !found {
		l.Fail("the file ends before %s: is it cut off?", what)
	}
	return line
}

// Fail records an error about the last line, unless there is one already.
func (l *Lines) Fail(format string, args ...any) {
	if l.Err == nil {
		l.Err = Errorf(l.name, l.Number, format, args...)
	}
}

// Whole parses a field of the last line as a whole number from 0 to most.
func (l *Lines) Whole(what, field string, most int64) int64 {
	number, err := strconv.ParseInt(field, 10, 64)
	if err != nil {
		// A spreadsheet may write 4 as 4.0 or 4E+00.
		if q, bad := quantity.Parse(field); bad == nil && q == (quantity.Quantity{Whole: q.Whole}) {
			number, err = q.Whole, nil
		}
	}
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange):
		l.Fail("%s must be a whole number, not %.40q", what, field)
	case number < 0:
		l.Fail("%s is %.40s: it must not be negative", what, field)
	case number > most:
		l.Fail("%s is %.40s: the limit is %d", what, field, most)
	}
	if l.Err != nil {
		return 0
	}
	return number
}
