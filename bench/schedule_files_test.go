package bench

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/instances/taskfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/solvers"
)

// BenchmarkScheduleFiles reads an SWF log, and writes the page of its schedule.
func BenchmarkScheduleFiles(b *testing.B) {
	for _, jobs := range []int{200, 100_000} {
		var log []byte
		for job := range jobs {
			log = fmt.Appendf(log, "%d 0 0 %d %d -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n", job+1, 1+job*7919%3600, 1<<(job%7))
		}
		read := func(b *testing.B) *batch.Workload {
			w, err := taskfile.Load(bytes.NewReader(log), "-")
			require.NoError(b, err)
			return w
		}
		b.Run(fmt.Sprint("read/", jobs), func(b *testing.B) {
			for b.Loop() {
				read(b)
			}
		})
		b.Run(fmt.Sprint("page/", jobs), func(b *testing.B) {
			w := read(b)
			w.Hosts, w.VMs = batch.DefaultFleet(w.Tasks)
			result, err := batch.Solve(b.Context(), batch.Baselines()[0], w, solvers.Options{})
			require.NoError(b, err)
			for b.Loop() {
				require.NoError(b, report.WriteSchedule(io.Discard, "", render.Batch{Workload: w, Result: result}))
			}
		})
	}
}
