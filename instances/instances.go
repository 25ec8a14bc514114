// Package instances loads a problem from files in any format that Stowage reads.
//
// Each format has a sub-package, which can also be used on its own.
package instances

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// Instance is a valid problem, and what was learnt while reading it.
type Instance struct {
	Problem *problem.Problem
	// Format is the name of the format, such as "problem", "vbp" or "kubernetes".
	Format string
	// Notes are things that the user should know, such as a size that seems to lack its unit.
	Notes []string
	// Ledger accounts for an export. It is nil for the other formats.
	Ledger *export.Ledger
}

// Error is bad input, with its file, line and cause.
type Error = source.Error

// maxFiles limits how many files a folder may hold.
const maxFiles = 100_000

// Load reads one problem from files, folders or, for the path "-", stdin. It tells the format by
// content. One of the files may be a table of host types and their prices.
// Every error means bad input, and those about a file are an [*Error].
func Load(stdin io.Reader, paths ...string) (*Instance, error) {
	return LoadWith(export.Options{}, stdin, paths...)
}

// LoadWith is [Load] with the user's choices about how to read an export.
func LoadWith(o export.Options, stdin io.Reader, paths ...string) (*Instance, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input: name a file, a folder, or - for standard input")
	}
	var files []source.File
	for _, path := range paths {
		found, err := open(stdin, path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	catalogue, files, err := takeCatalogue(files)
	if err != nil {
		return nil, err
	}
	format := claimant(files)
	if format == nil {
		return nil, unclaimed(files)
	}
	if err := strayTable(format.name, files, paths); err != nil {
		return nil, err
	}
	instance, err := format.read(files, o, catalogue)
	if err != nil {
		return nil, err
	}
	instance.Format = format.name
	if format.name != "problem" && format.name != "roadef" {
		// The other formats state no cost of moves, so each costs what it does in a problem file that states none.
		for vm := range instance.Problem.VMs {
			instance.Problem.VMs[vm].MoveCost = 1
		}
	}
	return instance, nil
}

func open(stdin io.Reader, path string) ([]source.File, error) {
	if path == "-" {
		if stdin == nil {
			return nil, errors.New("there is no standard input to read")
		}
		file, err := source.Stream("<stdin>", stdin)
		return []source.File{file}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return openFolder(path)
	}
	file, err := source.Open(path)
	return []source.File{file}, err
}

// openFolder opens the regular files in and below a folder, except hidden ones.
func openFolder(folder string) ([]source.File, error) {
	var files []source.File
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		if err != nil {
			return source.Unreadable(path, err)
		}
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil
		}
		if len(files) == maxFiles {
			return source.Errorf(folder, 0, "the folder has more files than the limit of %d", maxFiles)
		}
		file, err := source.Open(path)
		files = append(files, file)
		return err
	})
	if err == nil && len(files) == 0 {
		err = source.Errorf(folder, 0, "the folder has no files")
	}
	return files, err
}
