package document

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// maxPieceBytes limits the YAML that is parsed at once, as that takes 40 times as much memory.
const maxPieceBytes = 64 << 20

// parseYAML parses the pieces of a text side by side, a few at a time, and joins them in order.
func (b *builder) parseYAML(text string) {
	pieces := cutYAML(text)
	b.entries = make([]entry, 0, countNodes(text))
	var root, list int32
	for first := 0; first < len(pieces) && b.err == nil; first += runtime.GOMAXPROCS(0) {
		batch := pieces[first:min(len(pieces), first+runtime.GOMAXPROCS(0))]
		nodes, failures := make([]*yaml.Node, len(batch)), make([]*builder, len(batch))
		var group sync.WaitGroup
		for i, piece := range batch {
			failures[i] = newBuilder(b.file)
			group.Go(func() { nodes[i] = failures[i].decodeYAML(piece) })
		}
		group.Wait()
		for i, node := range nodes {
			b.lineOffset = batch[i].lineOffset
			switch b.err = cmp.Or(b.err, failures[i].err); {
			case b.err != nil || node == nil:
			case len(pieces) == 1:
				b.convert(node)
			default:
				root, list = b.join(node, root, list, first+i == 0, first+i == len(pieces)-1)
			}
		}
	}
}

// join adds a piece to the root map. Each piece but the first starts with more items for the open
// list, and each but the last ends in a list that stays open.
func (b *builder) join(piece *yaml.Node, root, list int32, first, last bool) (int32, int32) {
	if first {
		root = b.open(Map, b.positionOf(piece))
	}
	for i := 0; i+1 < len(piece.Content); i += 2 {
		key, value := piece.Content[i], piece.Content[i+1]
		resumes, continues := i == 0 && !first, i+2 == len(piece.Content) && !last
		if !resumes {
			b.convert(key)
		}
		if !resumes && !continues {
			b.convert(value)
			continue
		}
		if !resumes {
			list = b.open(List, b.positionOf(value))
		}
		for _, item := range value.Content {
			b.convert(item)
		}
		if !continues {
			b.close(list)
		}
	}
	if last {
		b.close(root)
	}
	return root, list
}

// decodeYAML returns the one document in a piece, or nil.
func (b *builder) decodeYAML(p piece) *yaml.Node {
	b.lineOffset = p.lineOffset
	if len(p.text) > maxPieceBytes {
		b.fail(position{}, "YAML with anchors or without block lists may be up to 64 MiB: write this file as JSON")
	}
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(p.heading), strings.NewReader(p.text)))
	var root *yaml.Node
	for b.err == nil {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			b.failYAML(err, p.text)
		case document.Content[0].Tag == "!!null" && document.Content[0].Value == "":
		case root != nil:
			b.fail(position{line: b.lineOffset + document.Line}, "a second YAML document starts here, but a file holds one problem")
		default:
			root = document.Content[0]
		}
	}
	return nil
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
	b.fail(position{line: b.lineOffset + max(line, 1)}, "not valid YAML near this line: %s", cause)
}

func (b *builder) positionOf(n *yaml.Node) position { return position{b.lineOffset + n.Line, n.Column} }

func (b *builder) convert(n *yaml.Node) {
	if b.err != nil {
		return
	}
	at := b.positionOf(n)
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
