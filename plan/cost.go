package plan

import (
	"cmp"
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// costs estimates how long steps take.
type costs struct {
	problem.Migration
	problem *problem.Problem
	// memory is the resource that a migration copies, or -1. Each quantity of it is so many bytes.
	memory       int
	bytesPerUnit float64
}

func newCosts(p *problem.Problem) costs {
	c := costs{Migration: p.Migration.WithDefaults(), problem: p, memory: p.ResourceNamed("memory", "mem", "ram")}
	if c.memory < 0 {
		return c
	}
	resource, largest := p.Resources[c.memory], int64(0)
	for h := range p.Hosts {
		largest = max(largest, p.Hosts[h].Capacity[c.memory])
	}
	// Memory that has no unit is in the one that makes the largest host a real machine.
	c.bytesPerUnit = resource.Amount(1)
	switch amount := resource.Amount(largest); {
	case resource.Bytes || amount >= 1<<26:
	case amount >= 1<<14:
		c.bytesPerUnit *= 1 << 20
	default:
		c.bytesPerUnit *= 1 << 30
	}
	return c
}

// migration estimates a live migration by pre-copy. Each round sends what was dirtied during the
// last, so the data is the memory times 1 + d + d² + ..., where d is the dirty rate over the
// bandwidth. A hypervisor gives up after some rounds and pauses the VM for the rest.
func (c *costs) migration(vm problem.VMID, size []int64) (seconds, bytes float64) {
	const mostRounds, leastSeconds, unknownSeconds = 30, 1, 30
	given := c.problem.VMs[vm].MoveSeconds
	if c.memory < 0 {
		return cmp.Or(given, unknownSeconds), 0
	}
	bytesPerSecond := c.Bandwidth / 8
	dirtied := min(1, cmp.Or(c.problem.VMs[vm].DirtyRate, c.DirtyRate)/bytesPerSecond)
	copies := float64(mostRounds)
	if dirtied < 1 {
		copies = (1 - math.Pow(dirtied, mostRounds)) / (1 - dirtied)
	}
	bytes = math.Round(float64(size[c.memory]) * c.bytesPerUnit * copies)
	// Whole milliseconds keep the times short to print.
	return cmp.Or(given, max(leastSeconds, math.Round(bytes/bytesPerSecond*1000)/1000)), bytes
}

// MigrationSeconds estimates how long each VM takes to migrate.
func MigrationSeconds(p *problem.Problem) []float64 {
	c, seconds := newCosts(p), make([]float64, len(p.VMs))
	for vm := range seconds {
		seconds[vm] = c.step(transferOf(&p.VMs[vm]), problem.VMID(vm), 0, 0, p.VMs[vm].Demand).End
	}
	return seconds
}

// MigrationBytes estimates how much each VM's migration sends.
func MigrationBytes(p *problem.Problem) []float64 {
	c, bytes := newCosts(p), make([]float64, len(p.VMs))
	for vm := range bytes {
		_, bytes[vm] = c.migration(problem.VMID(vm), p.VMs[vm].Demand)
	}
	return bytes
}

func transferOf(vm *problem.VM) Action {
	if vm.Evicted {
		return Evict
	}
	return Migrate
}

// deletion is the time that a VM takes to finish its requests and be deleted.
func (c *costs) deletion(vm problem.VMID) float64 {
	return c.problem.VMs[vm].DrainSeconds + c.DeleteSeconds
}

// step returns a step with its length in End, and what it sends.
func (c *costs) step(action Action, vm problem.VMID, from, to problem.HostID, size []int64) Step {
	step := Step{Action: action, VM: vm, From: from, To: to, Host: problem.NoHost}
	switch action {
	case Migrate:
		step.End, step.Bytes = c.migration(vm, size)
	case Evict:
		step.End = cmp.Or(c.problem.VMs[vm].MoveSeconds, c.problem.VMs[vm].DrainSeconds+c.CreateSeconds)
	case Start:
		step.End = c.CreateSeconds
	case Stop:
		step.End = c.deletion(vm)
	case Resize:
		step.End, step.Size = c.ResizeSeconds, size
	case PowerOn:
		step.End = c.PowerOnSeconds
	case PowerOff:
		step.End = c.PowerOffSeconds
	}
	if action == Resize || vm == NoVM {
		step.From, step.To, step.Host = problem.NoHost, problem.NoHost, to
	}
	return step
}
