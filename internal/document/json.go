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
	text    string
	decoder *jsontext.Decoder
	// Lines are counted up to the offset seen.
	seen, line, lineStart int
}

func (b *builder) parseJSON(text string) {
	b.entries = make([]entry, 0, countNodes(text))
	// The builder finds duplicate keys, and says where the first one is.
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	r := jsonReader{builder: b, text: text, decoder: decoder, line: 1}
	r.value()
	end := int(decoder.InputOffset())
	if rest := strings.TrimLeft(text[end:], " \t\r\n"); rest != "" {
		r.fail(r.positionOf(len(text)-len(rest)), "not valid JSON: more follows the end of the document")
	}
}

// positionOf takes offsets in rising order.
func (r *jsonReader) positionOf(offset int) position {
	for ; r.seen < offset; r.seen++ {
		if r.text[r.seen] == '\n' {
			r.line, r.lineStart = r.line+1, r.seen+1
		}
	}
	return position{r.line, offset - r.lineStart + 1}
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
	parent := r.open(kind, r.positionOf(int(r.decoder.InputOffset())-1))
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
	end := int(r.decoder.InputOffset())
	kind, text, at := Scalar, r.text[end-len(raw):end], r.positionOf(end-len(raw))
	switch {
	case text == "null":
		kind = Null
	case text[0] == '"' && strings.Contains(text, `\`):
		unquoted, err := jsontext.AppendUnquote(nil, text)
		r.check(err)
		text = string(unquoted)
	case text[0] == '"':
		text = text[1 : len(text)-1]
	}
	r.add(kind, text, at)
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
	r.fail(r.positionOf(offset), "not valid JSON: %s", cause)
}
