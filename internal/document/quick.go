package document

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// errUnusual says that the quick parser met something that it leaves to the full one.
var errUnusual = errors.New("unusual syntax")

// quick parses JSON, and YAML made of block and flow collections, one-line scalars, comments,
// anchors and aliases. It never guesses: at anything else it gives up.
type quick struct {
	*builder
	text                 string
	pos, line, lineStart int
	stop                 position
}

// parseQuickly returns a tree or an error, and with errUnusual the position at which it gave up.
func parseQuickly(file, text string) (*builder, position) {
	// Nearly every node but a key follows one of these, so the tree seldom has to grow.
	nodes := 2*strings.Count(text, ":") + strings.Count(text, "- ") + strings.Count(text, ",")/2
	q := quick{builder: newBuilder(file, min(nodes, len(text)/4)+16), text: text, line: 1}
	if !utf8.ValidString(text) || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
		q.giveUp()
		return q.builder, position{}
	}
	q.skip(inBlock)
	if strings.HasPrefix(text[q.pos:], "---") && q.indent() == 0 && q.blankAt(3) {
		q.pos += 3
		q.endLine()
	}
	if q.more() {
		q.block()
	}
	if q.more() {
		q.giveUp()
	}
	return q.builder, q.stop
}

func (q *quick) giveUp() {
	if q.err == nil {
		q.err, q.stop = errUnusual, q.here()
	}
}

func (q *quick) more() bool     { return q.err == nil && q.pos < len(q.text) }
func (q *quick) indent() int    { return q.pos - q.lineStart }
func (q *quick) here() position { return position{q.line, q.indent() + 1} }
func (q *quick) atDash() bool   { return q.peek(0) == '-' && q.blankAt(1) }
func (q *quick) atColon() bool  { return q.peek(0) == ':' && q.blankAt(1) }

// peek returns a coming byte. Past the end, all are line feeds.
func (q *quick) peek(ahead int) byte {
	if q.pos+ahead >= len(q.text) {
		return '\n'
	}
	return q.text[q.pos+ahead]
}

func (q *quick) blankAt(ahead int) bool {
	c := q.peek(ahead)
	return c == ' ' || c == '\n' || c == '\r' || c == '\t'
}

// context says whether the parser is between brackets.
type context bool

const (
	inBlock context = false
	inFlow  context = true
)

// skip passes white space and comments.
func (q *quick) skip(in context) {
	for ; q.pos < len(q.text); q.pos++ {
		switch q.text[q.pos] {
		case ' ', '\r':
		case '\n':
			q.line, q.lineStart = q.line+1, q.pos+1
		case '\t':
			if in == inBlock && strings.Trim(q.text[q.lineStart:q.pos], " -") == "" {
				q.giveUp()
				return
			}
		case '#':
			for q.peek(1) != '\n' {
				q.pos++
			}
		default:
			return
		}
	}
}

// endLine moves to the next content, which must be on a later line.
func (q *quick) endLine() {
	line := q.line
	if q.skip(inBlock); q.more() && q.line == line {
		q.giveUp()
	}
}

// block parses a node that starts a line or follows a dash, and moves to the next content.
func (q *quick) block() {
	indent := q.indent()
	switch {
	case q.atDash():
		list := q.open(List, q.here())
		for q.more() && q.indent() == indent && q.atDash() {
			q.pos++
			q.blockValue(List, indent)
		}
		q.close(list)
	case q.atKey():
		fields := q.open(Map, q.here())
		for q.more() && q.indent() == indent {
			if q.scalar(inBlock); !q.atColon() {
				q.giveUp()
				break
			}
			q.pos++
			q.blockValue(Map, indent)
		}
		q.close(fields)
	default:
		q.inline(inBlock)
		q.endLine()
	}
	if q.more() && q.indent() > indent {
		q.giveUp()
	}
}

func (q *quick) atKey() bool {
	start := q.pos
	_, _, found := q.scanScalar(inBlock)
	found = found && q.atColon()
	q.pos = start
	return found
}

// blockValue parses what follows the dash or colon of a list or map with the given indent.
func (q *quick) blockValue(parent Kind, indent int) {
	at := q.here()
	q.skip(inBlock)
	var named *anchor
	if q.line == at.line && q.peek(0) == '&' {
		named = q.anchor(inBlock)
	}
	sameLine := q.line == at.line
	switch {
	case !q.more():
		q.plain("", at)
	case sameLine && (parent == Map || named != nil):
		q.inline(inBlock)
		q.endLine()
	case q.indent() > indent || parent == Map && q.indent() == indent && q.atDash():
		q.block()
	default:
		q.plain("", at)
	}
	q.endAnchor(named)
}

func (q *quick) anchor(in context) *anchor {
	named := q.startAnchor(q.name())
	if q.skip(in); q.peek(0) == '&' || q.peek(0) == '*' {
		q.giveUp()
	}
	return named
}

// inline parses a scalar, an alias or a collection in brackets.
func (q *quick) inline(in context) {
	switch at := q.here(); q.peek(0) {
	case '[':
		q.flow(List, ']')
	case '{':
		q.flow(Map, '}')
	case '*':
		if name := q.name(); q.err == nil {
			q.alias(name, at)
		}
	case '&':
		if in == inBlock {
			q.giveUp()
			return
		}
		if named := q.anchor(inFlow); q.err == nil {
			q.inline(inFlow)
			q.endAnchor(named)
		}
	default:
		q.scalar(in)
	}
}

func (q *quick) flow(kind Kind, closer byte) {
	parent := q.open(kind, q.here())
	q.pos++
	for q.skip(inFlow); q.err == nil && q.peek(0) != closer; q.skip(inFlow) {
		if kind == Map {
			q.scalar(inFlow)
			q.expect(':')
			q.skip(inFlow)
		}
		q.inline(inFlow)
		if q.skip(inFlow); q.peek(0) != closer {
			q.expect(',')
		}
	}
	q.expect(closer)
	q.close(parent)
}

func (q *quick) expect(c byte) {
	if q.skip(inFlow); q.peek(0) != c {
		q.giveUp()
		return
	}
	q.pos++
}
