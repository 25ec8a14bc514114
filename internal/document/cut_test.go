package document

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outline parses YAML in pieces of a size, and lists each entry with all that readers can learn of it.
func outline(text string, size int) ([]string, error) {
	b := newBuilder("f", text)
	if b.parseYAML(cutYAML(text, size)); b.err != nil {
		return nil, b.err
	}
	lines := make([]string, len(b.entries))
	for at, e := range b.entries {
		n := b.node(int32(at))
		lines[at] = fmt.Sprintf("%d %q %v %d %d %v", n.Kind(), n.Text(), b.positionOf(e), n.at, b.after(int32(at)), e.merges)
	}
	return lines, nil
}

func TestPiecesGiveTheTreeOfTheWhole(t *testing.T) {
	var text strings.Builder
	text.WriteString("version: 1\nx-small: &small {cpu: 1}\n")
	for list, indent := range []string{"", "  "} {
		fmt.Fprintf(&text, "list%d: # R&D\n", list)
		for i := range 300 {
			fmt.Fprintf(&text, "%[1]s- name: vm-%[2]d\n%[1]s  on:\n%[1]s  - a\n\n# - note\n%[1]s- {size: %[2]d}\n", indent, i)
			if i%50 == 0 {
				fmt.Fprintf(&text, "%[1]s- {<<: *small, team: \"R&D *\"}\n%[1]s- &small {cpu: %[2]d}\n", indent, i)
			}
		}
		fmt.Fprintf(&text, "after%d: {a: *small}\n", list)
	}
	require.Greater(t, len(cutYAML(text.String(), 500)), 40)
	require.Len(t, cutYAML(text.String(), math.MaxInt), 1)
	fromPieces, err := outline(text.String(), 500)
	require.NoError(t, err)
	fromWhole, err := outline(text.String(), math.MaxInt)
	require.NoError(t, err)
	require.Equal(t, fromWhole, fromPieces)
}

func TestErrorsInPiecesHaveTheirLineInTheFile(t *testing.T) {
	for item, message := range map[string]string{
		"- {a: 1, a: 2}": `f:5:10: vms[3]: the key "a" is given twice, first on line 5`,
		"- *none":        "f:5:3: the alias *none has no complete anchor",
		"- a: b: c":      "f:5: not valid YAML",
	} {
		_, err := outline("vms:\n- a\n- b\n- c\n"+item+"\n- d\n- e\n", 1)
		assert.ErrorContains(t, err, message)
	}
}

var plainSamples = []string{
	"- {name: vm-1, demand: {cpu: 0.5, memory: 4Gi}, host: \"h 1\", on: [a, 'b', []], ref: {}}  # note\n",
	"- name: a/b\n  demand:\n    cpu: 1e+3\n\n  # note\n  vms:\n  - x\n  -   - y\n      - z\n  \"k\":\n     v\r\n",
}

// checkPlain holds what the plain reader accepts against the library, and reports whether it accepted.
func checkPlain(t *testing.T, items string) bool {
	const first = "vms:\n- first\n"
	text := first + items
	if !strings.HasPrefix(items, "- ") || plainItems(text, piece{text: items, start: len(first), resumes: true}) == nil {
		return false
	}
	want, err := outline(text, math.MaxInt)
	require.NoError(t, err, "%q", items)
	got, err := outline(text, 1)
	require.NoError(t, err, "%q", items)
	require.Equal(t, want, got, "%q", items)
	return true
}

func TestPlainItemsReadAsTheLibraryReadsThem(t *testing.T) {
	marks := append(strings.Split(" \n\r\t-:,#'\"\\[]{}&*!|>?%@~.a0é", ""), "", "", "  ", "- ", ": ", "\n  ", "null", "<<", "---", "...")
	random, accepted := rand.New(rand.NewPCG(1, 1)), 0
	for _, sample := range plainSamples {
		require.True(t, checkPlain(t, sample))
		for range 15_000 {
			items := sample
			for range 1 + random.IntN(2) {
				at := random.IntN(len(items))
				items = items[:at] + marks[random.IntN(len(marks))] + items[min(len(items), at+random.IntN(3)):]
			}
			if checkPlain(t, items) {
				accepted++
			}
		}
	}
	assert.Greater(t, accepted, 3000)
}

func FuzzPlainItems(f *testing.F) {
	for _, sample := range plainSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, items string) {
		checkPlain(t, items)
		_, _ = outline("vms:\n- first\n"+items, 1)
	})
}
