package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func goCommand(t *testing.T, folder string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOWORK=off")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "go %v: %s", args, output)
	return string(output)
}

func TestAnotherModuleImportsTheLibrary(t *testing.T) {
	t.Parallel()
	const module = "github.com/stowage-solver/stowage"
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	folder := t.TempDir()
	for name, from := range map[string]string{"main.go": "testdata/user.go", "go.sum": root + "/go.sum"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(readText(t, from)), 0o644))
	}
	goCommand(t, folder, "mod", "init", "example.com/user")
	goCommand(t, folder, "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	assert.Contains(t, goCommand(t, folder, "run", "-mod=mod", "."), "optimal: 2 hosts, 1 move\n")
}
