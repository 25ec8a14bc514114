package document

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzQuickAgreesWithFull compares the quick parser with the YAML library on what both accept.
func FuzzQuickAgreesWithFull(f *testing.F) {
	for _, seed := range []string{
		"---\na:\n- b: 1 # c\n  d: [x y, 'it''s', \"\\n\"]\n-\n- - ~\ne: &e\n  f: {g: -1,\n    h: *e2}\n",
		"a: &x {b: 1}\r\nc:\r\n  <<: *x\r\n  d: &y\r\n  - a:b#c\r\n  e: [*y, &z 1,]\r\n",
		`{"a":[1,{"b":null}], "c": "\u00e9"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quick, _ := parseQuickly("", text)
		full := newBuilder("", 0)
		full.parseFully(text, position{})
		if quick.err != nil || full.err != nil || len(full.entries) == 0 || strings.ContainsAny(text, "\u0085\u2028\u2029\ufeff") {
			t.Skip()
		}
		for _, b := range []*builder{quick, full} {
			for i := range b.entries {
				b.entries[i].line, b.entries[i].column = 0, 0
			}
		}
		require.Equal(t, full.entries, quick.entries)
	})
}
