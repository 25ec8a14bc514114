package batch

import (
	"context"
	"math"

	"github.com/stowage-solver/stowage/solvers"
)

// Baselines are the classic heuristics. Each gives one schedule.
func Baselines() []Scheduler { return []Scheduler{fcfs{}} }

type fcfs struct{}

func (fcfs) Name() string { return "fcfs" }

func (fcfs) Schedule(_ context.Context, w *Workload, _ solvers.Options) ([]Schedule, error) {
	var runs, running []Run
	free := make([]int, len(w.VMs))
	for v, vm := range w.VMs {
		free[v] = vm.Cores
	}
	idle, now := w.Cores(), 0.0
	for t, task := range w.Tasks {
		for idle < task.Cores {
			first := 0
			for i, run := range running {
				if run.End < running[first].End {
					first = i
				}
			}
			now = running[first].End
			for _, share := range running[first].Shares {
				free[share.VM] += share.Cores
				idle += share.Cores
			}
			running = append(running[:first], running[first+1:]...)
		}
		run, need, speed := Run{Task: t, Start: now}, task.Cores, math.Inf(1)
		for v := range free {
			if cores := min(need, free[v]); cores > 0 {
				run.Shares = append(run.Shares, Share{v, cores})
				free[v] -= cores
				need -= cores
				speed = min(speed, w.VMs[v].Speed)
			}
		}
		idle -= task.Cores
		run.End = now + task.Seconds/speed
		runs, running = append(runs, run), append(running, run)
	}
	return []Schedule{NewSchedule(w, runs)}, nil
}
