package document

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxYAMLBytes limits a YAML file, because the parser takes 30 times as much memory.
const maxYAMLBytes = 128 << 20

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func (b *builder) parseYAML(text string) {
	if len(text) > maxYAMLBytes {
		b.fail(position{}, "a YAML file may be up to 128 MiB: write this one as JSON")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for b.err == nil {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			b.failYAML(err, text)
		case document.Content[0].Tag == "!!null" && document.Content[0].Value == "":
		case len(b.entries) > 0:
			b.fail(position{line: document.Line}, "a second YAML document starts here, but a file holds one problem")
		default:
			b.entries = make([]entry, 0, countNodes(&document))
			b.convert(document.Content[0])
		}
	}
}

func (b *builder) failYAML(err error, text string) {
	cause, line := err.Error(), 0
	if parts := yamlError.FindStringSubmatch(cause); parts != nil {
		cause = parts[2]
		line, _ = strconv.Atoi(parts[1])
	}
	// The library may name the line before the one at fault.
	if line >= strings.Count(strings.TrimSpace(text), "\n") {
		cause += ": is the file cut off?"
	}
	b.fail(position{line: max(line, 1)}, "not valid YAML near this line: %s", cause)
}

func countNodes(n *yaml.Node) int {
	count := 1
	for _, child := range n.Content {
		count += countNodes(child)
	}
	return count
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
	case n.Tag == "!!null":
		b.add(Null, n.Value, at)
	case n.Tag == "!!merge":
		b.add(mergeKey, n.Value, at)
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
