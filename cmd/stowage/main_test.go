package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"stowage": main, "await-signals": awaitSignals, "save-for-ever": saveForEver})
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command "exits CODE PROGRAM ARGS...", which demands that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFullDiskIsAFailure(t *testing.T) {
	for _, line := range []string{
		"--help", "--version", "solvers", "schema", "completion bash", "generate planted", "check FILE", "explain FILE", "front FILE",
		"compare FILE --solver ffd", "convert FILE", "convert FILE -o mps", "solve FILE", "solve FILE -o json", "solve FILE -o csv",
	} {
		var stderr strings.Builder
		args := strings.Fields(strings.Replace(line, "FILE", "../../examples/tiny.yaml", 1))
		assert.Equal(t, exitFailure, run(args, fullDisk{}, &stderr), args)
		assert.Contains(t, stderr.String(), "cannot write the output")
	}
}

func TestClosedPipeIsAQuietFailure(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	var stderr strings.Builder
	cmd := exec.Command("stowage", "schema")
	cmd.Stdout, cmd.Stderr = writer, &stderr
	require.Error(t, cmd.Run())
	assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
	assert.Empty(t, stderr.String())
}

func TestFirstSignalEndsTheSearchAndSecondTheProcess(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	cmd := exec.Command("await-signals")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	for _, step := range []string{"searching", "printing"} {
		require.True(t, lines.Scan())
		require.Equal(t, step, lines.Text())
		time.Sleep(4 * echoWindow)
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	}
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
}

// awaitSignals stands for a solve that never finishes by itself.
func awaitSignals() {
	ctx := untilInterrupted(context.Background())
	fmt.Println("searching")
	<-ctx.Done()
	fmt.Println("printing")
	time.Sleep(time.Minute)
}

// saveForEver stands for a command that is writing its file whenever a signal comes.
func saveForEver() {
	untilInterrupted(context.Background())
	file, announce := sideFile{path: os.Args[1]}, sync.OnceFunc(func() { fmt.Println("saved") })
	write := func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return err
	}
	for file.save(write) == nil {
		announce()
	}
}

func TestStampedVersionIsShown(t *testing.T) {
	version = "v1.2.3"
	defer func() { version = "" }()
	var stdout strings.Builder
	assert.Equal(t, exitOK, run([]string{"--version"}, &stdout, io.Discard))
	assert.Equal(t, "stowage version v1.2.3\n", stdout.String())
}

func TestHeapGrowsMostWhenItIsSmall(t *testing.T) {
	for live, percent := range map[int64]int{0: 700, 8 << 20: 300, 500 << 20: 100, 1000 << 20: 40, 8 << 30: leastGrowth} {
		assert.Equal(t, percent, growthPercent(live), live)
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]time.Duration{"2": 2 * time.Second, "0.5": time.Second / 2, "1m30s": 90 * time.Second, "0": 0} {
		limit, err := parseTime(text)
		require.NoError(t, err)
		assert.Equal(t, want, limit, text)
	}
	for _, text := range []string{"", "-1", "-2s", "soon", "NaN", "Inf", "1e30"} {
		_, err := parseTime(text)
		assert.Error(t, err, text)
	}
}
