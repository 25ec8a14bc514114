package roadef

import (
	"bytes"
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/internal/source"
)

// numbers walks over the whole numbers of a file. Its first error sticks, and later calls return 0.
type numbers struct {
	name string
	text []byte
	// The last number read is text[start:end].
	start, end int
	err        error
	// part and index say what is being read, such as machine 3. An index below 0 is none.
	part  string
	index int
}

func newNumbers(name string, data []byte) *numbers {
	return &numbers{name: name, text: source.Text(data), index: -1}
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// more reports whether anything but white space is left.
func (n *numbers) more() bool {
	at := n.end
	for at < len(n.text) && isSpace(n.text[at]) {
		at++
	}
	if at == len(n.text) {
		return false
	}
	n.start, n.end = at, at
	return true
}

// next reads a number of any size that the contest allows.
func (n *numbers) next(what string) int64 { return int64(n.upTo(math.MaxInt32, what)) }

// upTo reads a number from 0 to most.
func (n *numbers) upTo(most int, what string) int {
	if n.err != nil {
		return 0
	}
	if !n.more() {
		n.fail("the file ends before %s: is it cut off?", n.describe(what))
		return 0
	}
	var value int64
	plain, at := true, n.start
	for ; at < len(n.text) && !isSpace(n.text[at]); at++ {
		digit := n.text[at] - '0'
		plain = plain && digit <= 9 && value <= math.MaxInt32
		value = value*10 + int64(digit)
	}
	n.end = at
	if plain && value <= int64(most) {
		return int(value)
	}
	return n.unusual(most, what)
}

// unusual reads the last number again if it is written as a spreadsheet may, and otherwise says what is wrong with it.
func (n *numbers) unusual(most int, what string) int {
	lines := source.NewLines(n.name, nil)
	value := lines.Whole(n.describe(what), string(n.text[n.start:n.end]), int64(most))
	if bad, failed := lines.Err.(*source.Error); failed {
		n.fail("%s", bad.Cause)
	}
	return int(value)
}

// count reads how many things follow, each of at least width numbers. It also returns how many of
// them the rest of the file could hold, which is as many as are worth making room for.
func (n *numbers) count(what string, most, width int) (count, room int) {
	n.within("", -1)
	count = n.upTo(most, "the number of "+what)
	return count, min(count, (len(n.text)-n.end)/(2*width))
}

func (n *numbers) within(part string, index int) { n.part, n.index = part, index }

func (n *numbers) describe(what string) string {
	if n.index < 0 {
		return what
	}
	return fmt.Sprintf("%s of %s %d", what, n.part, n.index)
}

// fail records an error about the last number.
func (n *numbers) fail(format string, args ...any) {
	if n.err != nil {
		return
	}
	before := n.text[:n.start]
	n.err = &source.Error{
		File: n.name, Line: 1 + bytes.Count(before, []byte("\n")), Column: n.start - bytes.LastIndexByte(before, '\n'),
		Cause: fmt.Sprintf(format, args...),
	}
}
