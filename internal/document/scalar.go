package document

import (
	"encoding/json"
	"strings"
)

// name reads an anchor or alias, with its mark.
func (q *quick) name() string {
	q.pos++
	start := q.pos
	for isWordByte(q.peek(0)) || q.peek(0) == '-' {
		q.pos++
	}
	if q.pos == start || !q.blankAt(0) && strings.IndexByte(",]}", q.peek(0)) < 0 {
		q.giveUp()
	}
	return q.text[start:q.pos]
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || c == '_'
}

func (q *quick) scalar(in context) {
	at := q.here()
	switch text, quoted, found := q.scanScalar(in); {
	case !found:
		q.giveUp()
	case quoted:
		q.add(Scalar, text, at)
	default:
		q.plain(text, at)
	}
}

// scanScalar reads a scalar that ends on its line, and the spaces after it.
func (q *quick) scanScalar(in context) (text string, quoted, found bool) {
	quote := q.peek(0)
	if quote != '"' && quote != '\'' {
		text, found = q.scanPlain(in)
		return text, false, found
	}
	text, found = q.scanQuoted(quote)
	for q.peek(0) == ' ' {
		q.pos++
	}
	return text, true, found
}

func (q *quick) scanQuoted(quote byte) (string, bool) {
	start, escaped := q.pos, false
	for q.pos++; q.peek(0) >= ' '; q.pos++ {
		c := q.peek(0)
		if quote == '"' && c == '\\' || quote == '\'' && c == quote && q.peek(1) == quote {
			if escaped = true; q.peek(1) >= ' ' {
				q.pos++
			}
		} else if c == quote {
			q.pos++
			if escaped {
				return unescape(q.text[start:q.pos])
			}
			return q.text[start+1 : q.pos-1], true
		}
	}
	return "", false
}

func unescape(quoted string) (text string, found bool) {
	if quoted[0] == '\'' {
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"), true
	}
	err := json.Unmarshal([]byte(quoted), &text)
	return text, err == nil
}

func (q *quick) scanPlain(in context) (string, bool) {
	start, first := q.pos, q.peek(0)
	signed := (first == '-' || first == '.') && isWordByte(q.peek(1))
	if !isWordByte(first) && !signed && first < 0x80 && strings.IndexByte("<~+/$(", first) < 0 {
		return "", false
	}
	for ; ; q.pos++ {
		c := q.peek(0)
		if isWordByte(c) {
			continue
		}
		if c < ' ' || q.atColon() || c == '#' && q.text[q.pos-1] == ' ' {
			break
		}
		if in == inFlow && strings.IndexByte(",[]{}?", c) >= 0 {
			break
		}
	}
	text := strings.TrimRight(q.text[start:q.pos], " ")
	// Parsers differ on a colon before a bracket or comma.
	return text, in == inBlock || !strings.HasSuffix(text, ":")
}
