package document

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPiecesGiveTheTreeOfTheWhole(t *testing.T) {
	var text strings.Builder
	text.WriteString("version: 1\n")
	for list, indent := range []string{"", "  "} {
		fmt.Fprintf(&text, "list%d:\n", list)
		for i := range 12_000 {
			fmt.Fprintf(&text, "%[1]s- name: vm-%[2]d\n%[1]s  on:\n%[1]s  - a\n\n# - note\n%[1]s- {size: %[2]d}\n", indent, i)
		}
		fmt.Fprintf(&text, "after%d: {a: b}\n", list)
	}
	cut, whole := text.String(), text.String()+"# &\n"
	require.Greater(t, len(cutYAML(cut)), 4)
	require.Len(t, cutYAML(whole), 1)
	fromPieces, err := Parse("f", cut)
	require.NoError(t, err)
	fromWhole, err := Parse("f", whole)
	require.NoError(t, err)
	require.Equal(t, fromWhole.tree, fromPieces.tree)
}
