package batch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Check reports the first fault of a schedule for a valid workload: a task that can run and does not
// run exactly once, with all its cores, for as long as its slowest core needs; a VM with more cores in
// use than it has; or a wrong makespan or energy. It shares no code with the schedulers.
func Check(w *Workload, s Schedule) error {
	ran := make([]bool, len(w.Tasks))
	byVM := make([][]coreChange, len(w.VMs))
	busySeconds := make([]float64, len(w.Hosts))
	makespan := 0.0
	for _, run := range s.Runs {
		if run.Task < 0 || run.Task >= len(w.Tasks) {
			return fmt.Errorf("there is no task %d", run.Task)
		}
		if ran[run.Task] {
			return fmt.Errorf("task %q runs twice", w.Tasks[run.Task].Name)
		}
		ran[run.Task] = true
		if err := checkRun(w, run); err != nil {
			return fmt.Errorf("task %q %w", w.Tasks[run.Task].Name, err)
		}
		for _, share := range run.Shares {
			byVM[share.VM] = append(byVM[share.VM], coreChange{run.Start, share.Cores}, coreChange{run.End, -share.Cores})
			busySeconds[w.VMs[share.VM].Host] += float64(share.Cores) * (run.End - run.Start)
		}
		makespan = max(makespan, run.End)
	}
	fleetCores := 0
	for v, vm := range w.VMs {
		fleetCores += vm.Cores
		if err := checkCapacity(vm, byVM[v]); err != nil {
			return err
		}
	}
	for t, task := range w.Tasks {
		if !ran[t] && task.Seconds > 0 && task.Cores > 0 && task.Cores <= fleetCores {
			return fmt.Errorf("task %q never runs", task.Name)
		}
	}
	if s.Makespan != makespan {
		return fmt.Errorf("the makespan is %g s, not %g s", makespan, s.Makespan)
	}
	energy := 0.0
	for h, host := range w.Hosts {
		idleSeconds := float64(host.Cores)*makespan - busySeconds[h]
		energy += (busySeconds[h]*host.BusyWatts + idleSeconds*host.IdleWatts) / JoulesPerKWh
	}
	if !(math.Abs(s.Energy-energy) <= 1e-9*energy) {
		return fmt.Errorf("the energy is %g kWh, not %g kWh", energy, s.Energy)
	}
	return nil
}

func checkRun(w *Workload, run Run) error {
	task := w.Tasks[run.Task]
	cores, slowest := 0, math.Inf(1)
	for _, share := range run.Shares {
		if share.VM < 0 || share.VM >= len(w.VMs) || share.Cores < 1 || share.Cores > w.VMs[share.VM].Cores {
			return fmt.Errorf("takes %d cores of VM %d, which the fleet does not offer", share.Cores, share.VM)
		}
		cores += share.Cores
		slowest = min(slowest, w.VMs[share.VM].Speed)
	}
	if cores != task.Cores {
		return fmt.Errorf("has %d cores and needs %d", cores, task.Cores)
	}
	if !(0 <= run.Start && run.Start <= run.End) {
		return fmt.Errorf("runs from %g s to %g s", run.Start, run.End)
	}
	if end := run.Start + task.Seconds/slowest; !(math.Abs(run.End-end) <= 1e-12*end) {
		return fmt.Errorf("ends at %g s, not %g s", end, run.End)
	}
	return nil
}

type coreChange struct {
	at    float64
	cores int
}

func checkCapacity(vm VM, changes []coreChange) error {
	slices.SortFunc(changes, func(a, b coreChange) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return a.cores - b.cores
	})
	used := 0
	for _, change := range changes {
		used += change.cores
		if used > vm.Cores {
			return fmt.Errorf("VM %q has %d cores, but %d are in use at %g s", vm.Name, vm.Cores, used, change.at)
		}
	}
	return nil
}
