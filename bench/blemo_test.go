package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/instances/swf"
	"github.com/stowage-solver/stowage/solvers"
)

// eachLog runs a benchmark on the tasks that ran in each *.swf file of the folder STOWAGE_SWF, or else on generated ones.
func eachLog(b *testing.B, run func(*testing.B, []batch.Task)) {
	folder := os.Getenv("STOWAGE_SWF")
	if folder == "" {
		b.Run("generated", func(b *testing.B) { run(b, generatedTasks(50_000)) })
		return
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.swf"))
	require.NoError(b, err)
	require.NotEmpty(b, paths, "no *.swf file in %s", folder)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(b, err)
		tasks, err := swf.Read(path, data)
		require.NoError(b, err)
		tasks = slices.DeleteFunc(tasks, func(t batch.Task) bool { return t.Seconds <= 0 || t.Cores <= 0 })
		b.Run(filepath.Base(path), func(b *testing.B) { run(b, tasks) })
	}
}

func generatedTasks(n int) []batch.Task {
	random := rand.New(rand.NewPCG(1, 1))
	tasks := make([]batch.Task, n)
	for t := range tasks {
		cores, seconds := math.Pow(1024, random.Float64()), math.Pow(86400, random.Float64())
		tasks[t] = batch.Task{Name: fmt.Sprint(t), Cores: int(cores), Seconds: math.Ceil(seconds)}
	}
	return tasks
}

func onDefaultFleet(tasks []batch.Task) *batch.Workload {
	hosts, vms := batch.DefaultFleet(tasks)
	return &batch.Workload{Tasks: tasks, Hosts: hosts, VMs: vms}
}

// BenchmarkBLEMO gives each ranking 5 s on the first 200 tasks. Gaps are of the front's ends over
// the bounds. Gains over each baseline are those of the shortest schedule, and of the most frugal one
// that is no slower than the baseline. Wide tasks force a large fleet, on which a few long tasks may set the
// bound. So "narrow" takes the first 200 tasks of at most 128 cores; work-share-% is 100 where work sets the bound.
func BenchmarkBLEMO(b *testing.B) {
	eachLog(b, func(b *testing.B, tasks []batch.Task) {
		run := func(name string, tasks []batch.Task) {
			w := onDefaultFleet(tasks[:min(200, len(tasks))])
			for _, s := range []blemo.Scheduler{{}, {NSGA2: true}} {
				b.Run(name+"/"+s.Name(), func(b *testing.B) { reportGains(b, s, w, solvers.Options{TimeLimit: 5 * time.Second}) })
			}
		}
		run("first", tasks)
		run("narrow", slices.DeleteFunc(slices.Clone(tasks), func(t batch.Task) bool { return t.Cores > 128 }))
	})
}

// BenchmarkWholeLog times every scheduler on all the tasks, with no time limit.
func BenchmarkWholeLog(b *testing.B) {
	eachLog(b, func(b *testing.B, tasks []batch.Task) {
		w := onDefaultFleet(tasks)
		for _, s := range append(batch.Baselines(), blemo.Scheduler{}) {
			b.Run(s.Name(), func(b *testing.B) { reportFront(b, s, w, solvers.Options{}) })
		}
	})
}

func reportFront(b *testing.B, s batch.Scheduler, w *batch.Workload, o solvers.Options) []batch.Schedule {
	var result *batch.Result
	for b.Loop() {
		var err error
		result, err = batch.Solve(b.Context(), s, w, o)
		require.NoError(b, err)
	}
	front := result.Front
	var work, rate float64
	for _, task := range w.Tasks {
		work += task.Work()
	}
	for _, vm := range w.VMs {
		rate += float64(vm.Cores) * vm.Speed
	}
	b.ReportMetric(100*work/rate/result.Bounds.Makespan, "work-share-%")
	b.ReportMetric(float64(len(front)), "points")
	b.ReportMetric(100*(front[0].Makespan/result.Bounds.Makespan-1), "makespan-gap-%")
	b.ReportMetric(100*(front[len(front)-1].Energy/result.Bounds.Energy-1), "energy-gap-%")
	return front
}

func reportGains(b *testing.B, s batch.Scheduler, w *batch.Workload, o solvers.Options) {
	front := reportFront(b, s, w, o)
	dominated := 0.0
	for _, baseline := range batch.Baselines() {
		result, err := batch.Solve(b.Context(), baseline, w, solvers.Options{})
		require.NoError(b, err)
		theirs := result.Front[0]
		if slices.ContainsFunc(front, func(ours batch.Schedule) bool {
			return ours.Makespan <= theirs.Makespan && ours.Energy < theirs.Energy ||
				ours.Makespan < theirs.Makespan && ours.Energy <= theirs.Energy
		}) {
			dominated++
		}
		b.ReportMetric(100*(1-front[0].Makespan/theirs.Makespan), baseline.Name()+"-makespan-%")
		frugal := front[0]
		for _, ours := range front {
			if ours.Makespan <= theirs.Makespan {
				frugal = ours
			}
		}
		b.ReportMetric(100*(1-frugal.Energy/theirs.Energy), baseline.Name()+"-energy-%")
	}
	b.ReportMetric(dominated, "dominated")
}
