package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const output = "goos: linux\ncpu: A Chip  \nBenchmarkPack\nBenchmarkPack/a_0/seed-2\n    pack_test.go:7: a note\n" +
	"BenchmarkPack/a_0/seed-2-2   \t       1\t1250000000 ns/op\t     18329 hosts\t  -0.001000 gap-%\n" +
	"BenchmarkPack/b-2   \t      40\t   2500000 ns/op\t     7.000 hosts\nPASS\n"

func TestOutputBecomesATable(t *testing.T) {
	r, err := parse(output, 2)
	require.NoError(t, err)
	r.command = commandLine([]string{"HOME=/home", "STOWAGE_DATA=/data", "STOWAGE_TIME=2s"}, []string{"test", "-run", "^$"})
	text, err := table{columns: []column{hosts, gap, took}}.render(r)
	require.NoError(t, err)
	assert.Contains(t, text, "| Benchmark | Hosts | Gap | Time |\n| --- | --: | --: | --: |\n"+
		"| `a_0/seed-2` | 18,329 | 0.00% | 1.2 s |\n| `b` | 7 |  | 2.50 ms |\n")
	assert.Contains(t, text, "`STOWAGE_TIME=2s go test -run '^$'` took 0s on 2 cores of A Chip, with go")

	_, err = table{columns: []column{hosts, moves}}.render(r)
	assert.ErrorContains(t, err, "no benchmark reports {moves}")
}

func TestASkipLeavesTheWholeTable(t *testing.T) {
	_, err := parse(output+"BenchmarkPack/c\n    pack_test.go:9: no data\n--- SKIP: BenchmarkPack/c\n", 2)
	require.ErrorIs(t, err, errSkipped)
	assert.ErrorContains(t, err, "no data")
}

func TestSpliceKeepsTheRest(t *testing.T) {
	page, err := splice("above\n<!-- table a -->\nold\n<!-- end a -->\nbelow\n", "a", "new\n")
	require.NoError(t, err)
	assert.Equal(t, "above\n<!-- table a -->\n\nnew\n\n<!-- end a -->\nbelow\n", page)
	_, err = splice(page, "b", "new\n")
	assert.Error(t, err)
}

func TestThePageHasEveryTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/benchmarks.md")
	require.NoError(t, err)
	var marked, listed []string
	for _, marker := range regexp.MustCompile(`<!-- (.*) -->`).FindAllSubmatch(page, -1) {
		marked = append(marked, string(marker[1]))
	}
	for _, each := range tables {
		listed = append(listed, "table "+each.name, "end "+each.name)
	}
	assert.Equal(t, listed, marked)
}
