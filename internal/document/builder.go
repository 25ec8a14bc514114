package document

import (
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/source"
)

const (
	// maxDepth limits the nesting of lists and maps.
	maxDepth = 64
	tooDeep  = "lists and maps are nested deeper than the limit of %d"
	// maxRepeats limits how many values the aliases of a document stand for.
	maxRepeats = 50_000_000
	// bytesPerValue is how much of a text counts as one more value, since readers copy what an alias repeats.
	bytesPerValue = 32
	// unfinished is the link of a list or map that is still open.
	unfinished = math.MaxInt32
)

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
	// extraWeight is how many values the long texts so far count for.
	extraWeight int
	err         error
}

func newBuilder(file, text string) *builder {
	return &builder{tree: &tree{file: file, text: text}, anchors: map[string]*anchor{}}
}

func (b *builder) fail(at position, format string, args ...any) {
	if b.err == nil {
		b.err = &source.Error{File: b.file, Line: int(at.line), Column: int(at.column), Cause: fmt.Sprintf(format, args...)}
	}
}

func (b *builder) decodedEntry(kind Kind, node decodedNode) entry {
	b.decoded = append(b.decoded, node)
	return entry{kind: kind, start: uint32(len(b.decoded) - 1), decoded: true}
}

func (b *builder) add(e entry) { b.entries = append(b.entries, e) }

// addAll adds finished nodes, none of them decoded, whose links count from the first.
func (b *builder) addAll(entries []entry) {
	first := int32(len(b.entries))
	for _, e := range entries {
		if e.isCollection() {
			e.link += first
		}
		b.add(e)
	}
}

// open adds a list or map, and returns its index for close.
func (b *builder) open(e entry) int32 {
	if b.depth++; b.depth > maxDepth {
		b.fail(b.positionOf(e), tooDeep, maxDepth)
	}
	e.link = unfinished
	b.add(e)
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
	// The keys of a small map are compared with each other, and only the later ones of a large map are hashed.
	var buffer [12]string
	first := buffer[:0]
	var rest map[string]struct{}
	for at := parent + 1; int(at) < len(b.entries) && b.err == nil; at = b.after(at + 1) {
		key := b.node(at)
		if b.entries[key.at].isCollection() {
			b.err = Node{b.tree, at}.Errorf("a key must be text")
			return
		}
		if b.entries[at].kind == mergeKey {
			b.entries[parent].merges = true
			b.checkMerge(b.node(at + 1))
		}
		text := key.Text()
		switch _, repeated := rest[text]; {
		case repeated || slices.Contains(first, text):
			twin := parent + 1
			for b.node(twin).Text() != text {
				twin = b.after(twin + 1)
			}
			b.err = key.Errorf("the key %.60q is given twice, first on line %d", text, b.node(twin).Line())
		case len(first) < len(buffer):
			first = append(first, text)
		case rest == nil:
			rest = map[string]struct{}{text: {}}
		default:
			rest[text] = struct{}{}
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
	b.anchors[name] = &anchor{at: int32(len(b.entries)), before: b.weight()}
	return b.anchors[name]
}

func (b *builder) endAnchor(a *anchor) {
	if a != nil {
		a.weight = b.weight() - a.before
	}
}

// weight is the number of values that the document stands for so far.
func (b *builder) weight() int { return len(b.entries) + b.repeats + b.extraWeight }

func (b *builder) alias(name string, e entry) {
	target := b.anchors[name]
	if target == nil || target.weight == 0 {
		b.fail(b.positionOf(e), "the alias *%.60s has no complete anchor before it", name)
		return
	}
	if b.repeats += target.weight; b.repeats > maxRepeats {
		b.fail(b.positionOf(e), "aliases repeat more values than the limit of %d", maxRepeats)
	}
	e.link = target.at
	b.add(e)
}
