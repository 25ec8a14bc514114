package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/report"
)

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

// reportFile is the page that --report asks for, if any.
type reportFile struct{ sideFile }

func reportFlag(cmd *cobra.Command) *reportFile {
	file := &reportFile{sideFile{flag: "report"}}
	file.register(cmd, "also write the answer as a self-contained HTML page to this `file`", "report.html")
	return file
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
		return nil
	case !existing.Mode().IsRegular():
		return badInput{fmt.Errorf("--%s: %s is a folder, link or device: name a file", r.flag, r.path)}
	case r.isAmong(existing, inputs):
		return badInput{fmt.Errorf("--%s: %s is an input, and would be lost: name another file", r.flag, r.path)}
	}
	return nil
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

func (r *reportFile) write(page report.Page) error {
	page.Title = r.title
	return r.save(func(w io.Writer) error { return report.Write(w, page) })
}

// save leaves the file readable by its owner alone, as it lists the whole fleet.
func (r *sideFile) save(write func(io.Writer) error) error {
	if r.path == "" {
		return nil
	}
	var content bytes.Buffer
	err := write(&content)
	if err == nil {
		err = atomicwriter.WriteFile(r.path, content.Bytes(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot write the %s: %w", r.flag, err)
	}
	return nil
}
