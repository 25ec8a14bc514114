package kubernetes

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stowage-solver/stowage/internal/source"
)

// The API server has checked names and encoding already, and checking again costs a third of the time.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var startsAsJSON = regexp.MustCompile(`^\s*(?:\[\s*)?(?:\{\s*["}]|\]|$)`)

// item is the text of one object.
type item struct {
	text []byte
	yaml bool
	// listKind is the kind that its list gives it, if that came first.
	listKind string
	at       position
}

// position is a line of a YAML file, or an offset into the lines that are kept of a JSON file.
type position struct {
	file   *source.File
	line   int
	offset int64
}

// errorf finds the line of an offset by reading the file again, which spares good files the counting.
func (at position) errorf(format string, args ...any) error {
	if at.line == 0 {
		// A file that cannot be read again leaves the line unknown.
		_ = at.file.Scan(func(text io.Reader) error {
			lines := newLines(text)
			for passed := int64(0); passed <= at.offset && lines.next(); passed += int64(len(unindented(lines.text))) {
				at.line = lines.number
			}
			return nil
		})
	}
	return source.Errorf(at.file.Name, at.line, format, args...)
}

// lines yields the lines of a file, less the logs that cluster-info dump puts between documents.
type lines struct {
	from *bufio.Reader
	// text ends with its line break. A line longer than the buffer comes in several parts.
	text    []byte
	number  int
	midLine bool
	// continued says that text is not the start of its line.
	continued, inLog bool
	unread           []byte
	err              error
}

func newLines(text io.Reader) *lines { return &lines{from: bufio.NewReaderSize(text, 256<<10)} }

func (l *lines) next() bool {
	for l.err == nil {
		l.text, l.err = l.from.ReadSlice('\n')
		l.continued, l.midLine = l.midLine, l.err == bufio.ErrBufferFull
		if l.midLine {
			l.err = nil
		}
		if len(l.text) == 0 {
			break
		}
		if !l.continued {
			l.number++
		}
		switch {
		case l.inLog:
			l.inLog = !bytes.Contains(l.text, []byte("==== END logs for "))
		case l.continued || l.text[0] == ' ':
			return true
		case bytes.HasPrefix(l.text, []byte("==== START logs for ")):
			l.inLog = true
		case !bytes.HasPrefix(l.text, []byte("Cluster info dumped to ")):
			return true
		}
	}
	return false
}

// unindented drops what is half of a pretty-printed export.
func unindented(line []byte) []byte {
	for len(line) > 4 && string(line[:4]) == "    " {
		line = line[4:]
	}
	return line
}

// Read gives the lines to a JSON decoder.
func (l *lines) Read(p []byte) (int, error) {
	filled := 0
	for filled < len(p) {
		if len(l.unread) == 0 {
			if !l.next() {
				return filled, l.err
			}
			if l.unread = l.text; !l.continued {
				l.unread = unindented(l.text)
			}
		}
		n := copy(p[filled:], l.unread)
		filled, l.unread = filled+n, l.unread[n:]
	}
	return filled, nil
}

// scanner cuts files into items.
type scanner struct {
	file *source.File
	emit func(item)
	// lists counts the typed lists by the kind of their items.
	lists map[string]int
}

func (s *scanner) scan(file *source.File) error {
	s.file = file
	return file.Scan(func(text io.Reader) error {
		lines := newLines(text)
		var err error
		if startsAsJSON.Match(file.Head) {
			err = s.scanJSON(lines, 0)
		} else {
			err = s.scanYAML(lines)
		}
		switch {
		case lines.err != nil && lines.err != io.EOF:
			return source.Unreadable(file.Name, lines.err)
		case err == nil && lines.inLog:
			return source.Errorf(file.Name, lines.number, "the dump ends inside a log: is it cut off?")
		}
		return err
	})
}

// scanJSON reads any number of documents. Line is that of the YAML they were made from, or 0.
func (s *scanner) scanJSON(text io.Reader, line int) error {
	d := jsontext.NewDecoder(text, lenient)
	for {
		var err error
		switch d.PeekKind() {
		case '[':
			err = s.scanArray(d, "", line)
		case '{':
			err = s.scanObject(d, line)
		default:
			if err = d.SkipValue(); err == io.EOF {
				return nil
			}
		}
		// The decoder's own message quotes the file, which may hold secrets.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			at := position{s.file, line, syntax.ByteOffset}
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return at.errorf("the JSON ends too soon: is the export cut off?")
			}
			return at.errorf("this is not valid JSON")
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) scanArray(d *jsontext.Decoder, listKind string, line int) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var value jsontext.Value
		if value, err = d.ReadValue(); err == nil {
			s.emit(item{text: value, listKind: listKind, at: position{s.file, line, d.InputOffset() - int64(len(value))}})
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// scanObject reads a list, or a single object.
func (s *scanner) scanObject(d *jsontext.Decoder, line int) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	at, isList := position{s.file, line, d.InputOffset() - 1}, false
	members := []byte(`{"":0`)
	for d.PeekKind() != '}' {
		name, err := d.ReadValue()
		if err != nil {
			return err
		}
		switch string(name) {
		case `"Items"`:
			return at.errorf("this dump has the schema of kubectl from about 2017 (Items, Spec), which is not read: export with %s", exportCommand)
		case `"items"`:
			if isList = true; d.PeekKind() == '[' {
				err = s.scanArray(d, readHeader(append(members, '}')).itemKind(), line)
			} else {
				err = d.SkipValue()
			}
		default:
			members = append(append(append(members, ','), name...), ':')
			var value jsontext.Value
			value, err = d.ReadValue()
			members = append(members, value...)
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if members = append(members, '}'); isList {
		return s.endList(readHeader(members), at)
	}
	s.emit(item{text: members, at: at})
	return nil
}

// header is a list without its items.
type header struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Continue string `json:"continue"`
	} `json:"metadata"`
}

func readHeader(text []byte) (h header) {
	// Items are told by their own shape where the header is of no help.
	_ = json.Unmarshal(text, &h, lenient)
	return h
}

func (h header) itemKind() string { return string(bytes.TrimSuffix([]byte(h.Kind), []byte("List"))) }

func (s *scanner) endList(h header, at position) error {
	if h.Metadata.Continue != "" && modelled(h.itemKind()) {
		return at.errorf("this %s is one page of a longer list: export all of it with %s", h.Kind, exportCommand)
	}
	s.lists[h.itemKind()]++
	return nil
}
