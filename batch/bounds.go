package batch

// Bounds are values that no schedule goes below.
type Bounds struct {
	// Makespan is in seconds, and Energy in kWh.
	Makespan, Energy float64
}

func lowerBounds(w *Workload) Bounds {
	var work, rate float64
	for _, task := range w.Tasks {
		work += float64(task.Cores) * task.Seconds
	}
	for _, vm := range w.VMs {
		rate += float64(vm.Cores) * vm.Speed
	}
	return Bounds{work / rate, work / rate * w.IdleWatts() / JoulesPerKWh}
}
