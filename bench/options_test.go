package bench

import (
	"errors"
	"math"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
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
// The gap is that of the first goal. Hosts mean little unless "unsolved" is 0.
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
