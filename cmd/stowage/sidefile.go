package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/cobra"
)

// sideFileMode lets only the owner read, as such a file lists the whole fleet.
const sideFileMode = 0o600

// sideFile is a file that a flag asks for beside the standard output. Its path is empty if none does.
type sideFile struct{ flag, path, title string }

func (r *sideFile) register(cmd *cobra.Command, usage, example string) {
	cmd.Flags().Func(r.flag, usage, func(path string) error {
		if path == "" || strings.HasPrefix(path, "-") {
			return errors.New("name a file, such as " + example)
		}
		r.path = path
		return nil
	})
}

// prepare refuses, before any work is done, a path that cannot or must not be written.
func (r *sideFile) prepare(inputs ...string) error {
	if r.path == "" {
		return nil
	}
	if first, err := filepath.Abs(inputs[0]); err == nil && inputs[0] != "-" {
		r.title = filepath.Base(first)
	}
	if folder, err := os.Stat(filepath.Dir(r.path)); err != nil || !folder.IsDir() {
		return badInput{fmt.Errorf("--%s: there is no folder %s", r.flag, filepath.Dir(r.path))}
	}
	existing, err := os.Lstat(r.path)
	switch {
	case err != nil:
	case !existing.Mode().IsRegular():
		return badInput{fmt.Errorf("--%s: %s is a folder, link or device: name a file", r.flag, r.path)}
	case r.isAmong(existing, inputs):
		return badInput{fmt.Errorf("--%s: %s is an input, and would be lost: name another file", r.flag, r.path)}
	case isStream(existing, os.Stdout) || isStream(existing, os.Stderr):
		return badInput{fmt.Errorf("--%s: the command's output goes to %s too: name another file", r.flag, r.path)}
	case existing.Mode().Perm()&0o200 == 0:
		return badInput{fmt.Errorf("--%s: %s is write-protected: name another file", r.flag, r.path)}
	}
	return uninterrupted(r.tryFolder)
}

// tryFolder makes a temporary file as saving will. With nothing written, closing removes it.
func (r *sideFile) tryFolder() error {
	file, err := atomicwriter.New(r.path, sideFileMode)
	if err == nil {
		err = file.Close()
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return r.unwritable(err)
	}
	return badInput{r.unwritable(err)}
}

// unwritable names the user's file in place of the temporary one.
func (r *sideFile) unwritable(err error) error {
	if onFile, is := errors.AsType[*fs.PathError](err); is {
		err = onFile.Err
	}
	return fmt.Errorf("cannot write the %s to %s: %w", r.flag, r.path, err)
}

func isStream(file os.FileInfo, stream *os.File) bool {
	opened, err := stream.Stat()
	return err == nil && os.SameFile(file, opened)
}

// sameAs reports whether two prepared files would replace each other. Many file systems ignore letter case.
func (r *sideFile) sameAs(other *sideFile) bool {
	if r.path == "" || !strings.EqualFold(filepath.Base(r.path), filepath.Base(other.path)) {
		return false
	}
	// A folder that has gone since is the same as no other.
	folder, _ := os.Stat(filepath.Dir(r.path))
	otherFolder, _ := os.Stat(filepath.Dir(other.path))
	return os.SameFile(folder, otherFolder)
}

// isAmong reports whether the file is one of the inputs, or may be one as it lies in their folder.
func (r *sideFile) isAmong(file os.FileInfo, inputs []string) bool {
	same := []os.FileInfo{file}
	if path, err := filepath.Abs(r.path); err == nil && !strings.EqualFold(filepath.Ext(path), ".html") {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if folder, err := os.Stat(filepath.Dir(path)); err == nil {
				same = append(same, folder)
			}
		}
	}
	for _, path := range inputs {
		input, err := os.Stat(path)
		if path == "-" {
			input, err = os.Stdin.Stat()
		}
		for _, candidate := range same {
			if err == nil && os.SameFile(input, candidate) {
				return true
			}
		}
	}
	return false
}

// save replaces the file whole, or leaves it as it was.
func (r *sideFile) save(write func(io.Writer) error) error {
	if r.path == "" {
		return nil
	}
	var content bytes.Buffer
	err := write(&content)
	if err == nil {
		writing.Lock()
		defer writing.Unlock()
		err = atomicwriter.WriteFile(r.path, content.Bytes(), sideFileMode)
	}
	if err != nil {
		return r.unwritable(err)
	}
	return nil
}
