package trace

import (
	"archive/tar"
	"bufio"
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
	"github.com/stowage-solver/stowage/internal/table"
)

const (
	// MaxUnpacked limits the bytes that the compressed files of one trace expand to.
	MaxUnpacked = 2 << 30
	// MaxFiles limits the files of one trace.
	MaxFiles = 200_000
	// tarMark is where a tar archive names its format, and sniffBytes more than is needed to tell a trace's.
	tarMark, sniffBytes = 257, 1 << 20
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
	switch {
	case isTar(f.Head):
		return f.Scan(func(stored io.Reader) error { return g.untar(name, stored) })
	case bytes.HasPrefix(f.Head, []byte("\x1f\x8b")):
		return g.gunzip(f)
	}
	return g.add(f)
}

func isTar(head []byte) bool {
	return len(head) > tarMark && bytes.HasPrefix(head[tarMark:], []byte("ustar"))
}

// gunzip unpacks twice. The first pass only measures, so that a file that is too large or is cut off
// is refused without filling memory.
func (g *gatherer) gunzip(f source.File) error {
	unpack := func(read func(*bufio.Reader) error) error {
		return f.Scan(func(packed io.Reader) error {
			stream, err := gzip.NewReader(packed)
			if err != nil {
				return damaged(f.Name, err)
			}
			return read(bufio.NewReader(stream))
		})
	}
	err := unpack(func(stream *bufio.Reader) error {
		size, err := io.CopyN(io.Discard, stream, g.room+1)
		if size > g.room {
			return tooMuchUnpacked(f.Name)
		}
		if err != io.EOF {
			return damaged(f.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return unpack(func(stream *bufio.Reader) error {
		if head, _ := stream.Peek(2 * tarMark); isTar(head) {
			return g.untar(f.Name, stream)
		}
		return g.stream(strings.TrimSuffix(f.Name, ".gz"), stream)
	})
}

func (g *gatherer) untar(name string, stream io.Reader) error {
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return damaged(name, err)
		}
		if header.Typeflag != tar.TypeReg || slices.ContainsFunc(strings.Split(header.Name, "/"), incidental) {
			continue
		}
		// A sparse member can claim more than the archive holds.
		if header.Size > g.room {
			return tooMuchUnpacked(name)
		}
		if err := g.stream(name+"/"+path.Clean(header.Name), archive); err != nil {
			return err
		}
	}
}

func damaged(name string, err error) error {
	return source.Errorf(name, 0, "the archive is cut off or damaged: %v", err)
}

func tooMuchUnpacked(name string) error {
	return source.Errorf(name, 0, "it unpacks to more than the limit of %d GiB: unpack the part that you need", MaxUnpacked/gib)
}

// stream takes in a file from an archive. One that is no trace is refused by its head, before the rest fills memory.
func (g *gatherer) stream(name string, r io.Reader) error {
	var head bytes.Buffer
	f, err := source.Stream(name, io.TeeReader(io.LimitReader(r, sniffBytes), &head))
	if err == nil && head.Len() == sniffBytes {
		if kind, err := formatOf(f); err == nil {
			// What is read is then over the limit, and the format's reader refuses it.
			r = io.LimitReader(r, kind.maxBytes)
		} else if !table.IsWorkbook(f) {
			return err
		}
		f, err = source.Stream(name, io.MultiReader(&head, r))
	}
	if err != nil {
		return err
	}
	data, _ := f.Bytes()
	g.room -= int64(len(data))
	return g.add(f)
}

func (g *gatherer) add(f source.File) error {
	if g.files = append(g.files, f); len(g.files) > MaxFiles {
		return source.Errorf(f.Name, 0, "the trace has more files than the limit of %d", MaxFiles)
	}
	return nil
}
