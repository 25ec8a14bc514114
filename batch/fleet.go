package batch

import "fmt"

// instanceTypes are modelled on cloud instance families. The figures are illustrative: a faster
// core draws more for the same work.
var instanceTypes = []struct {
	name                        string
	speed, busyWatts, idleWatts float64
}{
	{"compute", 1.5, 18, 1.5},
	{"general", 1.25, 11, 1},
	{"economy", 1, 6, 0.5},
}

// DefaultFleet makes an EC2-like fleet for some tasks, with as many compute, general and economy
// cores. The widest task fits. Where that allows, the fleet is small enough that the total work takes
// about twice as long as the longest task does on the slowest cores, or longer.
func DefaultFleet(tasks []Task) ([]Host, []VM) {
	const (
		vmsPerHost = 2
		mostVMs    = 32 // of each type
		mostCores  = mostVMs * MaxCores / vmsPerHost
	)
	widest, longest, work := 1, 0.0, 0.0
	for _, task := range tasks {
		if task.Cores > 0 && task.Cores <= mostCores && task.Seconds > 0 && task.Seconds <= MaxSeconds {
			widest = max(widest, task.Cores)
			longest = max(longest, task.Seconds)
			work += task.Work()
		}
	}
	speeds := 0.0
	for _, kind := range instanceTypes {
		speeds += kind.speed
	}
	// No type needs more cores than let the widest task run on it alone, at full speed.
	cores := widest
	if longest > 0 {
		cores = min(widest, int(work/(2*longest*speeds)))
	}
	cores = max(cores, (widest+len(instanceTypes)-1)/len(instanceTypes))
	size := 1
	for size < 64 && size*8 <= cores || size*mostVMs < cores {
		size = min(2*size, MaxCores/vmsPerHost)
	}
	var hosts []Host
	var vms []VM
	for _, kind := range instanceTypes {
		for i := 0; i*size < cores; i++ {
			if i%vmsPerHost == 0 {
				name := fmt.Sprintf("%s-host-%d", kind.name, i/vmsPerHost+1)
				hosts = append(hosts, Host{Name: name, BusyWatts: kind.busyWatts, IdleWatts: kind.idleWatts})
			}
			hosts[len(hosts)-1].Cores += size
			vms = append(vms, VM{Name: fmt.Sprintf("%s-%d", kind.name, i+1), Host: len(hosts) - 1, Cores: size, Speed: kind.speed})
		}
	}
	return hosts, vms
}
