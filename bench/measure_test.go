package bench

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

// setting returns the value of an environment variable, or the usual value if it is not set.
func setting[T any](tb testing.TB, name string, usual T, parse func(string) (T, error)) T {
	text := os.Getenv(name)
	if text == "" {
		return usual
	}
	value, err := parse(text)
	require.NoError(tb, err, name)
	return value
}

func options(tb testing.TB, limit time.Duration) solvers.Options {
	return solvers.Options{
		TimeLimit: setting(tb, "STOWAGE_TIME", limit, time.ParseDuration),
		Threads:   setting(tb, "STOWAGE_THREADS", 0, strconv.Atoi),
		Seed:      setting(tb, "STOWAGE_SEED", 0, func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }),
	}
}

func hostsOn(p *problem.Problem, r *solvers.Result) float64 {
	return problem.Hosts.Value(p, r.Placement)
}

// measure times a solver, reports the quality of its last result, and returns that result.
// The value, bound and gap are those of the first goal. Hosts mean little unless "unsolved" is 0.
func measure(b *testing.B, s solvers.Solver, p *problem.Problem, limit time.Duration) *solvers.Result {
	o := options(b, limit)
	b.ReportAllocs()
	var r *solvers.Result
	for b.Loop() {
		var err error
		r, err = solvers.Solve(b.Context(), s, p, o)
		requireAnswer(b, err)
	}
	b.ReportMetric(hostsOn(p, r), "hosts")
	b.ReportMetric(float64(len(r.Unplaced)+len(r.Violations)), "unsolved")
	b.ReportMetric(r.Goals[0].Value, "value")
	if bound := r.Goals[0].Bound; !math.IsInf(bound, 0) {
		b.ReportMetric(bound, "bound")
	}
	if gap := r.Goals[0].Gap(); !math.IsInf(gap, 0) {
		b.ReportMetric(100*gap, "gap-%")
	}
	return r
}

// requireAnswer skips a solver that refuses the problem or lacks HiGHS, and fails on any other error.
func requireAnswer(b *testing.B, err error) {
	if errors.Is(err, solvers.ErrInvalid) || errors.Is(err, mip.ErrNoHiGHS) {
		b.Skip(err)
	}
	if err != nil {
		b.Fatal(err)
	}
}

func solverNamed(b *testing.B, name string) solvers.Solver {
	s, known := catalog.Named(name)
	require.True(b, known, name)
	return s
}

func generated(b *testing.B, family string, vms int) *generate.Instance {
	instance, err := generate.New(family, generate.Options{Seed: 1, VMs: vms})
	require.NoError(b, err)
	return instance
}

func running(b *testing.B, family string, hosts int) *problem.Problem {
	instance, err := generate.New(family, generate.Options{Seed: 7, Hosts: hosts})
	require.NoError(b, err)
	return instance.Problem
}

func load(tb testing.TB, paths ...string) *problem.Problem {
	instance, err := instances.Load(nil, paths...)
	require.NoError(tb, err)
	return instance.Problem
}

// public returns the path of some public data, and skips the benchmark if it is absent.
func public(b *testing.B, name string) string {
	root := os.Getenv("STOWAGE_DATA")
	path := filepath.Join(root, name)
	if _, err := os.Stat(path); root == "" || os.IsNotExist(err) {
		b.Skipf("STOWAGE_DATA names no folder with %s", name)
	}
	return path
}

// publicFiles returns the files of a public folder that match a pattern, of which there must be some.
func publicFiles(b *testing.B, folder, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(public(b, folder), pattern))
	require.NoError(b, err)
	require.NotEmpty(b, paths, "%s has no %s", folder, pattern)
	return paths
}

func readCSV(tb testing.TB, path string) [][]string {
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(tb, err, path)
	require.NotEmpty(tb, rows, path)
	return rows
}
