package mip

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/solvers"
)

// installedHiGHS skips a test that needs HiGHS where there is none, except in CI.
func installedHiGHS(t *testing.T) string {
	t.Helper()
	path, err := findHiGHS("")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return path
}

// scriptedHiGHS returns a program that runs a shell script.
func scriptedHiGHS(t *testing.T, script string) string {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	path := filepath.Join(t.TempDir(), "highs")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
	return path
}

func expectNoFilesLeft(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Cleanup(func() {
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

// awkwardProgram has every kind of bound and row, and names that no format allows. Its optimum is -6.75.
func awkwardProgram() *program {
	p, inf := &program{}, math.Inf(1)
	many := p.addVariable("end", 0, inf, true)
	free := p.addVariable("a b\nENDATA", -inf, inf, false)
	negative := p.addVariable("end", -5, -2, true)
	fixed := p.addVariable(strings.Repeat("é", 300), 2.5, 2.5, false)
	below := p.addVariable("1e5", -inf, 3, true)
	p.addVariable("unused", 0, 1, true)
	p.addRow("twice", []term{{many, 1}, {many, 1}}, 1, 15)
	p.addRow("", []term{{free, 1}, {many, 1}}, 0.25, 0.25)
	p.addRow(": <=", []term{{below, 1e7}}, -4.5e7, inf)
	p.addRow("empty", nil, -1, 1)
	p.addRow("free", []term{{many, 1}}, -inf, inf)
	p.setObjective([]term{{many, -1}, {free, 1}, {negative, -1}, {fixed, 2}, {below, 1}}, 4)
	return p
}

// marketSplit is a small program that takes hours to prove. The start misses every target.
func marketSplit() (p *program, start []float64) {
	p, random := &program{}, rand.New(rand.NewPCG(1, 2))
	const choices = 50
	for range choices {
		p.addVariable("choice", 0, 1, true)
		start = append(start, 0)
	}
	var misses []term
	for range 6 {
		var terms []term
		target := 0.0
		for v := range choices {
			terms = append(terms, term{v, float64(2 * random.IntN(50))})
			target += terms[v].coefficient / 2
		}
		miss := p.addVariable("miss", 0, math.Inf(1), false)
		p.addRow("split", append(terms, term{miss, 1}), target, target)
		misses, start = append(misses, term{miss, 1}), append(start, target)
	}
	p.setObjective(misses, 100)
	return p, start
}

func TestHiGHSReadsBothFormatsToTheSameOptimum(t *testing.T) {
	path, p := installedHiGHS(t), awkwardProgram()
	for name, write := range map[string]func(io.Writer) error{"model.mps": p.writeMPS, "model.lp": p.writeLP} {
		command := exec.CommandContext(t.Context(), path, name)
		command.Dir = t.TempDir()
		require.NoError(t, writeFile(t.Context(), filepath.Join(command.Dir, name), write))
		log, err := command.CombinedOutput()
		require.NoError(t, err, "%s", log)
		assert.Regexp(t, `Primal bound +-6.75\s`, string(log), name)
		assert.NotContains(t, string(log), "ERROR", name)
	}
}

func TestHiGHSStatuses(t *testing.T) {
	path, p := installedHiGHS(t), awkwardProgram()
	expectNoFilesLeft(t)
	found, err := p.solve(t.Context(), path, nil, solvers.Options{Seed: math.MaxUint64})
	require.NoError(t, err)
	assert.Equal(t, optimal, found.status)
	assert.InDelta(t, -6.75, found.bound, 1e-9)
	assert.InDeltaSlice(t, []float64{7, -6.75, -2, 2.5, -4}, found.values[:5], 1e-9)

	p.addRow("odd", []term{{0, 2}}, 3, 3)
	found, err = p.solve(t.Context(), path, nil, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, infeasible, found.status)
	assert.Nil(t, found.values)

	p = &program{}
	found, err = p.solve(t.Context(), path, nil, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, optimal, found.status)

	p.setObjective([]term{{p.addVariable("", 0, math.Inf(1), true), -1}}, 0)
	_, err = p.solve(t.Context(), path, nil, solvers.Options{})
	assert.ErrorContains(t, err, "nbounded")
}

func TestHiGHSStopsWithItsIncumbentAndBound(t *testing.T) {
	path := installedHiGHS(t)
	expectNoFilesLeft(t)
	type limit func(time.Duration) (context.Context, context.CancelFunc)
	for name, limit := range map[string]limit{
		"no deadline": func(time.Duration) (context.Context, context.CancelFunc) { return context.WithCancel(t.Context()) },
		"deadline": func(after time.Duration) (context.Context, context.CancelFunc) {
			return context.WithTimeout(t.Context(), after)
		},
		"cancelled": func(after time.Duration) (context.Context, context.CancelFunc) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			time.AfterFunc(after, cancel)
			return ctx, cancel
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, start := marketSplit()
			var found outcome
			gained := func() bool {
				return found.values != nil && p.objectiveAt(found.values) < p.objectiveAt(start) && found.bound > 0
			}
			// On a busy machine, HiGHS takes longer to find anything.
			for after := time.Second; !gained() && after < time.Minute; after *= 2 {
				ctx, cancel := limit(after)
				var err error
				found, err = p.solve(ctx, path, start, solvers.Options{Threads: 1})
				cancel()
				require.NoError(t, err)
			}
			assert.Equal(t, stopped, found.status)
			require.NotNil(t, found.values)
			assert.Less(t, p.objectiveAt(found.values), p.objectiveAt(start))
			assert.GreaterOrEqual(t, found.bound, 99.99)
			assert.Less(t, found.bound, p.objectiveAt(found.values))
		})
	}
}

func TestHiGHSTakesTheStart(t *testing.T) {
	path := installedHiGHS(t)
	p, start := marketSplit()
	log := filepath.Join(t.TempDir(), "log")
	_, err := p.solve(t.Context(), scriptedHiGHS(t, `"`+path+`" "$@" --time_limit 0.3 > "`+log+`"`), start, solvers.Options{})
	require.NoError(t, err)
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(text), "MIP start solution is feasible")
}

func TestAHiGHSThatOverrunsIsKilled(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	path := scriptedHiGHS(t, `
printf 'Objective 5\n# Columns 2\nx0_ 5\nx1_one 1\nObjective 4\n# Columns 2\nx0_ 4' > improving.sol
echo ' L      12       3         4  12.50%   3.5             5                 30.00%       10      2      0       100     0.1s'
echo $$ > "`+pidFile+`"
exec sleep 600`)
	expectNoFilesLeft(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pid := make(chan int, 1)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			text, _ := os.ReadFile(pidFile)
			if number, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
				pid <- number
				cancel()
			}
		}
	}()
	p := &program{}
	p.addVariable("", 0, 50, true)
	found, err := p.solve(ctx, path, nil, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, []float64{5}, found.values, "the solution that was cut off is dropped")
	assert.InDelta(t, 3.5, found.bound, 1e-7)
	process, err := os.FindProcess(<-pid)
	require.NoError(t, err)
	assert.Error(t, process.Signal(syscall.Signal(0)))
}

func TestAHiGHSThatDiesIsReported(t *testing.T) {
	expectNoFilesLeft(t)
	for script, want := range map[string]string{
		"echo solving; kill -9 $$":                  `(signal: killed), after printing "solving"`,
		"echo 'ERROR: no memory'; echo; exit 3":     `(exit status 3), after printing "ERROR: no memory"`,
		"true":                                      "HiGHS ended with no answer",
		"yes | tr -d '\\n' | head -c 3000000; echo": `after printing "yyy`,
		"echo nonsense > final.sol":                 "HiGHS ended with no answer",
		optimum("7 -6.75 -2"):                       "cut off",
		optimum("7 -6.75 -2 2.5 -4 NaN 1"):          "does not fit its model",
		optimum("7 -Inf -2 2.5 -4 0 1"):             "does not fit its model",
		optimum("7 0 -2 2.5 -4 0 1"):                "does not fit its model",
		optimum("6.5 -6.25 -2 2.5 -4 0 1"):          "does not fit its model",
	} {
		_, err := awkwardProgram().solve(t.Context(), scriptedHiGHS(t, script), nil, solvers.Options{})
		require.ErrorContains(t, err, want, script)
		assert.Less(t, len(err.Error()), 400)
	}
	_, err := awkwardProgram().solve(t.Context(), scriptedHiGHS(t, optimum("7 -6.75 -2 2.5 -4 0 1")), nil, solvers.Options{})
	assert.NoError(t, err)
}

// optimum is a script that calls some values of the variables optimal.
func optimum(values string) string {
	return `{ printf 'Model status\nOptimal\n# Columns 7\n'; printf 'x %s\n' ` + values + `; } > final.sol`
}

func TestNoRoomForTheFilesIsReported(t *testing.T) {
	path := scriptedHiGHS(t, "true")
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, err := awkwardProgram().solve(t.Context(), path, nil, solvers.Options{})
	assert.ErrorContains(t, err, "making a folder for HiGHS")
}

// The test runs itself as the process that is killed. The stand-in for HiGHS holds a pipe open while it lives.
func TestAKilledProcessLeavesNoHiGHSAndNoFiles(t *testing.T) {
	const variable = "STOWAGE_TEST_HIGHS"
	if path := os.Getenv(variable); path != "" {
		_, err := awkwardProgram().solve(t.Context(), path, nil, solvers.Options{})
		t.Fatal("it was not killed: ", err)
	}
	folder, pipe := t.TempDir(), filepath.Join(t.TempDir(), "pipe")
	path := scriptedHiGHS(t, `exec sleep 600 > "`+pipe+`"`)
	require.NoError(t, exec.Command("mkfifo", pipe).Run())
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+path, "TMPDIR="+folder)
	require.NoError(t, victim.Start())
	alive, err := os.Open(pipe)
	require.NoError(t, err)
	defer alive.Close()
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, files, 1)

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())
	_, err = io.ReadAll(alive)
	require.NoError(t, err)
	files, err = os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestAMissingHiGHSSaysHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, path := range []string{"", filepath.Join(t.TempDir(), "highs")} {
		_, err := findHiGHS(path)
		require.ErrorIs(t, err, ErrNoHiGHS)
		assert.ErrorContains(t, err, "conda install")
		assert.NotContains(t, err.Error(), "\n")
	}
}
