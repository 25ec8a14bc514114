package kubernetes

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// wanted is the tree of keys that a Go type decodes. Nil means all.
type wanted map[string]wanted

func wantedBy(t reflect.Type) wanted {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return wantedBy(t.Elem())
	case reflect.Struct:
		keys := wanted{}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				keys[name] = wantedBy(field.Type)
			} else {
				for name, below := range wantedBy(field.Type) {
					keys[name] = below
				}
			}
		}
		return keys
	}
	return nil
}

var wantedOfObjects = wantedBy(reflect.TypeFor[object]())

// skimmer turns the plain block style that kubectl writes into JSON, and steps over unwanted keys
// by their indentation. A YAML parser would take minutes over a large cluster.
type skimmer struct {
	lines []yamlLine
	next  int
	out   []byte
}

type yamlLine struct {
	indent int
	text   []byte
}

// skim returns false if a wanted value is in any other style. Its result lasts until the next call.
func (k *skimmer) skim(text []byte) ([]byte, bool) {
	k.lines, k.next, k.out = k.lines[:0], 0, k.out[:0]
	for line := range bytes.Lines(text) {
		if indent := indentOf(line); !isBlank(line[indent:]) {
			k.lines = append(k.lines, yamlLine{indent, line[indent:]})
		}
	}
	ok := len(k.lines) > 0 && k.block(wantedOfObjects, 0) && k.next == len(k.lines)
	return k.out, ok
}

func (k *skimmer) at(indent int) bool {
	return k.next < len(k.lines) && k.lines[k.next].indent == indent
}

// below reports whether the next line belongs to a key at the given indentation.
func (k *skimmer) below(indent int) bool {
	return k.next < len(k.lines) && (k.lines[k.next].indent > indent || k.at(indent) && isDash(k.lines[k.next].text))
}

func (k *skimmer) block(keys wanted, depth int) bool {
	const deepest = 32
	switch first := k.lines[k.next]; {
	case depth > deepest:
		return false
	case isDash(first.text):
		return k.sequence(first.indent, keys, depth)
	default:
		return k.mapping(first.indent, keys, depth)
	}
}

func (k *skimmer) sequence(indent int, keys wanted, depth int) bool {
	k.out = append(k.out, '[')
	for k.at(indent) && isDash(k.lines[k.next].text) {
		line := &k.lines[k.next]
		gap := 1 + indentOf(line.text[1:])
		line.indent, line.text = indent+gap, line.text[gap:]
		k.separate()
		if _, _, isKey := cutKey(line.text); isKey {
			if !k.block(keys, depth+1) {
				return false
			}
		} else if k.next++; !k.scalar(bytes.TrimSpace(line.text)) {
			return false
		}
	}
	k.out = append(k.out, ']')
	return true
}

func (k *skimmer) mapping(indent int, keys wanted, depth int) bool {
	k.out = append(k.out, '{')
	for k.at(indent) {
		key, value, ok := cutKey(k.lines[k.next].text)
		if !ok || !isPlain(key) {
			return false
		}
		k.next++
		inner, isWanted := keys[string(key)]
		if keys != nil && !isWanted {
			for k.below(indent) {
				k.next++
			}
			continue
		}
		k.separate()
		k.out = append(append(append(k.out, '"'), key...), '"', ':')
		switch {
		case len(value) > 0:
			ok = k.scalar(value)
		case k.below(indent):
			ok = k.block(inner, depth+1)
		default:
			k.out = append(k.out, "null"...)
		}
		if !ok {
			return false
		}
	}
	k.out = append(k.out, '}')
	return true
}

func (k *skimmer) separate() {
	if last := k.out[len(k.out)-1]; last != '{' && last != '[' {
		k.out = append(k.out, ',')
	}
}

func (k *skimmer) scalar(text []byte) bool {
	switch string(text) {
	case "{}", "[]", "true", "false", "null", "0":
		k.out = append(k.out, text...)
		return true
	}
	switch {
	case len(text) > 1 && text[0] == '"' && jsontext.Value(text).IsValid():
		k.out = append(k.out, text...)
	case !isPlain(text):
		return false
	case text[0] != '0' && len(text) < 19 && len(bytes.Trim(text, "0123456789")) == 0:
		k.out = append(k.out, text...)
	case mayNotBeText(text):
		return false
	default:
		k.out = append(append(append(k.out, '"'), text...), '"')
	}
	return true
}

// mayNotBeText finds the other spellings of numbers, truth and null.
func mayNotBeText(text []byte) bool {
	if text[0] <= '9' {
		_, notWhole := strconv.ParseInt(string(text), 0, 64)
		_, notFloat := strconv.ParseFloat(string(text), 64)
		return notWhole == nil || notFloat == nil
	}
	if len(text) > len("false") {
		return false
	}
	switch strings.ToLower(string(text)) {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return true
	}
	return false
}

func cutKey(text []byte) (key, value []byte, ok bool) {
	for i, c := range text {
		if c == ':' && (i+1 == len(text) || text[i+1] <= ' ') {
			return text[:i], bytes.TrimSpace(text[i+1:]), true
		}
	}
	return nil, nil, false
}

// isPlain accepts the characters of names, labels, paths and quantities.
func isPlain(text []byte) bool {
	for i, c := range text {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && c != '/' && (i == 0 || c != '-' && c != '.' && c != '_' && c != ',') {
			return false
		}
	}
	return len(text) > 0
}
