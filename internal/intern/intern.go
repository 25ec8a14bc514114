// Package intern numbers distinct keys in the order of their first appearance.
package intern

import "encoding/binary"

// Table numbers keys from 0. The zero Table is empty and ready.
type Table struct {
	ids map[string]int32
}

// ID returns the number of the key, and whether this is its first appearance.
func (t *Table) ID(key []byte) (id int32, isNew bool) {
	if id, known := t.ids[string(key)]; known {
		return id, false
	}
	if t.ids == nil {
		t.ids = map[string]int32{}
	}
	id = int32(len(t.ids))
	t.ids[string(key)] = id
	return id, true
}

// Len returns the number of distinct keys.
func (t *Table) Len() int { return len(t.ids) }

// Append adds a list of numbers to a key, with its length, so that no two lists run together.
func Append[T ~int | ~int32 | ~int64](key []byte, numbers ...T) []byte {
	key = binary.AppendUvarint(key, uint64(len(numbers)))
	for _, number := range numbers {
		key = binary.AppendVarint(key, int64(number))
	}
	return key
}
