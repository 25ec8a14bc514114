package auto_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGuideQuotesTheExamples(t *testing.T) {
	unindented := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.NewReplacer("\t", "", "\r", "").Replace(string(text))
	}
	paths, err := filepath.Glob("example*_test.go")
	require.NoError(t, err)
	var examples string
	for _, path := range paths {
		examples += unindented(path)
	}
	snippets := regexp.MustCompile("(?s)```go(\n.*?)```").FindAllStringSubmatch(unindented("../../docs/embedding.md"), -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		assert.True(t, strings.Contains(examples, snippet[1]), "no example holds this:%s", snippet[1])
	}
}
