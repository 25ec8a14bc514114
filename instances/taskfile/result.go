package taskfile

import (
	"io"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/internal/printable"
)

type resultJSON struct {
	Solver      string        `json:"solver"`
	Interrupted bool          `json:"interrupted,omitempty"`
	Front       []pointJSON   `json:"front"`
	Bounds      pointJSON     `json:"bounds"`
	Chosen      int           `json:"chosen"`
	Fleet       fleetJSON     `json:"fleet"`
	Schedule    []runJSON     `json:"schedule"`
	Skipped     []skippedJSON `json:"skipped"`
}

type pointJSON struct {
	Makespan float64 `json:"makespan"`
	Energy   float64 `json:"energy"`
}

type fleetJSON struct {
	Hosts []hostJSON `json:"hosts"`
}

type hostJSON struct {
	Name      string   `json:"name"`
	Cores     int      `json:"cores"`
	BusyWatts float64  `json:"busy_watts"`
	IdleWatts float64  `json:"idle_watts"`
	VMs       []vmJSON `json:"vms"`
}

type vmJSON struct {
	Name  string  `json:"name"`
	Cores int     `json:"cores"`
	Speed float64 `json:"speed"`
}

type runJSON struct {
	Task  string         `json:"task"`
	Start float64        `json:"start"`
	End   float64        `json:"end"`
	Cores map[string]int `json:"cores"`
}

type skippedJSON struct {
	Task   string `json:"task"`
	Reason string `json:"reason"`
}

// WriteResult writes the front and its chosen schedule as JSON. Its fleet is a file that [Load] reads.
func WriteResult(out io.Writer, w *batch.Workload, result *batch.Result, interrupted bool) error {
	file := resultJSON{
		Solver: result.Solver, Interrupted: interrupted, Chosen: result.Chosen,
		Bounds: pointJSON{result.Bounds.Makespan, result.Bounds.Energy}, Skipped: []skippedJSON{},
	}
	for _, point := range result.Front {
		file.Front = append(file.Front, pointJSON{point.Makespan, point.Energy})
	}
	for _, host := range w.Hosts {
		file.Fleet.Hosts = append(file.Fleet.Hosts, hostJSON{host.Name, host.Cores, host.BusyWatts, host.IdleWatts, []vmJSON{}})
	}
	for _, vm := range w.VMs {
		host := &file.Fleet.Hosts[vm.Host]
		host.VMs = append(host.VMs, vmJSON{vm.Name, vm.Cores, vm.Speed})
	}
	for _, run := range result.Front[result.Chosen].Runs {
		cores := make(map[string]int, len(run.Shares))
		for _, share := range run.Shares {
			cores[w.VMs[share.VM].Name] += share.Cores
		}
		file.Schedule = append(file.Schedule, runJSON{w.Tasks[run.Task].Name, run.Start, run.End, cores})
	}
	for _, skipped := range result.Skipped {
		file.Skipped = append(file.Skipped, skippedJSON{w.Tasks[skipped.Task].Name, skipped.Reason})
	}
	return printable.WriteJSON(out, file)
}
