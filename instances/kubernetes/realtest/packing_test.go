package realtest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"

	"github.com/stowage-solver/stowage/internal/kubetest"
)

// packingCluster has 100 equal nodes, and 300 pods of apps that lean on CPU or on memory. One app in
// five keeps its replicas on different nodes. The pods come in random order.
func packingCluster(seed uint64) *design {
	d := &design{Rand: rand.New(rand.NewPCG(seed, 2))}
	for i := range 100 {
		d.nodes = append(d.nodes, newNode(i, 7900, 30_000, 110))
	}
	for app := 0; len(d.pods) < 300; app++ {
		milliCPU := []int64{100, 250, 500, 1000, 2000, 3000}[d.IntN(6)]
		mebibytes := milliCPU * []int64{1, 2, 4, 8}[d.IntN(4)]
		for i := range min(2+d.IntN(7), 300-len(d.pods)) {
			pod := newPod(fmt.Sprint("app", app), "default", i, milliCPU, mebibytes)
			if app%5 == 0 {
				repel(pod, pod.Labels["app"], byHost)
			}
			d.pods = append(d.pods, pod)
		}
	}
	d.Shuffle(len(d.pods), func(i, j int) { d.pods[i], d.pods[j] = d.pods[j], d.pods[i] })
	return d
}

func (w *world) nodesUsed() int {
	require.Zero(w.t, len(w.pending), "pods that the scheduler left pending")
	return len(slices.Compact(slices.Sorted(maps.Values(w.home))))
}

// BenchmarkNodesBesideMostAllocated counts nodes, not time. Run it with -benchtime 1x.
//
// On the same pods it reports: the proven lower bound; Stowage, given them all as pending; the
// scheduler's MostAllocated mode, given them one by one; the default scheduler; and what Stowage
// keeps of that spread, with the slack that a freely choosing scheduler needs.
func BenchmarkNodesBesideMostAllocated(b *testing.B) {
	c := start(b, kubetest.MostAllocated("packer"))
	for seed := range uint64(3) {
		b.Run(fmt.Sprint("seed-", seed), func(b *testing.B) {
			d := packingCluster(seed)
			_, packed := build(b, c, &design{nodes: d.nodes, late: d.pods}, "").solve()
			require.Empty(b, packed.Unplaced)
			b.ReportMetric(packed.Goals[0].Bound, "bound")
			b.ReportMetric(float64(nodesOn(packed)), "stowage")
			b.ReportMetric(float64(build(b, c, d, "packer").nodesUsed()), "most-allocated")
			spread := build(b, c, d, core.DefaultSchedulerName)
			b.ReportMetric(float64(spread.nodesUsed()), "default")
			_, consolidated := spread.solve()
			b.ReportMetric(float64(nodesOn(consolidated)), "consolidated")
			b.ReportMetric(0, "ns/op")
		})
	}
}
