package catalog_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A program that embeds the solvers must link nothing but them and gonum.
func TestTheSolversLinkOnlyTheStandardLibraryAndGonum(t *testing.T) {
	const module = "github.com/stowage-solver/stowage"
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{if .CgoFiles}}[cgo]{{end}}{{end}}",
		module+"/solvers/...", module+"/problem/...", module+"/online/...", module+"/headroom/...")
	list.Env = append(list.Environ(), "CGO_ENABLED=1") // Otherwise files that use cgo are not listed.
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	linked := strings.Fields(string(out))
	for _, core := range []string{"solvers/catalog", "problem/problemtest", "online", "headroom", "plan"} {
		require.Contains(t, linked, module+"/"+core)
	}
	for _, path := range linked {
		assert.True(t, strings.HasPrefix(path, module+"/") || strings.HasPrefix(path, "gonum.org/"), "%s is linked", path)
		assert.False(t, strings.HasPrefix(path, module+"/instances"), "%s is linked", path)
		assert.NotContains(t, path, "[cgo]")
	}
}
