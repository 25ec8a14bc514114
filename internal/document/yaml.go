package document

import (
	"errors"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/stowage-solver/stowage/internal/source"
)

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// The limits of the YAML that is parsed at once, as the library takes 200 bytes for each value.
const (
	maxPieceBytes  = 64 << 20
	maxPieceCommas = 8_000_000
)

// yamlReader joins the pieces of a file into one tree.
type yamlReader struct {
	*builder
	// root and list are the entries that stay open from one piece to the next.
	root, list int32
	// lineOffset is added to the lines that the library gives for the current piece.
	lineOffset int
}

// parsedPiece has either plain items, or the library's node, which is nil for an empty document.
type parsedPiece struct {
	piece
	items []entry
	node  *yaml.Node
	err   error
}

// parseYAML parses the pieces of the text side by side, a few at a time, and joins them in order.
func (b *builder) parseYAML(pieces []piece) {
	r, left := yamlReader{builder: b}, len(pieces)
	for batch := range slices.Chunk(pieces, runtime.GOMAXPROCS(0)) {
		parsed := make([]parsedPiece, len(batch))
		var group sync.WaitGroup
		for i, p := range batch {
			group.Go(func() { parsed[i] = parsePiece(b.file, b.text, p) })
		}
		group.Wait()
		for _, p := range parsed {
			left--
			if r.join(p, left == 0); r.err != nil {
				return
			}
		}
	}
}

func parsePiece(file, text string, p piece) parsedPiece {
	parsed := parsedPiece{piece: p, items: plainItems(text, p)}
	if parsed.items == nil {
		parsed.node, parsed.err = decodeYAML(file, p, p.start+len(p.text) == len(text))
	}
	return parsed
}

func (r *yamlReader) join(p parsedPiece, last bool) {
	r.lineOffset = p.lineOffset()
	switch whole := last && !p.resumes; {
	case p.err != nil:
		r.err = p.err
	case whole && p.node != nil:
		r.convert(p.node)
	case whole:
	case p.items != nil:
		r.addAll(p.items)
		if last {
			r.close(r.list)
			r.close(r.root)
		}
	default:
		r.joinFields(p, last)
	}
}

// joinFields adds a piece to the root map. Each piece but the first starts with more items for the
// open list, and each but the last ends in a list that stays open.
func (r *yamlReader) joinFields(p parsedPiece, last bool) {
	fields := p.node.Content
	if p.node.Kind != yaml.MappingNode || !last && fields[len(fields)-1].Kind != yaml.SequenceNode {
		r.fail(r.placeOf(p.node), "expected keys at the top level, each with its value or its list")
		return
	}
	if !p.resumes {
		r.root = r.open(r.entryOf(Map, p.node))
	}
	for i := 0; i < len(fields); i += 2 {
		key, value := fields[i], fields[i+1]
		resumes, continues := i == 0 && p.resumes, i+2 == len(fields) && !last
		if !resumes {
			r.convert(key)
		}
		if !resumes && !continues {
			r.convert(value)
			continue
		}
		if !resumes {
			r.list = r.open(r.entryOf(List, value))
		}
		for _, item := range value.Content {
			r.convert(item)
		}
		if !continues {
			r.close(r.list)
		}
	}
	if last {
		r.close(r.root)
	}
}

// decodeYAML returns the one document in a piece, or nil.
func decodeYAML(file string, p piece, last bool) (root *yaml.Node, err error) {
	if len(p.text) > maxPieceBytes || strings.Count(p.text, ",") > maxPieceCommas {
		return nil, source.Errorf(file, p.lines+1, "YAML that is not in top-level block lists may have up to 64 MiB and %d commas: "+
			"write this file as JSON", maxPieceCommas)
	}
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(p.heading()), strings.NewReader(p.text)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, invalidYAML(file, p, last, err)
		case document.Content[0].Tag == "!!null" && document.Content[0].Value == "":
		case root != nil:
			return nil, source.Errorf(file, p.lineOffset()+document.Line, "a second YAML document starts here, but a file holds one problem")
		default:
			root = document.Content[0]
		}
	}
}

func invalidYAML(file string, p piece, last bool, err error) error {
	cause, line := err.Error(), 0
	if parts := yamlError.FindStringSubmatch(cause); parts != nil {
		cause = parts[2]
		line, _ = strconv.Atoi(parts[1])
	}
	line += p.lineOffset()
	switch {
	case strings.HasPrefix(cause, "exceeded max depth"):
		return source.Errorf(file, max(line, p.lines+1), tooDeep, maxDepth)
	case last && line >= p.lines+strings.Count(strings.TrimSpace(p.text), "\n"):
		// The library may name the line before the one at fault.
		cause += ": is the file cut off?"
	}
	return source.Errorf(file, max(line, p.lines+1), "not valid YAML near this line: %s", cause)
}

func (r *yamlReader) placeOf(n *yaml.Node) position {
	return position{int32(r.lineOffset + n.Line), int32(n.Column)}
}

func (r *yamlReader) entryOf(kind Kind, n *yaml.Node) entry {
	return r.decodedEntry(kind, decodedNode{text: n.Value, position: r.placeOf(n)})
}

func (r *yamlReader) convert(n *yaml.Node) {
	if r.err != nil {
		return
	}
	defer r.endAnchor(r.startAnchor(n.Anchor))
	switch {
	case n.Kind == yaml.AliasNode:
		r.alias(n.Value, r.entryOf(alias, n))
	case n.Tag == "!!null":
		r.add(r.entryOf(Null, n))
	case n.Tag == "!!merge":
		r.add(r.entryOf(mergeKey, n))
	case n.Kind == yaml.ScalarNode:
		r.add(r.entryOf(Scalar, n))
		r.extraWeight += len(n.Value) / bytesPerValue
	default:
		kind := List
		if n.Kind == yaml.MappingNode {
			kind = Map
		}
		parent := r.open(r.entryOf(kind, n))
		for _, child := range n.Content {
			r.convert(child)
		}
		r.close(parent)
	}
}
