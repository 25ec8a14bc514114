package problemfile

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// emitter writes a document with one host, VM or rule a line. YAML's flow style and JSON differ
// only in their quotes and in the two outer levels.
type emitter struct {
	out  *bufio.Writer
	json bool
	// fresh says that nothing has been written since the last bracket or key.
	fresh bool
}

// yamlWords are not text to some YAML parsers.
var yamlWords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}

func (e *emitter) either(yaml, json string) {
	if e.json {
		e.out.WriteString(json)
	} else {
		e.out.WriteString(yaml)
	}
}

// raw writes the next value as it is.
func (e *emitter) raw(text string) {
	if !e.fresh {
		e.out.WriteString(", ")
	}
	e.out.WriteString(text)
	e.fresh = false
}

func (e *emitter) text(text string) {
	switch {
	case strings.ContainsFunc(text, isOdd):
		e.raw(quoted(text))
	case e.json || text == "" || !isLetter(rune(text[0])) || isYAMLWord(text):
		e.inQuotes(text)
	default:
		e.raw(text)
	}
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// isOdd accepts all but letters, digits and the marks - . / _
func isOdd(r rune) bool { return !isLetter(r) && (r < '-' || r > '9') && r != '_' }

func isYAMLWord(text string) bool {
	return len(text) <= len("false") && slices.Contains(yamlWords, strings.ToLower(text))
}

// inQuotes writes the next value, which needs no escapes, as a string.
func (e *emitter) inQuotes(text string) {
	e.raw(`"`)
	e.out.WriteString(text)
	e.out.WriteByte('"')
}

// quoted returns a string that JSON and YAML read alike. YAML refuses or folds some characters that
// JSON leaves raw, and takes no surrogate pairs.
func quoted(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case !unicode.IsPrint(r) && r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

func (e *emitter) number(number float64) { e.raw(strconv.FormatFloat(number, 'f', -1, 64)) }

// quantity writes a number, which may have a suffix.
func (e *emitter) quantity(text string) {
	if e.json && text[len(text)-1] > '9' {
		e.inQuotes(text)
	} else {
		e.raw(text)
	}
}

func (e *emitter) key(key string) *emitter {
	e.text(key)
	e.out.WriteString(": ")
	e.fresh = true
	return e
}

func (e *emitter) open(bracket string) {
	e.raw(bracket)
	e.fresh = true
}

func (e *emitter) close(bracket string) {
	e.out.WriteString(bracket)
	e.fresh = false
}

func (e *emitter) texts(texts []string) {
	e.open("[")
	for _, text := range texts {
		e.text(text)
	}
	e.close("]")
}

// newLine puts the next value of a list on a line of its own.
func (e *emitter) newLine(indent string) {
	if !e.fresh {
		e.out.WriteByte(',')
	}
	e.out.WriteString("\n" + indent)
	e.fresh = true
}

// section starts a key of the top level, other than the first.
func (e *emitter) section(key string) *emitter {
	e.either("\n", ",\n  ")
	e.fresh = true
	return e.key(key)
}

// rows writes a section with a line for each row. Its brackets are "[]" or "{}".
func (e *emitter) rows(key, brackets string, count int, row func(i int)) {
	if count == 0 {
		e.section(key).raw(brackets)
		return
	}
	e.either("\n"+key+":", ",\n  \""+key+"\": "+brackets[:1])
	yamlStart, jsonStart := "\n  - ", "\n    "
	if brackets == "{}" {
		yamlStart = "\n  "
	}
	for i := range count {
		e.either(yamlStart, jsonStart)
		jsonStart, e.fresh = ",\n    ", true
		row(i)
	}
	e.either("", "\n  "+brackets[1:])
}
