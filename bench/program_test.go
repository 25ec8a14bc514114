package bench

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func buildProgram(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "stowage.exe") // Windows needs the suffix.
	output, err := exec.Command("go", "build", "-o", program, "../cmd/stowage").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return program
}

// timeCommand times the whole program, from its start to its exit.
func timeCommand(b *testing.B, args ...string) {
	program := buildProgram(b)
	for b.Loop() {
		output, err := exec.Command(program, args...).CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
}

func BenchmarkCommandOnExample(b *testing.B) { timeCommand(b, "solve", "../examples/cluster.yaml") }

func BenchmarkCommandOnWorkbook(b *testing.B) {
	timeCommand(b, "solve", public(b, "snapshots/rvtools/nutanix-8host.xlsx"), "--overcommit", "cpu=5", "--spare", "0")
}

// BenchmarkServe times whole requests to "stowage serve" over loopback.
func BenchmarkServe(b *testing.B) {
	server := exec.CommandContext(b.Context(), buildProgram(b), "serve", "--listen", "127.0.0.1:0")
	stderr, err := server.StderrPipe()
	require.NoError(b, err)
	require.NoError(b, server.Start())
	b.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(b, err)
	address, listening := strings.CutPrefix(strings.TrimSpace(line), "stowage: listening on ")
	require.True(b, listening, line)

	for _, example := range []string{"tiny", "cluster"} {
		body, err := os.ReadFile("../examples/" + example + ".yaml")
		require.NoError(b, err)
		for _, solver := range []string{"auto", "ffd"} {
			b.Run(example+"/"+solver, func(b *testing.B) {
				for b.Loop() {
					response, err := http.Post(address+"/v1/solve?solver="+solver, "application/yaml", bytes.NewReader(body))
					require.NoError(b, err)
					_, err = io.Copy(io.Discard, response.Body)
					response.Body.Close()
					require.NoError(b, err)
					require.Equal(b, http.StatusOK, response.StatusCode)
				}
			})
		}
	}
}
