// Package document reads YAML and JSON into one compact tree that knows where each value stands.
//
// Scalars stay text, so `no` and `1.10` are what the user typed. Aliases and merge keys are
// resolved, and duplicate keys refused.
package document

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

// Kind is the shape of a node.
type Kind uint8

// The kinds of node. The zero Node is Absent.
const (
	Absent Kind = iota
	Null
	Scalar
	List
	Map
	alias
	mergeKey
)

// Node is a value in a document.
type Node struct {
	tree *tree
	at   int32
}

// Kind returns the node's shape.
func (n Node) Kind() Kind {
	if n.tree == nil {
		return Absent
	}
	if kind := n.tree.entries[n.at].kind; kind != mergeKey {
		return kind
	}
	return Scalar
}

// Text returns a scalar's text, or how a null was spelt. It may keep the whole file in memory.
func (n Node) Text() string {
	if n.tree == nil {
		return ""
	}
	return n.tree.textOf(n.tree.entries[n.at])
}

// Items yields the items of a list, and nothing for another kind.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.Kind() != List {
			return
		}
		for at, end := n.at+1, n.tree.after(n.at); at < end && yield(n.tree.node(at)); {
			at = n.tree.after(at)
		}
	}
}

// Len counts the items of a list.
func (n Node) Len() (count int) {
	for range n.Items() {
		count++
	}
	return count
}

// Field is a key of a map, which is a scalar, and its value.
type Field struct {
	Key, Value Node
}

// Fields appends the fields of a map to buffer, with those that it merges in.
func (n Node) Fields(buffer []Field) []Field {
	switch {
	case n.Kind() != Map:
		return buffer
	case n.tree.entries[n.at].merges:
		return n.mergedFields(buffer, map[string]bool{})
	}
	for at, end := n.at+1, n.tree.after(n.at); at < end; at = n.tree.after(at + 1) {
		buffer = append(buffer, Field{n.tree.node(at), n.tree.node(at + 1)})
	}
	return buffer
}

// mergedFields lets a map's own keys win, then those of its earlier merges.
func (n Node) mergedFields(buffer []Field, taken map[string]bool) []Field {
	var merged Node
	for at, end := n.at+1, n.tree.after(n.at); at < end; at = n.tree.after(at + 1) {
		key, value := n.tree.node(at), n.tree.node(at+1)
		if n.tree.entries[at].kind == mergeKey {
			merged = value
		} else if !taken[key.Text()] {
			taken[key.Text()] = true
			buffer = append(buffer, Field{key, value})
		}
	}
	if merged.Kind() == Map {
		return merged.mergedFields(buffer, taken)
	}
	for item := range merged.Items() {
		buffer = item.mergedFields(buffer, taken)
	}
	return buffer
}

// Errorf returns an error that gives the node's line, column and path.
func (n Node) Errorf(format string, args ...any) error {
	at := n.tree.positionOf(n.tree.entries[n.at])
	return &source.Error{File: n.tree.file, Line: int(at.line), Column: int(at.column), Path: n.path(), Cause: fmt.Sprintf(format, args...)}
}

// Line returns the line on which the node starts. It may count them, so it is for messages.
func (n Node) Line() int { return int(n.tree.positionOf(n.tree.entries[n.at]).line) }

// path walks down from the root, so that only errors pay for it. A key has the path of its map.
func (n Node) path() string {
	var path strings.Builder
	t := n.tree
	for parent := int32(0); parent != n.at; {
		index, previous, child := 0, parent, parent+1
		for t.after(child) <= n.at {
			index, previous, child = index+1, child, t.after(child)
		}
		if t.entries[parent].kind == List {
			fmt.Fprintf(&path, "[%d]", index)
		} else if index%2 == 1 {
			quoted := strconv.Quote(fmt.Sprintf("%.60s", t.node(previous).Text()))
			path.WriteString("." + quoted[1:len(quoted)-1])
		}
		parent = child
	}
	return strings.TrimPrefix(path.String(), ".")
}
