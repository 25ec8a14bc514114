package batch

// Share is some cores of one VM.
type Share struct {
	// VM is an index into [Workload.VMs].
	VM    int
	Cores int
}

// Run says when and where a task runs.
type Run struct {
	// Task is an index into [Workload.Tasks].
	Task int
	// Start and End are in seconds.
	Start, End float64
	// Shares names each VM at most once.
	Shares []Share
}

// Schedule has one run for each task that can run. Those from [Solve] are in the order of the tasks.
type Schedule struct {
	Runs []Run
	// Makespan is when the last task ends, in seconds.
	Makespan float64
	// Energy is in kWh.
	Energy float64
}

// NewSchedule works out the makespan and energy of some runs.
func NewSchedule(w *Workload, runs []Run) Schedule {
	var makespan, joules float64
	for _, run := range runs {
		makespan = max(makespan, run.End)
		for _, share := range run.Shares {
			joules += float64(share.Cores) * w.ExtraWatts(share.VM) * (run.End - run.Start)
		}
	}
	return Schedule{Runs: runs, Makespan: makespan, Energy: (joules + makespan*w.IdleWatts()) / JoulesPerKWh}
}
