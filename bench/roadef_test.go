package bench

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/problem"
)

// BenchmarkROADEF solves the contest's instances in the folder STOWAGE_ROADEF. Its best.csv has a row
// for each, which starts with its name, its initial cost and the best known cost. The score is the
// contest's: the cost above the best known, as a percentage of the initial cost.
func BenchmarkROADEF(b *testing.B) {
	folder := os.Getenv("STOWAGE_ROADEF")
	if folder == "" {
		b.Skip("set STOWAGE_ROADEF to a folder of the contest's files")
	}
	table, err := os.ReadFile(filepath.Join(folder, "best.csv"))
	require.NoError(b, err)
	rows, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	require.NoError(b, err)
	for _, row := range rows[1:] {
		b.Run(row[0], func(b *testing.B) {
			instance, err := instances.Load(nil, filepath.Join(folder, "model_"+row[0]+".txt"), filepath.Join(folder, "assignment_"+row[0]+".txt"))
			require.NoError(b, err)
			p := instance.Problem
			initial := p.Goals[0].Value(p, p.Start())
			require.Equal(b, row[1], strconv.FormatFloat(initial, 'f', 0, 64))
			best, err := strconv.ParseFloat(row[2], 64)
			require.NoError(b, err)
			r := measure(b, defaultSolver(b), p, 12*time.Second)
			verdict, err := problem.Check(p, r.Placement)
			require.NoError(b, err)
			require.True(b, verdict.Complete())
			b.ReportMetric(r.Goals[0].Value, "cost")
			b.ReportMetric(100*(r.Goals[0].Value-best)/initial, "score")
		})
	}
}
