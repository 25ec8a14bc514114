package document

import "strings"

// entry is a node, stored before its descendants. Those of a map are keys and values in turn.
// A million VMs take over ten million entries, so it is small and holds no pointer.
type entry struct {
	// start is where the node begins in the tree's text or, if it is decoded, its index in the tree's decoded.
	start uint32
	// link is the length of a scalar's text, the index after the last descendant of a list or map,
	// or the index of an alias's target.
	link int32
	kind Kind
	// merges marks a map that has a merge key.
	merges bool
	// quoted marks a scalar whose text follows a quote.
	quoted  bool
	decoded bool
}

// position is a line and a column, from 1.
type position struct {
	line, column int32
}

// decodedNode is a node whose text is not known to be a part of the file's.
type decodedNode struct {
	text string
	// position is zero for a string of JSON, which is at offset instead.
	position
	offset uint32
}

type tree struct {
	file, text string
	entries    []entry
	decoded    []decodedNode
}

func (t *tree) node(at int32) Node {
	if t.entries[at].kind == alias {
		at = t.entries[at].link
	}
	return Node{t, at}
}

func (e entry) isCollection() bool { return e.kind == List || e.kind == Map }

// after returns the index of the entry that follows one and its descendants.
func (t *tree) after(at int32) int32 {
	if e := t.entries[at]; e.isCollection() {
		return e.link
	}
	return at + 1
}

func (t *tree) textOf(e entry) string {
	switch {
	case e.decoded:
		return t.decoded[e.start].text
	case e.isCollection():
		return ""
	case e.quoted:
		return t.text[e.start+1:][:e.link]
	}
	return t.text[e.start:][:e.link]
}

func (t *tree) positionOf(e entry) position {
	if !e.decoded {
		return t.positionAt(int(e.start))
	}
	node := t.decoded[e.start]
	if node.line == 0 {
		return t.positionAt(int(node.offset))
	}
	return node.position
}

// positionAt counts the lines before an offset, so that only errors pay for it.
func (t *tree) positionAt(offset int) position {
	before := t.text[:offset]
	return position{int32(1 + strings.Count(before, "\n")), int32(offset - strings.LastIndexByte(before, '\n'))}
}
