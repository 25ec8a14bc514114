package trace

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tarred(t *testing.T, texts map[string]string) []byte {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	require.NoError(t, archive.AddFS(files))
	require.NoError(t, archive.Close())
	return data.Bytes()
}

func gzipped(t *testing.T, text []byte) []byte {
	var data bytes.Buffer
	stream := gzip.NewWriter(&data)
	_, err := stream.Write(text)
	require.NoError(t, err)
	require.NoError(t, stream.Close())
	return data.Bytes()
}

func stored(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "day")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestArchivesAreReadInOrderOfNameWithoutPaperwork(t *testing.T) {
	archive := tarred(t, map[string]string{"day/b": "120\n", "day/a": "1\n2\n", "day/._a": "x", "README.md": "x"})
	for _, data := range [][]byte{archive, gzipped(t, archive)} {
		loaded, err := Load(stored(t, data))
		require.NoError(t, err)
		names, percent, err := loaded.Percentages()
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b"}, names)
		assert.Equal(t, [][]float32{{1, 2}, {100, 0}}, percent)
	}
}

func TestALargeGzippedFileIsReadWhole(t *testing.T) {
	const steps = sniffBytes/8 + 100
	loaded, err := Load(stored(t, gzipped(t, []byte(strings.Repeat("12.5000\n", steps)))))
	require.NoError(t, err)
	assert.Equal(t, steps, loaded.steps())
}

func TestACutOffArchiveIsRefused(t *testing.T) {
	archive := tarred(t, map[string]string{"a": strings.Repeat("1\n", 400), "b": "2\n"})
	packed := gzipped(t, archive)
	for length := 2; length < len(packed); length += 7 {
		_, err := Load(stored(t, packed[:length]))
		assert.ErrorContains(t, err, "cut off", length)
	}
	for _, length := range []int{300, 700, 1600} {
		_, err := Load(stored(t, archive[:length]))
		assert.ErrorContains(t, err, "unexpected EOF", length)
	}
}

func TestTheLimitOnUnpackingCountsAllArchivesTogether(t *testing.T) {
	text := strings.Repeat("1\n", 5000)
	for _, data := range [][]byte{gzipped(t, []byte(text)), gzipped(t, tarred(t, map[string]string{"a": text}))} {
		path := stored(t, data)
		_, err := gather([]string{path}, 15_000)
		require.NoError(t, err)
		_, err = gather([]string{path, path}, 15_000)
		assert.ErrorContains(t, err, "unpacks to more")
	}
}
