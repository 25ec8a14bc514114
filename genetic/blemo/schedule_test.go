package blemo_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/solvers"
)

func randomBatch(tasks int) *batch.Workload {
	random := rand.New(rand.NewPCG(1, 2))
	w := &batch.Workload{}
	for t := range tasks {
		w.Tasks = append(w.Tasks, batch.Task{Name: fmt.Sprint(t), Cores: 1 + random.IntN(16), Seconds: float64(1 + random.IntN(1000))})
	}
	w.Hosts, w.VMs = batch.DefaultFleet(w.Tasks)
	return w
}

func TestSchedulerBeatsEveryBaseline(t *testing.T) {
	w := randomBatch(20)
	for _, s := range []blemo.Scheduler{{}, {NSGA2: true}} {
		ours, err := batch.Solve(t.Context(), s, w, solvers.Options{})
		require.NoError(t, err)
		assert.LessOrEqual(t, ours.Bounds.Makespan, ours.Front[0].Makespan)
		assert.LessOrEqual(t, ours.Bounds.Energy, ours.Front[len(ours.Front)-1].Energy)
		for _, baseline := range batch.Baselines() {
			theirs, err := batch.Solve(t.Context(), baseline, w, solvers.Options{})
			require.NoError(t, err)
			assert.True(t, slices.ContainsFunc(ours.Front, func(s batch.Schedule) bool {
				return s.Makespan <= theirs.Front[0].Makespan && s.Energy < theirs.Front[0].Energy
			}), "%s against %s", s.Name(), baseline.Name())
		}
	}
}

func TestSchedulerRepeatsOnAnyThreads(t *testing.T) {
	w := randomBatch(8)
	one, err := batch.Solve(t.Context(), blemo.Scheduler{}, w, solvers.Options{Seed: 7, Threads: 1})
	require.NoError(t, err)
	three, err := batch.Solve(t.Context(), blemo.Scheduler{}, w, solvers.Options{Seed: 7, Threads: 3})
	require.NoError(t, err)
	assert.Equal(t, one, three)
}

func TestSchedulerAnswersAfterItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := batch.Solve(ctx, blemo.Scheduler{}, randomBatch(3000), solvers.Options{})
	require.NoError(t, err)
	assert.Len(t, result.Front[0].Runs, 3000)
}

func ExampleScheduler() {
	w := &batch.Workload{
		Tasks: []batch.Task{{Name: "a", Cores: 1, Seconds: 3600}, {Name: "b", Cores: 1, Seconds: 7200}},
		Hosts: []batch.Host{{Name: "new", Cores: 1, BusyWatts: 60}, {Name: "old", Cores: 1, BusyWatts: 10}},
		VMs:   []batch.VM{{Name: "fast", Host: 0, Cores: 1, Speed: 2}, {Name: "slow", Host: 1, Cores: 1, Speed: 1}},
	}
	result, err := batch.Solve(context.Background(), blemo.Scheduler{}, w, solvers.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, s := range result.Front {
		fmt.Printf("%.0f s, %.2f kWh\n", s.Makespan, s.Energy)
	}
	// Output:
	// 3600 s, 0.07 kWh
	// 7200 s, 0.05 kWh
	// 10800 s, 0.03 kWh
}

func TestACancelledRunOnManyKindsStillGivesASchedule(t *testing.T) {
	w := &batch.Workload{Hosts: []batch.Host{{Name: "host", Cores: 20, BusyWatts: 2, IdleWatts: 1}}}
	for i := range 20 {
		w.VMs = append(w.VMs, batch.VM{Name: "vm", Cores: 1, Speed: float64(1 + i)})
		w.Tasks = append(w.Tasks, batch.Task{Name: "task", Cores: 1 + i, Seconds: 10})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := batch.Solve(ctx, blemo.Scheduler{}, w, solvers.Options{})
	require.NoError(t, err)
	require.Len(t, result.Front[0].Runs, 20)
}
