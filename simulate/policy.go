package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

	// running is kept by [Run], and is nil in a cluster that was filled by hand.
	running []problem.VMID
}

// Running lists the VMs that have a host, in rising order. In a replay that takes no time, however
// many VMs have left or are yet to come.
func (c *Cluster) Running() []problem.VMID {
	if c.running != nil {
		return c.running
	}
	running := make([]problem.VMID, 0, len(c.Host))
	for vm, h := range c.Host {
		if h != problem.NoHost {
			running = append(running, problem.VMID(vm))
		}
	}
	return running
}

// Sync puts each VM of a state from [Fleet.Reservations] where it is now, and returns those that it had to move.
func (c *Cluster) Sync(s *problem.State) (moved []problem.VMID) {
	for h := range problem.HostID(s.Hosts()) {
		for _, u := range s.Residents(h) {
			if c.Host[u] == problem.NoHost {
				moved = append(moved, problem.VMID(u))
			}
		}
	}
	for _, vm := range c.Running() {
		if s.Host(problem.Unit(vm)) != c.Host[vm] {
			moved = append(moved, vm)
		}
	}
	for _, vm := range moved {
		s.Move(problem.Unit(vm), c.Host[vm])
	}
	return moved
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
	// Caps limits the CPU that each VM is given. With nil, a host shares all that it has. The policy
	// may use the slice again in its next decision.
	Caps []float64
}

// Ask returns a policy's decision, or an error if the context has ended or the decision makes no sense.
func (c *Cluster) Ask(ctx context.Context, policy Policy) (Decision, error) {
	d, err := policy.Decide(ctx, c)
	if err = cmp.Or(ctx.Err(), err, c.validate(d)); err != nil {
		return Decision{}, fmt.Errorf("policy %s, step %d: %w", policy.Name(), c.Now, err)
	}
	return d, nil
}

func (c *Cluster) validate(d Decision) error {
	for _, move := range d.Moves {
		if move.VM < 0 || int(move.VM) >= len(c.Host) || move.To < 0 || int(move.To) >= len(c.Machines) {
			return fmt.Errorf("it moves VM %d to host %d, and one of them does not exist", move.VM, move.To)
		}
	}
	bad := func(vm problem.VMID) bool { return !(d.Caps[vm] >= 0) }
	if d.Caps != nil && (len(d.Caps) != len(c.Host) || slices.ContainsFunc(c.Running(), bad) || slices.ContainsFunc(c.Waiting, bad)) {
		return fmt.Errorf("it must give none or %d caps, of 0 or more", len(c.Host))
	}
	return nil
}

// Policy manages one cluster over time, and may remember what it has seen. It is for one goroutine.
type Policy interface {
	Name() string
	Decide(ctx context.Context, c *Cluster) (Decision, error)
}
