package document

import (
	"errors"
	"strings"
)

// plainReader reads the items of a block list in the plain YAML that programs write, over ten times
// as fast as the library: block lists and maps, flow ones on one line, single words, quotes without
// escapes, and comments, all in ASCII. It gives up at anything else, valid or not, and leaves the
// piece and any message to the library.
type plainReader struct {
	*builder
	// rest is what is left of the piece, which ends at the offset end.
	rest string
	end  int
	// lineStart is the offset of the current line.
	lineStart int
}

var errNotPlain = errors.New("not plain YAML")

// plainItems returns the entries of a piece that is all plain items, or nil. Their links count from the first.
func plainItems(text string, p piece) []entry {
	if !p.resumes || !strings.HasSuffix(p.text, "\n") || !isPlainText(p.text) {
		return nil
	}
	r := plainReader{builder: newBuilder("", text), rest: p.text, end: p.start + len(p.text), lineStart: p.start}
	r.entries, r.depth = make([]entry, 0, countNodes(p.text)), 2
	r.skipSpaces()
	if r.items(r.column()); !r.ok() || r.rest != "" {
		return nil
	}
	return r.entries
}

func isPlainText(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' && !strings.HasPrefix(text[i:], "\r\n") {
			return false
		}
	}
	return true
}

func (r *plainReader) ok() bool    { return r.err == nil }
func (r *plainReader) offset() int { return r.end - len(r.rest) }
func (r *plainReader) column() int { return r.offset() - r.lineStart }

func (r *plainReader) at(column int) bool { return r.ok() && r.rest != "" && r.column() == column }
func (r *plainReader) atDash() bool       { return strings.HasPrefix(r.rest, "- ") }

func (r *plainReader) atLineEnd() bool {
	return r.rest[0] == '\n' || r.rest[0] == '\r' || r.rest[0] == '#' && (r.column() == 0 || r.text[r.offset()-1] == ' ')
}

func (r *plainReader) require(condition bool) {
	if !condition {
		r.err = errNotPlain
	}
}

// take steps over a mark, if it is next, and the spaces after it.
func (r *plainReader) take(mark byte) bool {
	if r.rest[0] != mark {
		return false
	}
	r.rest = r.rest[1:]
	r.skipSpaces()
	return true
}

func (r *plainReader) skipSpaces() {
	for r.rest != "" && r.rest[0] == ' ' {
		r.rest = r.rest[1:]
	}
}

// nextLine goes from the end of a line to the next thing that is not a comment.
func (r *plainReader) nextLine() {
	r.require(r.atLineEnd())
	for r.ok() && r.rest != "" && r.atLineEnd() {
		r.rest = r.rest[strings.IndexByte(r.rest, '\n')+1:]
		r.lineStart = r.offset()
		r.skipSpaces()
	}
}

func (r *plainReader) openHere(kind Kind) int32 {
	return r.open(entry{kind: kind, start: uint32(r.offset())})
}

func (r *plainReader) items(column int) {
	for r.at(column) && r.atDash() {
		r.take('-')
		r.block()
	}
}

// block reads a node that may have several lines, and goes on to the line after it.
func (r *plainReader) block() {
	column := r.column()
	switch length := scalarLength(r.rest); {
	case r.atDash():
		list := r.openHere(List)
		r.items(column)
		r.close(list)
	case length > 0 && r.rest[length] == ':':
		fields := r.openHere(Map)
		for r.at(column) {
			r.field(column)
		}
		r.close(fields)
	default:
		r.flow()
		r.nextLine()
	}
}

func (r *plainReader) field(column int) {
	if r.key(); !r.atLineEnd() {
		r.flow()
		r.nextLine()
		return
	}
	r.nextLine()
	if r.require(r.rest != "" && r.column() > column || r.at(column) && r.atDash()); r.ok() {
		r.block()
	}
}

func (r *plainReader) key() {
	r.scalar()
	r.require(r.rest[0] == ':' && r.rest[1] <= ' ' && r.take(':'))
}

// flow reads a node within one line, and the spaces after it.
func (r *plainReader) flow() {
	switch r.rest[0] {
	case '[':
		r.flowCollection(List, '[', ']')
	case '{':
		r.flowCollection(Map, '{', '}')
	default:
		r.scalar()
		r.skipSpaces()
	}
}

func (r *plainReader) flowCollection(kind Kind, opening, closing byte) {
	parent := r.openHere(kind)
	r.take(opening)
	for more := r.rest[0] != closing; more && r.ok(); more = r.take(',') {
		if kind == Map {
			r.key()
		}
		r.flow()
	}
	r.require(r.take(closing))
	r.close(parent)
}

func (r *plainReader) scalar() {
	// YAML allows a key 1,024 characters.
	const longest = 1000
	length := scalarLength(r.rest)
	r.require(length > 0 && length <= longest && !(length == len("null") && strings.EqualFold(r.rest[:length], "null")))
	e := entry{kind: Scalar, start: uint32(r.offset()), link: int32(length)}
	if length > 0 && isQuote(r.rest[0]) {
		e.quoted, e.link = true, e.link-2
	}
	r.add(e)
	r.rest = r.rest[length:]
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// scalarLength measures the word or the quotation at the start of a text that ends in a line break. It is 0 if there is neither.
func scalarLength(text string) int {
	if isQuote(text[0]) {
		for end := 1; text[end] >= ' ' && text[end] != '\\'; end++ {
			if text[end] == text[0] {
				return end + 1
			}
		}
		return 0
	}
	for end := 0; ; end++ {
		c := text[end]
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (c < '.' || c > '9') && c != '_' && (end == 0 || c != '-' && c != '+') {
			return end
		}
	}
}
