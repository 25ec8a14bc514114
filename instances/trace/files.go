package trace

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

const (
	// MaxUnpacked limits the bytes that the compressed files of one trace expand to.
	MaxUnpacked = 2 << 30
	// MaxFiles limits the files of one trace.
	MaxFiles = 200_000
)

// gatherer collects the files of a trace.
type gatherer struct {
	files []source.File
	// room is how many more bytes may be unpacked.
	room int64
}

// gather returns the files at the paths, in folders and in archives, sorted by name.
func gather(paths []string, room int64) ([]source.File, error) {
	if len(paths) == 0 {
		return nil, errors.New("no trace was given")
	}
	g := gatherer{room: room}
	for _, root := range paths {
		before := len(g.files)
		if err := g.walk(root); err != nil {
			return nil, err
		}
		if len(g.files) == before {
			return nil, source.Errorf(root, 0, "it holds no trace files")
		}
	}
	slices.SortFunc(g.files, func(a, b source.File) int { return cmp.Compare(a.Name, b.Name) })
	return g.files, nil
}

// incidental reports whether a name in a folder or an archive is hidden or is paperwork.
func incidental(name string) bool {
	stem := strings.ToUpper(strings.TrimSuffix(name, path.Ext(name)))
	hidden := strings.HasPrefix(name, ".") && name != "." && name != ".."
	return hidden || slices.Contains([]string{"README", "LICENSE", "LICENCE", "__MACOSX"}, stem)
}

func (g *gatherer) walk(root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return g.open(root)
	}
	// The separator makes the walk follow a root that is a link.
	root += string(filepath.Separator)
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		skip := err == nil && name != root && incidental(entry.Name())
		switch {
		case err != nil:
			return source.Unreadable(name, err)
		case skip && entry.IsDir():
			return filepath.SkipDir
		case skip || entry.IsDir():
			return nil
		}
		return g.open(name)
	})
}

func (g *gatherer) open(name string) error {
	f, err := source.Open(name)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(f.Head, []byte("\x1f\x8b")) {
		return g.add(f)
	}
	packed, err := f.Bytes()
	if err != nil {
		return err
	}
	// The first pass only measures, so that too large an archive is refused without filling memory.
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return source.Unreadable(name, err)
	}
	size, err := io.Copy(io.Discard, io.LimitReader(stream, g.room+1))
	if err != nil {
		return source.Unreadable(name, err)
	}
	if g.room -= size; g.room < 0 {
		return tooMuchUnpacked(name)
	}
	data := make([]byte, size)
	if err = stream.Reset(bytes.NewReader(packed)); err == nil {
		_, err = io.ReadFull(stream, data)
	}
	if err != nil {
		return source.Unreadable(name, err)
	}
	if _, err := tar.NewReader(bytes.NewReader(data)).Next(); err != nil {
		return g.stream(strings.TrimSuffix(name, ".gz"), bytes.NewReader(data))
	}
	return g.untar(name, data)
}

func (g *gatherer) untar(name string, data []byte) error {
	archive, room := tar.NewReader(bytes.NewReader(data)), int64(len(data))
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return source.Unreadable(name, err)
		}
		if header.Typeflag != tar.TypeReg || slices.ContainsFunc(strings.Split(header.Name, "/"), incidental) {
			continue
		}
		// A sparse member can claim more than the archive holds.
		if room -= header.Size; room < 0 {
			return tooMuchUnpacked(name)
		}
		if err := g.stream(name+"/"+path.Clean(header.Name), archive); err != nil {
			return err
		}
	}
}

func tooMuchUnpacked(name string) error {
	return source.Errorf(name, 0, "it unpacks to more than the limit of %d GiB: unpack the part that you need", MaxUnpacked/gib)
}

func (g *gatherer) stream(name string, r io.Reader) error {
	f, err := source.Stream(name, r)
	if err != nil {
		return err
	}
	return g.add(f)
}

func (g *gatherer) add(f source.File) error {
	if g.files = append(g.files, f); len(g.files) > MaxFiles {
		return source.Errorf(f.Name, 0, "the trace has more files than the limit of %d", MaxFiles)
	}
	return nil
}
