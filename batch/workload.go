// Package batch schedules parallel tasks on a fleet of VMs, for a short makespan and little energy.
//
// Every task is ready at time 0. It holds its cores from start to end, may take them from several
// VMs, and runs at the speed of its slowest core. Every core of every host draws its busy power while
// a task holds it, and its idle power for the rest of the makespan.
//
// Call [Solve] with any [Scheduler]. It checks every schedule before you see it.
package batch

import (
	"errors"
	"fmt"
)

// Limits of a workload. [Workload.Validate] refuses one that passes them.
const (
	MaxTasks = 1_000_000
	// MaxVMs also limits the hosts.
	MaxVMs = 100_000
	// MaxKinds is the most kinds of VM: see [Kind].
	MaxKinds = 256
	// MaxCores is the most cores of one host.
	MaxCores = 1_000_000
	// MaxSeconds is the longest run time, about 31 years.
	MaxSeconds = 1e9
	MinSpeed   = 1e-6
	MaxSpeed   = 1e6
	MaxWatts   = 1e6
)

// JoulesPerKWh converts watts times seconds to the unit of [Schedule.Energy].
const JoulesPerKWh = 3.6e6

// Task is a job that needs all of its cores at once.
type Task struct {
	Name  string
	Cores int
	// Seconds is the run time at speed 1.
	Seconds float64
}

// Work is in core-seconds at speed 1.
func (t Task) Work() float64 { return float64(t.Cores) * t.Seconds }

// Host is a machine. It is on for the whole makespan.
type Host struct {
	Name  string
	Cores int
	// BusyWatts and IdleWatts are the power of one core.
	BusyWatts, IdleWatts float64
}

// VM has some of a host's cores to itself.
type VM struct {
	Name string
	// Host is an index into [Workload.Hosts].
	Host  int
	Cores int
	// Speed divides a task's run time.
	Speed float64
}

// Workload is a batch of tasks and the fleet that runs them.
type Workload struct {
	Tasks []Task
	Hosts []Host
	VMs   []VM
}

// Cores counts the cores of all the VMs.
func (w *Workload) Cores() int {
	cores := 0
	for _, vm := range w.VMs {
		cores += vm.Cores
	}
	return cores
}

// IdleWatts is the power of the fleet when no task runs.
func (w *Workload) IdleWatts() float64 {
	watts := 0.0
	for _, host := range w.Hosts {
		watts += float64(host.Cores) * host.IdleWatts
	}
	return watts
}

// ExtraWatts is how much more one core of a VM draws when busy than when idle.
func (w *Workload) ExtraWatts(vm int) float64 {
	host := &w.Hosts[w.VMs[vm].Host]
	return host.BusyWatts - host.IdleWatts
}

// Validate reports the first fault of a workload. A task that cannot run is no fault: [Solve] sets it aside.
func (w *Workload) Validate() error {
	switch {
	case len(w.Tasks) > MaxTasks:
		return fmt.Errorf("%d tasks are more than the limit of %d", len(w.Tasks), MaxTasks)
	case len(w.VMs) > MaxVMs || len(w.Hosts) > MaxVMs:
		return fmt.Errorf("the fleet has %d hosts and %d VMs; the limit is %d of each", len(w.Hosts), len(w.VMs), MaxVMs)
	case len(w.VMs) == 0:
		return errors.New("the fleet has no VMs")
	}
	for _, task := range w.Tasks {
		if !(task.Seconds <= MaxSeconds) {
			return fmt.Errorf("task %q: the run time is %g s; it must be at most %g s", task.Name, task.Seconds, MaxSeconds)
		}
	}
	for _, host := range w.Hosts {
		if host.Cores < 1 || host.Cores > MaxCores {
			return fmt.Errorf("host %q has %d cores; it must have 1 to %d", host.Name, host.Cores, MaxCores)
		}
		if !(0 <= host.IdleWatts && host.IdleWatts <= host.BusyWatts && host.BusyWatts <= MaxWatts) {
			return fmt.Errorf("host %q draws %g W idle and %g W busy; both must be from 0 to %g, and idle no more than busy",
				host.Name, host.IdleWatts, host.BusyWatts, MaxWatts)
		}
	}
	given := make([]int, len(w.Hosts))
	for _, vm := range w.VMs {
		switch {
		case vm.Host < 0 || vm.Host >= len(w.Hosts):
			return fmt.Errorf("VM %q is on no host of the fleet", vm.Name)
		case vm.Cores < 1:
			return fmt.Errorf("VM %q has %d cores; it must have at least 1", vm.Name, vm.Cores)
		case !(MinSpeed <= vm.Speed && vm.Speed <= MaxSpeed):
			return fmt.Errorf("VM %q has speed %g; it must be from %g to %g", vm.Name, vm.Speed, MinSpeed, MaxSpeed)
		}
		host := w.Hosts[vm.Host]
		if left := host.Cores - given[vm.Host]; vm.Cores > left {
			return fmt.Errorf("VM %q needs %d cores, but host %q has %d of its %d left", vm.Name, vm.Cores, host.Name, left, host.Cores)
		}
		given[vm.Host] += vm.Cores
	}
	if kinds := len(w.Kinds()); kinds > MaxKinds {
		return fmt.Errorf("the VMs have %d different pairs of speed and power; the limit is %d, so round them", kinds, MaxKinds)
	}
	return nil
}
