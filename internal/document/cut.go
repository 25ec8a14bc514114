package document

import (
	"regexp"
	"strings"
)

// piece is a part of a YAML file that, under its heading, is a document of its own.
type piece struct {
	heading, text string
	lineOffset    int
}

// pieceBytes is the size at which a piece ends, at the next item of a top-level list.
const pieceBytes = 256 << 10

var listHeading = regexp.MustCompile(`^\w+:\s*$`)

// cutYAML divides a file between the items of its top-level block lists, because the YAML library
// holds all of a document in memory: whole, 100,000 VMs take 500 MB. A file that may have anchors
// stays whole, as an alias can name one in any earlier piece.
func cutYAML(text string) []piece {
	var pieces []piece
	next, start, offset, line := piece{}, 0, 0, 0
	// dash is how the items of the current top-level list begin. afterHeading says that one may follow.
	dash, afterHeading := "", false
	for row := range strings.Lines(text) {
		content := strings.TrimSpace(row)
		switch {
		case strings.Contains(row, "&"):
			return []piece{{text: text}}
		case content == "" || content[0] == '#':
		case afterHeading && strings.HasPrefix(content, "- "):
			dash, afterHeading = row[:strings.Index(row, "- ")+2], false
		case dash != "" && strings.HasPrefix(row, dash):
			if offset-start >= pieceBytes {
				next.text = text[start:offset]
				pieces = append(pieces, next)
				next, start = piece{heading: "more:\n", lineOffset: line - 1}, offset
			}
		case row[0] != ' ':
			dash, afterHeading = "", listHeading.MatchString(row)
		default:
			afterHeading = false
		}
		offset, line = offset+len(row), line+1
	}
	next.text = text[start:]
	return append(pieces, next)
}
