package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// packingRun is a solver on those files of a public folder that match a pattern.
type packingRun struct {
	solver, pattern string
	limit           time.Duration
	threads         int
}

func measureRuns(b *testing.B, folder string, runs ...packingRun) {
	folder = public(b, folder)
	for _, run := range runs {
		b.Run(fmt.Sprintf("%s/%s/%v/threads=%d", run.pattern, run.solver, run.limit, run.threads), func(b *testing.B) {
			o := options(b, run.limit)
			o.Threads = run.threads
			measureAll(b, solverNamed(b, run.solver), findFiles(b, folder, run.pattern), o)
		})
	}
}

func BenchmarkVectorPacking(b *testing.B) {
	measureRuns(b, "vbp",
		packingRun{"auto", "*_0.vbp", time.Second, 1},
		packingRun{"auto", "*_0.vbp", 600 * time.Millisecond, 2},
		packingRun{"auto", "*_0.vbp", 50 * time.Millisecond, 1},
		packingRun{"auto", "*_1.vbp", time.Second, 1},
		packingRun{"auto", "*_2.vbp", time.Second, 1})
}

func BenchmarkGeneticPacking(b *testing.B) {
	measureRuns(b, "vbp", packingRun{"gga", "*_0.vbp", 100 * time.Millisecond, 1}, packingRun{"blemo", "*_0.vbp", 50 * time.Millisecond, 1})
}

// BenchmarkExactPacking takes the instances of 20 items in 3 dimensions.
func BenchmarkExactPacking(b *testing.B) {
	for _, solver := range []string{"bnb", "mip", "arcflow"} {
		measureRuns(b, "vbp", packingRun{solver, "*_20_3_*.vbp", 3 * time.Second, 1})
	}
}

func BenchmarkVMP(b *testing.B) {
	for _, set := range []string{"A", "B", "C"} {
		measureRuns(b, "vmp", packingRun{"auto", "VMP_" + set + "*", time.Second, 1})
	}
}

// BenchmarkApplications packs Alibaba's long-running applications.
func BenchmarkApplications(b *testing.B) {
	p := load(b, public(b, "alibaba-lra/TClab_dataset_2D.csv"))
	for _, solver := range []string{"auto", "dot", "ffd"} {
		b.Run(solver, func(b *testing.B) { measure(b, solverNamed(b, solver), p, 3*time.Second) })
	}
}

// BenchmarkROADEF solves each set of the contest's instances. Their best.csv has a row for each, which
// starts with its name, its initial cost and the best known cost. The score is the contest's: the cost
// above the best known, as a percentage of the initial cost, summed. With -v it lists each instance's.
func BenchmarkROADEF(b *testing.B) {
	folder := public(b, "roadef")
	rows := readCSV(b, filepath.Join(folder, bestFile))[1:]
	for _, set := range []string{"a", "b"} {
		b.Run("set="+set, func(b *testing.B) {
			var scores []float64
			for b.Loop() {
				scores = nil
				for _, row := range rows {
					if strings.HasPrefix(row[0], set) {
						scores = append(scores, contestScore(b, folder, row))
					}
				}
			}
			require.NotEmpty(b, scores)
			b.ReportMetric(float64(len(scores)), "instances")
			b.ReportMetric(floats.Sum(scores), "score")
			b.ReportMetric(slices.Max(scores), "worst-score")
		})
	}
}

func loadContest(b *testing.B, folder, name string) *problem.Problem {
	return load(b, filepath.Join(folder, "model_"+name+".txt"), filepath.Join(folder, "assignment_"+name+".txt"))
}

func contestScore(b *testing.B, folder string, row []string) float64 {
	p := loadContest(b, folder, row[0])
	initial := p.Goals[0].Value(p, p.Start())
	require.Equal(b, row[1], strconv.FormatFloat(initial, 'f', 0, 64))
	best, err := strconv.ParseFloat(row[2], 64)
	require.NoError(b, err)
	r, err := solvers.Solve(b.Context(), auto.Solver{}, p, options(b, 12*time.Second))
	require.NoError(b, err)
	require.True(b, r.Status.Complete(), row[0])
	score := 100 * (r.Goals[0].Value - best) / initial
	if testing.Verbose() {
		b.Logf("%s: cost %.0f, score %.3f", row[0], r.Goals[0].Value, score)
	}
	return score
}
