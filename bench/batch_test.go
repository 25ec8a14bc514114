package bench

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/instances/swf"
	"github.com/stowage-solver/stowage/instances/taskfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/solvers"
)

// eachLog runs a benchmark on the tasks that ran in each public log.
func eachLog(b *testing.B, run func(*testing.B, []batch.Task)) {
	for _, path := range publicFiles(b, "traces/swf", "*.swf") {
		data, err := os.ReadFile(path)
		require.NoError(b, err)
		tasks, err := swf.Read(path, data)
		require.NoError(b, err)
		tasks = slices.DeleteFunc(tasks, func(t batch.Task) bool { return t.Seconds <= 0 || t.Cores <= 0 })
		site, _, _ := strings.Cut(stem(path), "-20") // The year and version follow.
		b.Run(site, func(b *testing.B) { run(b, tasks) })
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
				b.Run(name+"/"+s.Name(), func(b *testing.B) { reportGains(b, s, w, options(b, 5*time.Second)) })
			}
		}
		run("first", tasks)
		run("narrow", slices.DeleteFunc(slices.Clone(tasks), func(t batch.Task) bool { return t.Cores > 128 }))
	})
}

// BenchmarkWholeLog times every scheduler on all the tasks, with no time limit.
func BenchmarkWholeLog(b *testing.B) {
	run := func(b *testing.B, tasks []batch.Task) {
		w := onDefaultFleet(tasks)
		for _, s := range append(batch.Baselines(), blemo.Scheduler{}) {
			b.Run(s.Name(), func(b *testing.B) { reportFront(b, s, w, solvers.Options{}) })
		}
	}
	b.Run("generated", func(b *testing.B) { run(b, generatedTasks(50_000)) })
	b.Run("public", func(b *testing.B) { eachLog(b, run) })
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
