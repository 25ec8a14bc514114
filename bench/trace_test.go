package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
)

func BenchmarkTraceGenerate(b *testing.B) {
	for b.Loop() {
		_, err := trace.Generate("daily", 100_000, 288, 1)
		require.NoError(b, err)
	}
}

func BenchmarkTraceLoad(b *testing.B) {
	folder := os.Getenv("STOWAGE_TRACES")
	if folder == "" {
		b.Skip("STOWAGE_TRACES names no folder of traces")
	}
	for _, name := range []string{"planetlab/20110303", "bitbrains-day.tar.gz", "google-2011.tar.gz", "huawei"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := trace.Load(filepath.Join(folder, name))
				require.NoError(b, err)
			}
		})
	}
}
