//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	tinyProblem = "../../examples/tiny.yaml"
	tinyTasks   = "../../examples/tasks.csv"
	earlierText = "an earlier file"
)

// earlierFile is alone in a new folder.
func earlierFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "out.html")
	require.NoError(t, os.WriteFile(path, []byte(earlierText), 0o600))
	return path
}

// aloneIn returns a file's text, and fails if anything was left beside it.
func aloneIn(t *testing.T, path string) string {
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestFullDiskKeepsTheEarlierFileAndStillAnswers(t *testing.T) {
	for _, args := range [][]string{
		{"solve", tinyProblem, "--report"}, {"solve", tinyProblem, "--solution"}, {"front", tinyProblem, "--report"},
		{"schedule", tinyTasks, "--solver", "fcfs", "--report"},
	} {
		path := earlierFile(t)
		cmd := exec.Command("sh", append(append([]string{"-c", `ulimit -f 0 && exec stowage "$@"`, "sh"}, args...), path)...)
		var stdout, stderr strings.Builder
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		require.Error(t, cmd.Run(), args)
		assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode(), args)
		assert.Contains(t, stderr.String(), " to "+path+": file too large")
		assert.NotEmpty(t, stdout.String())
		assert.Equal(t, earlierText, aloneIn(t, path))
	}
}

func TestBadOutputPathsAreRefusedBeforeTheInputIsRead(t *testing.T) {
	input := earlierFile(t) // It is no problem, so reading it would give another error.
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	require.NoError(t, os.Symlink(input, in("link")))
	require.NoError(t, os.Symlink(folder, in("here")))
	require.NoError(t, os.Link(input, in("twin")))
	require.NoError(t, os.WriteFile(in("protected"), nil, 0o400))
	for path, cause := range map[string]string{
		input: "is an input", in("twin"): "is an input", folder: "is a folder", in("link"): "link", os.DevNull: "device",
		in("missing/out"): "there is no folder", in("protected"): "write-protected", in(strings.Repeat("n", 300)): "name too long",
	} {
		for _, args := range [][]string{
			{"solve", input, "--report"}, {"solve", input, "--solution"}, {"front", input, "--report"},
			{"plan", tinyProblem, "--to", input, "--report"}, {"schedule", input, "--report"}, {"simulate", input, "--report"},
		} {
			var stderr strings.Builder
			assert.Equal(t, exitBadInput, run(append(args, path), io.Discard, &stderr), args)
			assert.Contains(t, stderr.String(), cause, args)
		}
	}
	var stderr strings.Builder
	assert.Equal(t, exitBadInput, run([]string{"solve", input, "--report", in("out"), "--solution", in("here/out")}, io.Discard, &stderr))
	assert.Contains(t, stderr.String(), "the same file")
	assert.Equal(t, earlierText, aloneIn(t, input))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 4)
}

func TestReportDoesNotReplaceTheStandardOutput(t *testing.T) {
	path := earlierFile(t)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer file.Close()
	cmd := exec.Command("stowage", "solve", tinyProblem, "--report", path)
	cmd.Stdout = file
	require.Error(t, cmd.Run())
	assert.Equal(t, exitBadInput, cmd.ProcessState.ExitCode())
	assert.Equal(t, earlierText, aloneIn(t, path))
}

func TestSecondSignalLeavesAWholeFileAndNoOther(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		path := earlierFile(t)
		cmd := exec.Command("save-for-ever", path)
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		require.True(t, bufio.NewScanner(stdout).Scan())
		go func() {
			for cmd.Process.Signal(signal) == nil {
				time.Sleep(echoWindow)
			}
		}()
		require.Error(t, cmd.Wait())
		assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
		assert.Equal(t, 1<<20, len(aloneIn(t, path)))
	}
}

func TestSignalWhileReadingWritesNothing(t *testing.T) {
	path := earlierFile(t)
	cmd := exec.Command("stowage", "solve", "-", "--report", path)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	require.NoError(t, cmd.Start())
	// More than a pipe holds, so that the program is reading when this returns.
	_, err = io.WriteString(stdin, strings.Repeat("#\n", 1<<20))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Empty(t, stdout.String())
	assert.Equal(t, earlierText, aloneIn(t, path))
}

func TestServeEndsCleanlyOnASignal(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "stowage", "serve", "--listen", "127.0.0.1:0", "-o", "json")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var listening struct{ URL string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&listening))
	response, err := http.Post(listening.URL+"/v1/solve", "", strings.NewReader(servedProblem))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, cmd.Wait())
	assert.Equal(t, "stowage: listening on "+listening.URL+"\n", stderr.String())
}
