// Package headroom asks whether a placement survives the loss of hosts, and makes solvers keep
// enough spare for it.
//
// A placement survives a loss if the VMs of the lost hosts can restart on the other hosts that are
// on, under all rules and without moving anything else. That is shown by packing them.
package headroom

import (
	"cmp"
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

// ClusterLabel is the host label that divides a fleet into clusters. VMs restart in their own.
const ClusterLabel = "cluster"

// MaxSpare limits [Need.Spare].
const MaxSpare = 1000

// Need is the loss to survive, in each cluster.
type Need struct {
	// Spare is how many hosts, or domains, may be lost at once.
	Spare int
	// Per is the host label, such as zone or rack, whose whole domains are lost. Empty means hosts.
	Per string
}

// String describes the loss, as in "the loss of any 2 zones".
func (n Need) String() string {
	if noun := cmp.Or(n.Per, "host"); n.Spare != 1 {
		return fmt.Sprintf("the loss of any %d %ss", n.Spare, noun)
	}
	return "the loss of any one " + cmp.Or(n.Per, "host")
}

// Verdict says whether a placement survives.
type Verdict string

// The verdicts.
const (
	// Survives is proved, for every such loss.
	Survives Verdict = "survives"
	// Fails is proved, by a loss.
	Fails Verdict = "fails"
	// Unknown means that time ran out, or that there were too many losses to try and none tried fails.
	Unknown Verdict = "unknown"
)

// Report is the judgement of a placement.
type Report struct {
	Need    Need
	Verdict Verdict
	// Failures has the first loss found in each cluster that is not survived.
	Failures []Failure
	// Bound lists the VMs that the rules let run nowhere but where they are. No spare can help them,
	// so the verdict leaves them out.
	Bound []problem.VMID
	// Summary says all this in a line or two, in the user's names.
	Summary string
}

// Failure is a loss that is not survived.
type Failure struct {
	// Cluster is empty if the fleet is not divided.
	Cluster string
	Lost    []problem.HostID
	// VM is one that cannot restart beside the others.
	VM problem.VMID
	// Message says what is lost and what then goes wrong.
	Message string

	// loss and cause are the two halves of Message.
	loss, cause string
}
