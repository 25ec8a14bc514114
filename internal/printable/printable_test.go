package printable

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextSpellsOutControlsAndKeepsTheRest(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\n\u009b\u202e`, Text("a\x1b[2J\n\u009b\u202e"))
	assert.Equal(t, `Zürich 東京 "a\b"`, Text(`Zürich 東京 "a\b"`))
	assert.Equal(t, "\ufffd", Text("\x9b"))
}

func TestJSONReadsBackAndHoldsNoControls(t *testing.T) {
	for _, name := range []string{"", "web-1", `a"b\c`, "東京 😀", "\x00\x1b\x7f\n\u009b\u202e\U000e0001"} {
		var whole bytes.Buffer
		require.NoError(t, WriteJSON(&whole, name))
		for _, encoded := range []string{string(AppendJSONString(nil, name)), strings.TrimSpace(whole.String())} {
			var back string
			require.NoError(t, json.Unmarshal([]byte(encoded), &back))
			assert.Equal(t, name, back)
			assert.Equal(t, Text(encoded), encoded)
		}
	}
}
