package document

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stowage-solver/stowage/internal/source"
)

// maxFullBytes limits a file that needs the full YAML parser, which takes 40 times as much memory.
const maxFullBytes = 64 << 20

var (
	jsonOpening = regexp.MustCompile(`^\s*\{\s*"`)
	yamlError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
)

// Parse returns the root of the one YAML or JSON document in text. Errors call it file.
//
// JSON, and YAML as people and programs commonly write it, take a quick parser. Whatever that does
// not know, mistakes included, goes to a full one, which is far slower and larger.
func Parse(file, text string) (Node, error) {
	b, stop := parseQuickly(file, text)
	if b.err == errUnusual {
		b = parseUnusual(file, text, stop)
	}
	switch {
	case b.err != nil:
		return Node{}, b.err
	case len(b.entries) == 0 || b.entries[0].kind == Null:
		return Node{}, source.Errorf(file, 0, "the file is empty")
	}
	return b.node(0), nil
}

// parseUnusual takes over from the quick parser, which gave up at stop.
func parseUnusual(file, text string, stop position) *builder {
	b := newBuilder(file, 0)
	if jsonOpening.MatchString(text) {
		if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &struct{}{})); ok {
			before := text[:max(bad.Offset-1, 0)]
			at := position{strings.Count(before, "\n") + 1, len(before) - strings.LastIndexByte(before, '\n')}
			b.fail(at, "not valid JSON: %s", strings.Replace(bad.Error(), "end of JSON input", "end of the file: is it cut off?", 1))
			return b
		}
	}
	if len(text) > maxFullBytes {
		b.fail(stop, "this is not valid YAML, or is a form (such as a tag or a multi-line text) that is read only in files up to 64 MiB")
		return b
	}
	b.parseFully(text, stop)
	return b
}

func (b *builder) parseFully(text string, stop position) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for b.err == nil {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case err == io.EOF:
			return
		case err != nil:
			b.failSyntax(err, text, stop)
		case document.Content[0].Tag == "!!null" && document.Content[0].Value == "":
		case len(b.entries) > 0:
			b.fail(position{line: document.Line}, "a second YAML document starts here, but a file holds one problem")
		default:
			b.convert(document.Content[0])
		}
	}
}

// failSyntax places the library's error. That often names the line before the enclosing list or
// map, but all is well up to where the quick parser stopped.
func (b *builder) failSyntax(err error, text string, stop position) {
	cause := err.Error()
	if parts := yamlError.FindStringSubmatch(cause); parts != nil {
		cause = parts[2]
		if line, _ := strconv.Atoi(parts[1]); line > stop.line {
			stop = position{line: line}
		}
	}
	if last := strings.Count(strings.TrimSpace(text), "\n") + 1; stop.line >= last {
		cause += ": is the file cut off?"
	}
	b.fail(stop, "not valid YAML: %s", cause)
}

func (b *builder) convert(n *yaml.Node) {
	if b.err != nil {
		return
	}
	at := position{n.Line, n.Column}
	defer b.endAnchor(b.startAnchor(n.Anchor))
	switch {
	case n.Kind == yaml.AliasNode:
		b.alias(n.Value, at)
	case n.Kind == yaml.ScalarNode && (n.Style == 0 || n.Tag == "!!null" || n.Tag == "!!merge"):
		b.plain(n.Value, at)
	case n.Kind == yaml.ScalarNode:
		b.add(Scalar, n.Value, at)
	default:
		kind := List
		if n.Kind == yaml.MappingNode {
			kind = Map
		}
		parent := b.open(kind, at)
		for _, child := range n.Content {
			b.convert(child)
		}
		b.close(parent)
	}
}
