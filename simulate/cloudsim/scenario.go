// Package cloudsim repeats the PlanetLab experiment of CloudSim 3.0.3, quirks included, so that a
// policy's figures can be set beside those in the literature. It is not physically sound: it deletes
// idle VMs, lets migrations ignore memory, and switches hosts on and off for nothing.
package cloudsim

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/beloglazov"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	referenceHosts = 800
	coresPerHost   = beloglazov.Cores
	hostMegabytes  = 4096
	// vmsPerHost is how many VMs of 100 Mbit/s a host's link takes in the initial placement.
	vmsPerHost = 10
	// megabytesPerSecond is half of a host's link, which is what each migration gets.
	megabytesPerSecond = 62.5
	stepSeconds        = 300
)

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
		kind := beloglazov.Servers[h%2]
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", h), Capacity: []int64{kind.MHz, hostMegabytes << 20},
			Power: problem.Power{Idle: kind.Watts[0], Peak: kind.Watts[len(kind.Watts)-1]},
		})
		s.Machines = append(s.Machines, simulate.Machine{Watts: slices.Clone(kind.Watts)})
	}
	for vm, name := range names {
		mips, bytes := beloglazov.Size(vm, len(names))
		p.VMs = append(p.VMs, problem.VM{
			Name: name, Demand: []int64{mips, bytes}, MoveSeconds: float64(bytes>>20) / megabytesPerSecond,
		})
		cpu := make([]float32, len(percent[vm]))
		for i, share := range percent[vm] {
			cpu[i] = float32(float64(share) * float64(mips) / 100)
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
