package document

import (
	"regexp"
	"strings"
)

// piece is a part of a YAML file that, under its heading, is a document of its own.
type piece struct {
	text string
	// start and lines count the bytes and the lines before it.
	start, lines int
	// resumes says that it starts with more items of the list in which the piece before it ends.
	resumes bool
}

// pieceBytes is the size at which a piece ends, at the next item of a top-level list.
const pieceBytes = 256 << 10

var (
	listHeading = regexp.MustCompile(`^\w+:\s*(\s#.*\s*)?$`)
	aliasName   = regexp.MustCompile(`\*([\w-]+)`)
)

// cutYAML divides a file between the items of its top-level block lists, because the YAML library
// holds all of a document in memory: whole, 100,000 VMs take 500 MB.
func cutYAML(text string, size int) []piece {
	var pieces []piece
	next, offset, line := piece{}, 0, 0
	// dash is how the items of the current top-level list begin. afterHeading says that one may follow.
	dash, afterHeading := "", false
	for row := range strings.Lines(text) {
		content := strings.TrimSpace(row)
		switch {
		case content == "" || content[0] == '#':
		case afterHeading && strings.HasPrefix(content, "- "):
			dash, afterHeading = row[:strings.Index(row, "- ")+2], false
		case dash != "" && strings.HasPrefix(row, dash):
			if offset-next.start >= size {
				next.text = text[next.start:offset]
				pieces = append(pieces, next)
				next = piece{start: offset, lines: line, resumes: true}
			}
		case row[0] != ' ':
			dash, afterHeading = "", listHeading.MatchString(row)
		default:
			afterHeading = false
		}
		offset, line = offset+len(row), line+1
	}
	next.text = text[next.start:]
	return append(pieces, next)
}

// heading is the two lines that go before a piece that resumes a list: a key for that list. The library
// refuses an alias whose anchor is in an earlier piece, so the key is itself a list of stand-ins.
// The builder finds the real anchors by name.
func (p piece) heading() string {
	if !p.resumes {
		return ""
	}
	var standIns strings.Builder
	seen := map[string]bool{}
	for _, alias := range aliasName.FindAllStringSubmatch(p.text, -1) {
		if name := alias[1]; !seen[name] {
			seen[name] = true
			standIns.WriteString("&" + name + " 0, ")
		}
	}
	return "? [" + standIns.String() + "]\n:\n"
}

// lineOffset turns a line of the piece under its heading into one of the file.
func (p piece) lineOffset() int {
	if !p.resumes {
		return 0
	}
	return p.lines - 2
}
