package problemfile

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// The readers of values in this file return the zero value for an absent node.

const (
	maxNotes = 20
	maxText  = 1024
)

func given(n document.Node) bool { return n.Kind() != document.Absent }

func (d *decoder) fail(n document.Node, format string, args ...any) {
	if d.err == nil {
		d.err = n.Errorf(format, args...)
	}
}

func (d *decoder) note(n document.Node, format string, args ...any) {
	if len(d.notes) < maxNotes {
		d.notes = append(d.notes, n.Errorf(format, args...).Error())
	}
}

// is reports whether a node is of the wanted kind, and fails if it is of another.
func (d *decoder) is(n document.Node, kind document.Kind, wanted string) bool {
	if d.err != nil || !given(n) || n.Kind() == kind {
		return d.err == nil && given(n)
	}
	found := fmt.Sprintf("%.40q", n.Text())
	switch n.Kind() {
	case document.Null:
		found = "no value"
	case document.List:
		found = "a list"
	case document.Map:
		found = "a map"
	}
	d.fail(n, "expected %s, but found %s", wanted, found)
	return false
}

// object is a map with fixed keys.
type object struct {
	node   document.Node
	keys   []string
	values [20]document.Node
}

func (o *object) get(key string) document.Node {
	if i := slices.Index(o.keys, key); i >= 0 {
		return o.values[i]
	}
	return document.Node{}
}

// strictness says whether a map may have keys that start with x-, and keys followed by nothing.
type strictness bool

const (
	closed    strictness = false
	openEnded strictness = true
)

// object reads a map with the given keys. A key whose value is null counts as absent.
func (d *decoder) object(n document.Node, keys []string, allowed strictness) object {
	o := object{node: n, keys: keys}
	for _, field := range d.mapFields(n, "a map of keys to values") {
		key := field.Key.Text()
		switch i := slices.Index(keys, key); {
		case i < 0 && allowed == openEnded && strings.HasPrefix(key, "x-"):
		case i < 0:
			d.fail(field.Key, "unknown key %.60q%s", key, suggest.Hint(key, keys))
			return o
		case field.Value.Kind() != document.Null:
			o.values[i] = field.Value
		case field.Value.Text() == "" && allowed == closed:
			d.fail(field.Key, "%s has no value", key)
		}
	}
	return o
}

// mapFields returns a map's fields, which are valid until the next call.
func (d *decoder) mapFields(n document.Node, wanted string) []document.Field {
	if !d.is(n, document.Map, wanted) {
		return nil
	}
	d.fields = n.Fields(d.fields[:0])
	return d.fields
}

func (d *decoder) need(o *object, key string) document.Node {
	value := o.get(key)
	if !given(value) {
		d.fail(o.node, "%s is missing", key)
	}
	return value
}

// items yields the items of a list, up to the first error.
func (d *decoder) items(n document.Node) iter.Seq[document.Node] {
	return func(yield func(document.Node) bool) {
		d.is(n, document.List, "a list")
		for item := range n.Items() {
			if d.err != nil || !yield(item) {
				return
			}
		}
	}
}

// oneOrMore is like items, but lets a single value stand for a list of one.
func (d *decoder) oneOrMore(n document.Node) iter.Seq[document.Node] {
	return func(yield func(document.Node) bool) {
		if n.Kind() == document.Scalar && d.err == nil {
			yield(n)
			return
		}
		d.items(n)(yield)
	}
}

// text returns a scalar as it was typed. It is part of the file: clone it to keep it.
func (d *decoder) text(n document.Node) string {
	if !d.is(n, document.Scalar, "text") {
		return ""
	}
	if len(n.Text()) > maxText {
		d.fail(n, "the text is longer than the limit of %d bytes", maxText)
	}
	return n.Text()
}

// prose returns a copy of text that is only shown, and so may be of any length.
func (d *decoder) prose(n document.Node) string {
	if !d.is(n, document.Scalar, "text") {
		return ""
	}
	return strings.Clone(n.Text())
}

// appendText adds text to a map's key, such that different lists of texts give different keys.
func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// name is like text, but must not be blank.
func (d *decoder) name(n document.Node) string {
	name := d.text(n)
	if given(n) && strings.TrimSpace(name) == "" {
		d.fail(n, "a name must not be empty")
	}
	return name
}

// choice returns the index of a word, in any letter case.
func (d *decoder) choice(n document.Node, what string, words []string) int {
	word := d.text(n)
	i := slices.Index(words, strings.ToLower(word))
	if i < 0 && given(n) {
		d.fail(n, "unknown %s %.60q%s", what, word, suggest.Hint(word, words))
	}
	return max(i, 0)
}

func (d *decoder) flag(n document.Node) bool {
	if !d.is(n, document.Scalar, "true or false") {
		return false
	}
	switch strings.ToLower(n.Text()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		d.fail(n, "expected true or false, but found %.40q", n.Text())
	}
	return false
}

func (d *decoder) whole(n document.Node, least, most int) int {
	if !d.is(n, document.Scalar, "a whole number") {
		return 0
	}
	q, err := quantity.Parse(n.Text())
	if err != nil || q.Unit != quantity.Bare || q.Nanos != 0 || q.Whole < int64(least) || q.Whole > int64(most) {
		d.fail(n, "expected a whole number from %d to %d, but found %.40q", least, most, n.Text())
		return 0
	}
	return int(q.Whole)
}

func (d *decoder) number(n document.Node) float64 {
	if !d.is(n, document.Scalar, "a number") {
		return 0
	}
	number, err := strconv.ParseFloat(n.Text(), 64)
	if err != nil || !(number >= 0 && number <= problem.MaxNumber) {
		d.fail(n, "expected a number from 0 to %g, such as 1.5, but found %.40q", problem.MaxNumber, n.Text())
	}
	return number
}
