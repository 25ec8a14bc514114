// Package cloudsim repeats the PlanetLab experiment of CloudSim 3.0.3, quirks included, so that a
// policy's figures can be set beside those in the literature. It is not physically sound: it deletes
// idle VMs, lets migrations ignore memory, and switches hosts on and off for nothing.
package cloudsim

import (
	"context"
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	referenceHosts = 800
	coresPerHost   = 2
	hostMegabytes  = 4096
	// vmsPerHost is how many VMs of 100 Mbit/s a host's link takes in the initial placement.
	vmsPerHost = 10
	// megabytesPerSecond is half of a host's link, which is what each migration gets.
	megabytesPerSecond = 62.5
	stepSeconds        = 300
)

// hostTypes are the HP ProLiant ML110 G4 and G5, with their SPECpower curves.
var hostTypes = [...]struct {
	coreMIPS int64
	watts    []float64
}{
	{1860, []float64{86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117}},
	{2660, []float64{93.7, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135}},
}

var vmTypes = [...]struct{ mips, megabytes int64 }{{2500, 870}, {2000, 1740}, {1000, 1740}, {500, 613}}

// Scenario returns the reference fleet with a VM for each name, whose series gives the percentage of
// its CPU that it uses every five minutes. The order of the names decides the VMs' sizes. There are
// 800 hosts, or two for every three VMs where there are more than 1,600 VMs.
func Scenario(names []string, percent [][]float32) *simulate.Scenario {
	p := &problem.Problem{Resources: []problem.Resource{{Name: "cpu"}, {Name: "memory", Bytes: true}}}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: stepSeconds}}
	hosts := referenceHosts
	if len(names) > 2*referenceHosts {
		hosts = len(names) * 2 / 3
	}
	for h := range hosts {
		kind := hostTypes[h%len(hostTypes)]
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", h), Capacity: []int64{coresPerHost * kind.coreMIPS, hostMegabytes << 20},
			Power: problem.Power{Idle: kind.watts[0], Peak: kind.watts[len(kind.watts)-1]},
		})
		s.Machines = append(s.Machines, simulate.Machine{Watts: kind.watts})
	}
	block := (len(names) + len(vmTypes) - 1) / len(vmTypes)
	for vm, name := range names {
		kind := vmTypes[vm/block]
		p.VMs = append(p.VMs, problem.VM{
			Name: name, Demand: []int64{kind.mips, kind.megabytes << 20}, MoveSeconds: float64(kind.megabytes) / megabytesPerSecond,
		})
		cpu := make([]float32, len(percent[vm]))
		for i, share := range percent[vm] {
			cpu[i] = float32(float64(share) * float64(kind.mips) / 100)
		}
		s.Loads = append(s.Loads, simulate.Load{CPU: cpu})
	}
	return s
}

// initialHosts places the VMs in order at their full size, with memory enforced. Each goes where the
// draw above idle is then least, or with firstFit on the first host that takes it.
func initialHosts(ctx context.Context, s *simulate.Scenario, firstFit bool) ([]problem.HostID, error) {
	state, load := s.Reservations(), make([]float64, len(s.Machines))
	for vm := range problem.VMID(len(s.Loads)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		size, best, least := s.Size(vm), problem.NoHost, math.Inf(1)
		for h := range problem.HostID(len(load)) {
			capacity, machine := s.Capacity(h), &s.Machines[h]
			if size > capacity/coresPerHost || load[h]+size > capacity || len(state.Residents(h)) >= vmsPerHost {
				continue
			}
			if watts := machine.Draw((load[h]+size)/capacity) - machine.Watts[0]; watts < least && state.Accepts(problem.Unit(vm), h) {
				if best, least = h, watts; firstFit {
					break
				}
			}
		}
		if best == problem.NoHost {
			return nil, fmt.Errorf("VM %q fits on no host at its full size", s.Problem.VMs[vm].Name)
		}
		state.Move(problem.Unit(vm), best)
		load[best] += size
	}
	return state.Assignment(), nil
}
