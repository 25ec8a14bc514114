package document

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader turns tokens into a tree whose scalars are slices of the text.
type jsonReader struct {
	*builder
	decoder *jsontext.Decoder
}

func (b *builder) parseJSON() {
	// The builder finds duplicate keys, and says where the first one is.
	r := jsonReader{b, jsontext.NewDecoder(strings.NewReader(b.text), jsontext.AllowDuplicateNames(true))}
	r.value()
	if rest := strings.TrimLeft(b.text[r.decoder.InputOffset():], " \t\r\n"); rest != "" {
		r.fail(r.positionAt(len(b.text)-len(rest)), "not valid JSON: more follows the end of the document")
	}
}

func (r *jsonReader) value() {
	switch r.decoder.PeekKind() {
	case '{':
		r.collection(Map, '}')
	case '[':
		r.collection(List, ']')
	default:
		r.scalar()
	}
}

func (r *jsonReader) collection(kind Kind, closing jsontext.Kind) {
	_, err := r.decoder.ReadToken()
	r.check(err)
	parent := r.open(entry{kind: kind, start: uint32(r.decoder.InputOffset() - 1)})
	for r.err == nil && r.decoder.PeekKind() != closing {
		r.value()
	}
	_, err = r.decoder.ReadToken()
	r.check(err)
	r.close(parent)
}

func (r *jsonReader) scalar() {
	raw, err := r.decoder.ReadValue()
	if r.check(err); err != nil {
		return
	}
	start := int(r.decoder.InputOffset()) - len(raw)
	switch text := r.text[start:][:len(raw)]; {
	case text == "null":
		r.add(entry{kind: Null, start: uint32(start), link: int32(len(text))})
	case text[0] != '"':
		r.add(entry{kind: Scalar, start: uint32(start), link: int32(len(text))})
	case strings.Contains(text, `\`):
		unquoted, err := jsontext.AppendUnquote(nil, text)
		r.check(err)
		r.add(r.decodedEntry(Scalar, decodedNode{text: string(unquoted), offset: uint32(start)}))
	default:
		r.add(entry{kind: Scalar, start: uint32(start), link: int32(len(text) - 2), quoted: true})
	}
}

func (r *jsonReader) check(err error) {
	if err == nil || r.err != nil {
		return
	}
	offset := len(r.text)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	cause := err.Error()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "unexpected end of the file: is it cut off?"
	}
	r.fail(r.positionAt(offset), "not valid JSON: %s", cause)
}
