package kubernetes

import (
	"bytes"
	"errors"
	"regexp"

	nodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// yamlDocument is the state of cutting one document into items.
type yamlDocument struct {
	// rest is all that is not an item.
	rest, item          []byte
	firstLine, itemLine int
	// inItems is set inside the sequence of items, whose dashes stand at column dash.
	inItems, isList, hasKeys bool
	dash                     int
}

var itemsKey = regexp.MustCompile(`^items:\s*(?:#.*\s*)?$`)

// scanYAML cuts lists into items by their indentation, as a YAML parser holds a whole document in
// memory, at many times its size.
func (s *scanner) scanYAML(l *lines) error {
	d := yamlDocument{firstLine: 1}
	for l.next() {
		indent := indentOf(l.text)
		text := l.text[indent:]
		switch {
		case l.continued || len(d.item) > 0 && indent > d.dash || isBlank(text):
		case indent == 0 && (bytes.HasPrefix(text, []byte("---")) || bytes.HasPrefix(text, []byte("..."))):
			if err := s.endDocument(&d); err != nil {
				return err
			}
			d = yamlDocument{firstLine: l.number + 1}
			continue
		case isDash(text) && (d.inItems || !d.hasKeys):
			s.endItem(&d)
			d.inItems, d.isList, d.dash, d.itemLine = true, true, indent, l.number
			d.item = append(d.item, l.text...)
			d.item[indent] = ' '
			continue
		default:
			s.endItem(&d)
			d.hasKeys, d.inItems = true, itemsKey.Match(l.text)
		}
		if len(d.item) > 0 {
			d.item = append(d.item, l.text...)
		} else {
			d.rest = append(d.rest, l.text...)
		}
	}
	return s.endDocument(&d)
}

func (s *scanner) endItem(d *yamlDocument) {
	if len(d.item) > 0 {
		s.emit(item{text: d.item, yaml: true, at: position{file: s.file, line: d.itemLine}})
		d.item = d.item[:0]
	}
}

func (s *scanner) endDocument(d *yamlDocument) error {
	s.endItem(d)
	if !d.hasKeys {
		return nil
	}
	at := position{file: s.file, line: d.firstLine}
	text, err := toJSON(d.rest)
	switch {
	case err != nil:
		return at.errorf("%v", err)
	case !d.isList:
		return s.scanJSON(bytes.NewReader(text), d.firstLine)
	case readHeader(text).Kind == "":
		return at.errorf("this list lacks its kind, which kubectl writes last: is the export cut off?")
	}
	return s.endList(readHeader(text), at)
}

var (
	// errYAML replaces the parser's message, which may quote secrets.
	errYAML    = errors.New("the object that starts here is not valid YAML")
	errAliases = errors.New("the aliases of the object that starts here repeat more than the limit of 16 MiB")
)

// toJSON converts YAML as kubectl does. That library limits how many values aliases repeat, but not how long they are.
func toJSON(text []byte) ([]byte, error) {
	const mostRepeated = 16 << 20
	var root nodes.Node
	if bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*') && nodes.Unmarshal(text, &root) == nil {
		if left := 2*len(text) + mostRepeated; !fits(&root, &left, 0) {
			return nil, errAliases
		}
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, errYAML
	}
	return converted, nil
}

// fits takes the length of a node, with its aliases spelt out, from what is left. An alias within its own anchor never fits.
func fits(n *nodes.Node, left *int, depth int) bool {
	const deepest = 20_000
	*left -= 1 + len(n.Value)
	if *left < 0 || depth > deepest || n.Alias != nil && !fits(n.Alias, left, depth+1) {
		return false
	}
	for _, child := range n.Content {
		if !fits(child, left, depth+1) {
			return false
		}
	}
	return true
}

func indentOf(line []byte) int {
	indent := 0
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent
}

func isBlank(text []byte) bool {
	return len(text) == 0 || text[0] == '#' || text[0] == '\r' || text[0] == '\n'
}

func isDash(text []byte) bool {
	return len(text) > 0 && text[0] == '-' && (len(text) == 1 || text[1] <= ' ')
}
