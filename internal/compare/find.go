package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// Instance is a problem to compare solvers on.
type Instance struct {
	Name    string
	Problem *problem.Problem
	// Export says that the problem was read from a platform's export or from tables.
	Export bool
	// Notices are what reading it had to tell the user.
	Notices string
}

// Loader reads files and folders as one problem. It need not set the name.
type Loader func(paths ...string) (Instance, error)

// Find reads all the instances that the paths hold. Files that are each a problem are many
// instances; files that make one only together are one. A folder stands for its entries, and those
// of them that cannot be read are skipped, with an error each, as long as some other can.
func Find(load Loader, paths []string) (found []Instance, skipped []error, err error) {
	if len(paths) == 1 {
		return findIn(load, paths[0])
	}
	return findAmong(load, paths, "")
}

func findIn(load Loader, path string) ([]Instance, []error, error) {
	if entries := entriesOf(path); len(entries) > 0 {
		return findAmong(load, entries, path)
	}
	instance, err := load(path)
	if _, placed := errors.AsType[*source.Error](err); placed {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	instance.Name = path
	return []Instance{instance}, nil, nil
}

// entriesOf lists what a folder holds, but for hidden files, pipes and links to folders. For any
// other path it returns nothing, and leaves the loader to read it or say why not.
func entriesOf(folder string) []string {
	if info, err := os.Stat(folder); folder == "-" || err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if !strings.HasPrefix(entry.Name(), ".") && (err != nil || entry.IsDir() || info.Mode().IsRegular()) {
			paths = append(paths, path)
		}
	}
	return paths
}

// findPairs reads the ROADEF models and assignments that the contest's names pair up, such as
// model_a1_1.txt and assignment_a1_1.txt. It returns the other paths.
func findPairs(load Loader, paths []string) (found []Instance, rest []string, failures []error) {
	unpaired := map[string]bool{}
	for _, path := range paths {
		unpaired[path] = true
	}
	for _, model := range paths {
		folder, name := filepath.Split(model)
		assignment := folder + contestNames.Replace(name)
		if assignment == model || !unpaired[assignment] {
			continue
		}
		unpaired[model], unpaired[assignment] = false, false
		instance, err := load(model, assignment)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		instance.Name = model
		found = append(found, instance)
	}
	return found, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !unpaired[path] }), failures
}

var contestNames = strings.NewReplacer("model", "assignment", "Model", "Assignment", "MODEL", "ASSIGNMENT")

// findAmong reads the entries of a folder, or with no folder the paths that the user named.
func findAmong(load Loader, parts []string, folder string) (found []Instance, skipped []error, err error) {
	alone := parts
	var failures []error
	if len(parts) > 2 {
		found, alone, failures = findPairs(load, parts)
	}
	paired := len(found) > 0
	for _, part := range alone {
		within, passed, err := findIn(load, part)
		found, skipped = append(found, within...), append(skipped, passed...)
		if err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) == 0 {
		return found, skipped, nil
	}
	if folder != "" {
		parts = []string{folder}
	}
	// Files that make one problem together hold at most one that can be read alone.
	if len(found) <= 1 && !paired {
		whole, err := load(parts...)
		swallows := whole.Export && slices.ContainsFunc(found, func(alone Instance) bool { return !alone.Export })
		switch {
		case err == nil && !swallows:
			whole.Name = strings.Join(parts, " + ")
			return []Instance{whole}, nil, nil
		case len(found) == 0 && !strings.Contains(failures[0].Error(), err.Error()):
			return nil, nil, fmt.Errorf("%w\nread alone, %w", err, failures[0])
		case err != nil && len(found) == 1 && found[0].Export:
			// The other files may be the rest of that export, which must not be dropped.
			return nil, nil, err
		}
	}
	if folder == "" || len(found) == 0 {
		return nil, nil, failures[0]
	}
	return found, append(skipped, failures...), nil
}
