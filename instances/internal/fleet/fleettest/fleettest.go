// Package fleettest helps to test importers by the names that their users see.
package fleettest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// Export is the text of files, by name.
type Export map[string]string

// With returns a copy in which a file has the given text.
func (e Export) With(name, text string) Export {
	changed := maps.Clone(e)
	changed[name] = text
	return changed
}

// Files returns the files in order of name.
func (e Export) Files(t testing.TB) []source.File {
	var files []source.File
	for _, name := range slices.Sorted(maps.Keys(e)) {
		file, err := source.Stream(name, strings.NewReader(e[name]))
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

// Import is a valid problem, and its ledger as text.
type Import struct {
	*problem.Problem
	Ledger string
}

// Read imports an export that must be sound.
func (e Export) Read(t testing.TB, read export.Reader, o export.Options) Import {
	t.Helper()
	p, ledger, err := read(e.Files(t), o)
	require.NoError(t, err)
	require.NoError(t, p.Validate())
	return Import{p, fmt.Sprint(ledger.Entries)}
}

// VM returns the VM of a name.
func (i Import) VM(name string) *problem.VM { return &i.VMs[i.index(name)] }

func (i Import) index(name string) int {
	return slices.IndexFunc(i.VMs, func(vm problem.VM) bool { return vm.Name == name })
}

// Targets names the hosts that the rules let a VM be on while all others stay.
func (i Import) Targets(name string) string {
	var targets []string
	for h, host := range i.Hosts {
		hosts, vm := slices.Clone(i.Current), problem.VMID(i.index(name))
		hosts[vm] = problem.HostID(h)
		broken := slices.ContainsFunc(i.Rules, func(rule problem.Rule) bool {
			return slices.ContainsFunc(rule.Check(i.Problem, i.Place(hosts)), func(v problem.Violation) bool { return slices.Contains(v.VMs, vm) })
		})
		if !broken && (!i.VMs[vm].Pinned || hosts[vm] == i.Home(vm)) {
			targets = append(targets, host.Name)
		}
	}
	return strings.Join(targets, " ")
}

// Collect runs a collector with a mock command that can read the export's files, and returns what it wrote.
func (e Export) Collect(t *testing.T, script, command, mock string) (Export, error) {
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs bash")
	}
	dir := t.TempDir()
	for name, text := range e.With(command, "#!/usr/bin/env bash\n"+mock) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	script, err := filepath.Abs(script)
	require.NoError(t, err)
	run := exec.Command("bash", script, "out")
	run.Dir, run.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	err = run.Run()
	paths, _ := filepath.Glob(filepath.Join(dir, "out*", "*"))
	written := Export{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		written[filepath.Base(path)] = string(text)
	}
	return written, err
}
