package bench

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

var update = flag.Bool("update", false, "write the files in testdata anew")

// suite lists the files in testdata. Each is named for its family.
var suite = []struct {
	file string
	vms  int
}{
	{"uniform.vbp", 250},
	{"uniform-small.vbp", 500},
	{"correlated.vbp", 120},
	{"anti-correlated.vbp", 120},
	{"triplet.vbp", 120},
	{"two-types.yaml", 200},
	{"planted.yaml", 200},
	{"apps.yaml", 250},
	{"running.yaml", 300},
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// writeVBP writes a problem that has equal hosts and no rules.
func writeVBP(w io.Writer, p *problem.Problem) error {
	row := func(numbers []int64) string { return strings.Trim(fmt.Sprint(numbers), "[]") }
	text := fmt.Appendf(nil, "%d\n%s\n%d\n", len(p.Resources), row(p.Hosts[0].Capacity), len(p.VMs))
	for _, vm := range p.VMs {
		text = fmt.Appendf(text, "%s 1\n", row(vm.Demand))
	}
	_, err := w.Write(text)
	return err
}

func TestSuiteIsCurrent(t *testing.T) {
	for _, entry := range suite {
		t.Run(entry.file, func(t *testing.T) {
			instance, err := generate.New(stem(entry.file), generate.Options{Seed: 1, VMs: entry.vms})
			require.NoError(t, err)
			write := problemfile.WriteYAML
			if filepath.Ext(entry.file) == ".vbp" {
				write = writeVBP
			}
			var want bytes.Buffer
			require.NoError(t, write(&want, instance.Problem))
			path := filepath.Join("testdata", entry.file)
			if *update {
				require.NoError(t, os.WriteFile(path, want.Bytes(), 0o644))
			}
			got, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.True(t, bytes.Equal(want.Bytes(), got), "the file is out of date: run go generate ./bench")
			assert.Less(t, len(got), 50_000)
			assert.Len(t, load(t, path).VMs, len(instance.Problem.VMs))
		})
	}
}

func BenchmarkSuite(b *testing.B) {
	for _, entry := range catalog.All() {
		for _, instance := range suite {
			b.Run(entry.Solver.Name()+"/"+stem(instance.file), func(b *testing.B) {
				measure(b, entry.Solver, load(b, filepath.Join("testdata", instance.file)), time.Second)
			})
		}
	}
}
