package document

import (
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/internal/source"
)

const (
	// maxDepth limits the nesting of lists and maps.
	maxDepth = 64
	// maxRepeats limits how many values the aliases of a document stand for.
	maxRepeats = 50_000_000
	// unfinished is the link of a list or map that is still open.
	unfinished = math.MaxInt32
)

// position is a line and a column, from 1.
type position struct {
	line, column int
}

// anchor is a node that aliases can repeat. Its weight, the number of values that it stands for,
// is 0 until the node ends.
type anchor struct {
	at             int32
	before, weight int
}

// builder makes a tree from the events of either parser. Its first error sticks.
type builder struct {
	*tree
	anchors        map[string]*anchor
	depth, repeats int
	// lineOffset is added to the lines that the YAML library gives for a piece of the file.
	lineOffset int
	err        error
}

func newBuilder(file string) *builder {
	return &builder{tree: &tree{file: file}, anchors: map[string]*anchor{}}
}

func (b *builder) fail(at position, format string, args ...any) {
	if b.err == nil {
		b.err = &source.Error{File: b.file, Line: at.line, Column: at.column, Cause: fmt.Sprintf(format, args...)}
	}
}

func (b *builder) add(kind Kind, text string, at position) {
	next := int32(len(b.entries) + 1)
	b.entries = append(b.entries, entry{kind: kind, text: text, line: int32(at.line), column: int32(at.column), link: next})
}

func (b *builder) open(kind Kind, at position) int32 {
	if b.depth++; b.depth > maxDepth {
		b.fail(at, "lists and maps are nested deeper than the limit of %d", maxDepth)
	}
	b.add(kind, "", at)
	b.entries[len(b.entries)-1].link = unfinished
	return int32(len(b.entries) - 1)
}

func (b *builder) close(at int32) {
	b.depth--
	b.entries[at].link = int32(len(b.entries))
	if b.entries[at].kind == Map && b.err == nil {
		b.checkKeys(at)
	}
}

func (b *builder) checkKeys(parent int32) {
	const few = 12
	var buffer [few]Node
	first := buffer[:0]
	var rest map[string]Node
	for at := parent + 1; int(at) < len(b.entries) && b.err == nil; at = b.after(at + 1) {
		key := b.node(at)
		if key.Kind() == List || key.Kind() == Map {
			b.err = Node{b.tree, at}.Errorf("a key must be text")
			return
		}
		if b.entries[at].kind == mergeKey {
			b.entries[parent].merges = true
			b.checkMerge(b.node(at + 1))
		}
		twin := rest[key.Text()]
		for _, earlier := range first {
			if earlier.Text() == key.Text() {
				twin = earlier
			}
		}
		switch {
		case twin.Kind() != Absent:
			b.err = key.Errorf("the key %.60q is given twice, first on line %d", key.Text(), twin.Line())
		case len(first) < few:
			first = append(first, key)
		case rest == nil:
			rest = map[string]Node{key.Text(): key}
		default:
			rest[key.Text()] = key
		}
	}
}

func (b *builder) checkMerge(value Node) {
	valid := value.Kind() == Map || value.Kind() == List
	for item := range value.Items() {
		valid = valid && item.Kind() == Map
	}
	if !valid {
		b.err = value.Errorf("<< must merge a map, or a list of maps")
	}
}

// startAnchor names the next node. Call endAnchor after that node. Both ignore the empty name.
func (b *builder) startAnchor(name string) *anchor {
	if name == "" {
		return nil
	}
	b.anchors[name] = &anchor{at: int32(len(b.entries)), before: len(b.entries) + b.repeats}
	return b.anchors[name]
}

func (b *builder) endAnchor(a *anchor) {
	if a != nil {
		a.weight = len(b.entries) + b.repeats - a.before
	}
}

func (b *builder) alias(name string, at position) {
	target := b.anchors[name]
	if target == nil || target.weight == 0 {
		b.fail(at, "the alias *%.60s has no complete anchor before it", name)
		return
	}
	if b.repeats += target.weight; b.repeats > maxRepeats {
		b.fail(at, "aliases repeat more values than the limit of %d", maxRepeats)
	}
	b.add(alias, "", at)
	b.entries[len(b.entries)-1].link = target.at
}
