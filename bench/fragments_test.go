package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/problem"
)

// BenchmarkFragments lowers the fragments of each of ByteDance's snapshots in the folder
// STOWAGE_BYTEDANCE, and of four copies of it pooled, under limits of moves and none.
func BenchmarkFragments(b *testing.B) {
	folder := os.Getenv("STOWAGE_BYTEDANCE")
	if folder == "" {
		b.Skip("set STOWAGE_BYTEDANCE to a folder of ByteDance's snapshots")
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.json"))
	require.NoError(b, err)
	require.NotEmpty(b, files)
	for _, file := range files {
		instance, err := instances.Load(nil, file)
		require.NoError(b, err)
		for _, c := range []struct{ copies, moves int }{{1, 50}, {1, 100}, {1, len(instance.Problem.VMs)}, {4, 200}, {4, 400}} {
			b.Run(fmt.Sprintf("%s/copies=%d/moves=%d", filepath.Base(file), c.copies, c.moves), func(b *testing.B) {
				p := pooledCopies(instance.Problem, c.copies)
				p.MaxMoves = &c.moves
				r := measure(b, defaultSolver(b), p, 5*time.Second)
				b.ReportMetric(r.Goals[0].Value, "fragments")
				b.ReportMetric(r.Goals[0].Bound, "fragments-bound")
				b.ReportMetric(r.Goals[1].Value, "moves")
			})
		}
	}
}

// pooledCopies repeats a problem's hosts and running VMs. Its rules bind only the first copy.
func pooledCopies(from *problem.Problem, copies int) *problem.Problem {
	p := *from
	p.Hosts, p.VMs = slices.Repeat(from.Hosts, copies), slices.Repeat(from.VMs, copies)
	p.Current, p.CurrentCells = slices.Repeat(from.Current, copies), slices.Repeat(from.CurrentCells, copies)
	for h := range p.Hosts {
		p.Hosts[h].Name = fmt.Sprint("host-", h)
	}
	for vm := range p.VMs {
		p.VMs[vm].Name = fmt.Sprint("vm-", vm)
		p.Current[vm] += problem.HostID(vm / len(from.VMs) * len(from.Hosts))
	}
	return &p
}
