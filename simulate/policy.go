package simulate

import (
	"context"

	"github.com/stowage-solver/stowage/problem"
)

// Cluster is all that a policy may know: the present and the past. Policies do not change it.
type Cluster struct {
	*Fleet
	// Now counts the steps that are over.
	Now int
	// Host gives each VM's host. It is NoHost for one that waits, has left or is yet to come.
	Host []problem.HostID
	// Waiting lists the VMs that have arrived and have no host.
	Waiting []problem.VMID
	// History has the CPU that each VM has asked for, oldest first. It is empty for one that has only just arrived.
	History [][]float32
	// Traffic has the rates of the last step, in bytes a second.
	Traffic []problem.Flow
}

// Demand returns the CPU that a VM last asked for, or its size if nothing is known yet.
func (c *Cluster) Demand(vm problem.VMID) float64 {
	if history := c.History[vm]; len(history) > 0 {
		return float64(history[len(history)-1])
	}
	return c.Size(vm)
}

// Move migrates a VM, or starts one that waits.
type Move struct {
	VM problem.VMID
	To problem.HostID
}

// Decision is what a policy wants for the next step. A host is on while it has a VM.
type Decision struct {
	// Moves are made in this order where room allows, and otherwise as soon as it does. One that would
	// break a rule, overdraw a reserved resource or not start within the step is refused.
	Moves []Move
	// Caps limits the CPU that each VM is given. With nil, a host shares all that it has.
	Caps []float64
}

// Policy manages one cluster over time, and may remember what it has seen. It is for one goroutine.
type Policy interface {
	Name() string
	Decide(ctx context.Context, c *Cluster) (Decision, error)
}
