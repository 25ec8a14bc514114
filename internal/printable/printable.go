// Package printable keeps the control characters in users' names from reaching a terminal.
package printable

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Text spells out each character that a terminal would obey instead of show, as in \x1b or \n.
// That includes the marks that reverse the direction of text, and bytes that are not UTF-8.
func Text(s string) string {
	if plain(s) {
		return s
	}
	var text strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			text.WriteRune(r)
			continue
		}
		text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
	}
	return text.String()
}

// AppendJSONString appends s as a JSON string with no raw control character.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	if plain(s) {
		return append(append(dst, s...), '"')
	}
	for _, r := range s {
		if r == '"' || r == '\\' {
			dst = append(dst, '\\')
		}
		dst = appendJSONRune(dst, r)
	}
	return append(dst, '"')
}

// WriteJSON writes a value as indented JSON with no raw control character in its strings.
func WriteJSON[T any](w io.Writer, value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	escaped := make([]byte, 0, len(encoded)+1)
	for _, r := range string(encoded) {
		if r == '\n' {
			escaped = append(escaped, '\n')
			continue
		}
		escaped = appendJSONRune(escaped, r)
	}
	_, err = w.Write(append(escaped, '\n'))
	return err
}

func appendJSONRune(dst []byte, r rune) []byte {
	if strconv.IsGraphic(r) {
		return append(dst, string(r)...)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		dst = fmt.Appendf(dst, `\u%04x`, unit)
	}
	return dst
}

// plain reports whether s is ASCII that needs no escape, in text or in JSON.
func plain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
