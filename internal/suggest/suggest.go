// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord bounds the cost of comparing a word with millions of names.
const longestWord = 128

// Nearest returns the known name that is fewest edits from word, whatever the letter case, or the
// first of several such. It reports false if none is close enough to be a likely slip.
func Nearest(word string, known []string) (string, bool) {
	if word == "" || len(word) > longestWord {
		return "", false
	}
	word = strings.ToLower(word)
	nearest, fewest := "", min(max(2, len(word)/3), len(word)-1)+1
	for _, name := range known {
		if max(len(name)-len(word), len(word)-len(name)) >= fewest {
			continue
		}
		if edits := levenshtein.ComputeDistance(word, strings.ToLower(name)); edits < fewest {
			nearest, fewest = name, edits
		}
	}
	if nearest != "" {
		return nearest, true
	}
	for _, name := range known {
		lower := strings.ToLower(name)
		if min(len(word), len(lower)) >= 3 && (strings.HasPrefix(lower, word) || strings.HasPrefix(word, lower)) {
			return name, true
		}
	}
	return "", false
}

// Hint returns the end of a message about an unknown word: the nearest name, or else the known
// names if they are few, or else nothing.
func Hint(word string, known []string) string {
	const few = 12
	if nearest, found := Nearest(word, known); found {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > few {
		return ""
	}
	return fmt.Sprintf("; the known ones are %s", strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", known), "[]"), `" "`, `", "`))
}
