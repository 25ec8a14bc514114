package document

import (
	"regexp"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

var jsonOpening = regexp.MustCompile(`^\s*\{\s*"`)

// Parse returns the root of the one YAML or JSON document in text. Errors call it file.
func Parse(file, text string) (Node, error) {
	b := newBuilder(file, text)
	b.entries = make([]entry, 0, countNodes(text))
	if jsonOpening.MatchString(text) {
		b.parseJSON()
	} else {
		b.parseYAML(cutYAML(text, pieceBytes))
	}
	switch {
	case b.err != nil:
		return Node{}, b.err
	case len(b.entries) == 0 || b.entries[0].kind == Null:
		return Node{}, source.Errorf(file, 0, "the file is empty")
	}
	return b.node(0), nil
}

// countNodes estimates the size of the tree from above, so that it seldom has to grow.
func countNodes(text string) int {
	return min(2*strings.Count(text, ":")+strings.Count(text, "- ")+strings.Count(text, ",")/2, len(text)/4) + 1
}
