// Package apijson walks JSON from platforms whose clients and releases spell one field in several
// ways. Its errors give the place of a value but never the value, as exports hold secrets.
package apijson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stowage-solver/stowage/internal/source"
)

// maxNumber is above any real size in bytes, and is exact as a float.
const maxNumber = 1 << 52

// Reader holds the first error of a walk. Values that are at fault read as zero, so that a caller
// checks Err once for many fields.
type Reader struct {
	Err error

	decoder jsontext.Decoder
}

// start points the decoder at a text, which it reads in place.
func (r *Reader) start(text []byte) {
	r.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// next returns the decoder's next value as a part of its text.
func (r *Reader) next(text []byte) (jsontext.Value, error) {
	value, err := r.decoder.ReadValue()
	end := int(r.decoder.InputOffset())
	return text[end-len(value) : end], err
}

// Starts reports whether text starts as a JSON list or object.
func Starts(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '[' || text[0] == '{')
}

// Documents returns the JSON documents that follow each other in a file's text.
func (r *Reader) Documents(file string, text []byte) []Value {
	var documents []Value
	r.start(text)
	for r.Err == nil {
		raw, err := r.next(text)
		switch {
		case err == nil:
			documents = append(documents, Value{reader: r, File: file, raw: raw})
		case errors.Is(err, io.EOF):
			return documents
		case errors.Is(err, io.ErrUnexpectedEOF):
			r.Err = source.Errorf(file, 1+bytes.Count(text, []byte("\n")), "the JSON is cut off: export it again")
		default:
			offset := r.decoder.InputOffset()
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset = min(syntax.ByteOffset, int64(len(text)))
			}
			r.Err = source.Errorf(file, 1+bytes.Count(text[:offset], []byte("\n")), "this is not valid JSON")
		}
	}
	return nil
}

// Value is a part of a document. One that is missing or null reads as zero.
type Value struct {
	File   string
	reader *Reader
	path   string
	raw    jsontext.Value
}

// Failf records an error about the value, unless there is one already.
func (v Value) Failf(format string, args ...any) {
	if v.reader.Err == nil {
		v.reader.Err = &source.Error{File: v.File, Path: strings.TrimPrefix(v.path, "."), Cause: fmt.Sprintf(format, args...)}
	}
}

// Given reports whether the value is there and is not null.
func (v Value) Given() bool { return len(v.raw) > 0 && v.raw[0] != 'n' }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.Given() && v.raw[0] == '[' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.Given() && v.raw[0] == '{' }

// parts returns the items of a list, or the keys and values of an object in turn. Documents has found the text valid.
func (v Value) parts(opening byte, wanted string) (parts []jsontext.Value) {
	if !v.Given() {
		return nil
	}
	if v.raw[0] != opening {
		v.Failf("expected %s", wanted)
		return nil
	}
	r := v.reader
	r.start(v.raw)
	for _, err := r.decoder.ReadToken(); err == nil && r.decoder.PeekKind() != ']' && r.decoder.PeekKind() != '}'; {
		var part jsontext.Value
		part, err = r.next(v.raw)
		parts = append(parts, part)
	}
	return parts
}

// Items returns the items of a list.
func (v Value) Items() []Value {
	raws := v.parts('[', "a list")
	items := make([]Value, len(raws))
	for i, raw := range raws {
		items[i] = Value{v.File, v.reader, v.path + "[" + strconv.Itoa(i) + "]", raw}
	}
	return items
}

// Text returns a string, or a number or truth value as it is written.
func (v Value) Text() string {
	switch {
	case v.IsList() || v.IsObject():
		v.Failf("expected text or a number")
	case v.Given() && v.raw[0] == '"':
		return unquoted(v.raw)
	case v.Given():
		return string(v.raw)
	}
	return ""
}

func unquoted(quoted []byte) string {
	// What is not UTF-8 is replaced, which is all that the error says.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), quoted)
	return string(text)
}

// Number returns a number that is not negative, which may be in quotes, and whether there is one.
func (v Value) Number() (float64, bool) {
	text := strings.TrimSpace(v.Text())
	if text == "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0 && number <= maxNumber) {
		v.Failf("expected a number from 0 to %d", int64(maxNumber))
		return 0, false
	}
	return number, true
}

// Whole returns a number rounded down, or 0 if there is none.
func (v Value) Whole() int64 {
	number, _ := v.Number()
	return int64(number)
}

// True reports whether the value is true or 1.
func (v Value) True() bool { return v.Text() == "1" || strings.EqualFold(v.Text(), "true") }

// Words returns a list of strings, or the words of one string.
func (v Value) Words() []string {
	if !v.IsList() {
		return Words(v.Text())
	}
	var words []string
	for _, item := range v.Items() {
		words = append(words, item.Text())
	}
	return words
}

// Words splits text at commas, semicolons and white space.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// Object is a value whose fields have been found.
type Object struct {
	Value
	fields map[string]jsontext.Value
}

// Object returns the fields of an object.
func (v Value) Object() Object {
	parts := v.parts('{', "an object")
	object := Object{v, make(map[string]jsontext.Value, len(parts)/2)}
	for field := range slices.Chunk(parts, 2) {
		object.fields[unquoted(field[0])] = field[1]
	}
	return object
}

// Get returns the first of the named fields that is given.
func (o Object) Get(names ...string) Value {
	for _, name := range names {
		if field := (Value{o.File, o.reader, "", o.fields[name]}); field.Given() {
			field.path = o.path + "." + name
			return field
		}
	}
	return Value{o.File, o.reader, o.path, nil}
}

// Has reports whether any of the named fields is there, even as null.
func (o Object) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o.fields[name] != nil })
}

// Keys returns the names of the fields, sorted.
func (o Object) Keys() []string { return slices.Sorted(maps.Keys(o.fields)) }
