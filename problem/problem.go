package problem

import "cmp"

// HostID is an index into [Problem.Hosts].
type HostID int32

// VMID is an index into [Problem.VMs].
type VMID int32

// NoHost is the host of a VM that runs nowhere.
const NoHost HostID = -1

// Problem is a fleet, its VMs, the rules that bind them and the goals to reach.
//
// Nothing in Stowage changes a Problem, so equal hosts, VMs and rules may share their slices and
// maps, and many solvers may read one at once.
type Problem struct {
	Resources []Resource
	Hosts     []Host
	VMs       []VM
	// Current gives the host on which each VM runs now, or NoHost for a new VM.
	// Nil means that all are new.
	Current []HostID
	// CurrentCells gives the cells of its current host in which each VM runs. Nil means none.
	CurrentCells []CellSet
	Rules        []Rule
	Traffic      []Flow
	// Topology names the host labels that form the network tree, nearest first, such as rack then
	// zone. See [Problem.Distance].
	Topology []string
	// Goals are minimised in order of priority. Nil means [Hosts], then [Moves].
	Goals []Goal
	// MaxMoves limits how many running VMs may move. Nil means no limit.
	MaxMoves  *int
	Migration Migration
	// Platform names the system that the problem was exported from, for which a runbook can be written.
	Platform string
	// NoPlan, if not empty, says why the problem can only be sized: no plan is made for its answer.
	NoPlan string
}

// Host is a machine that VMs can run on.
type Host struct {
	Name string
	// Capacity has a quantity for each of the problem's resources.
	Capacity []int64
	// Overhead is the part of Capacity that the host uses itself while it is on. Nil means none.
	Overhead []int64
	// SoftCapacity is how much of each resource VMs may take before it counts as overuse. Nil means
	// Capacity.
	SoftCapacity []int64
	// Cells divides the host into NUMA nodes or GPU cards, and gives what each offers to VMs of each
	// resource. A resource that no cell has belongs to the host as a whole. Capacity still binds the
	// host's total.
	Cells  [][]int64
	Labels map[string]string
	// Cost is the price of having the host on, in any currency and period.
	Cost  float64
	Power Power
	State HostState
	// KeepOn leaves the host on even when it is empty.
	KeepOn bool
	// Offer, if not empty, says that the host does not exist yet, and names the type to buy for it.
	Offer string
	// Ref holds what the platform knows the host by, for runbooks. Solvers ignore it.
	Ref map[string]string
}

// Room returns how much of resource r the host offers to VMs.
func (h *Host) Room(r int) int64 {
	if h.Overhead == nil {
		return h.Capacity[r]
	}
	return h.Capacity[r] - h.Overhead[r]
}

// Power is a host's draw in watts, which rises in a straight line with the share of its CPU in use.
type Power struct {
	Idle, Peak float64
}

// HostState says whether a host takes and keeps VMs.
type HostState uint8

// The states of a host.
const (
	Active   HostState = iota // takes and keeps VMs
	Cordoned                  // keeps its VMs, and takes no other
	Drain                     // must end empty
)

func (s HostState) String() string {
	switch s {
	case Active:
		return "active"
	case Cordoned:
		return "cordoned"
	case Drain:
		return "drain"
	}
	return "unknown"
}

// VM is a virtual machine, container or pod.
type VM struct {
	Name string
	// Demand has a quantity for each of the problem's resources.
	Demand []int64
	// Cells is over how many different cells the VM spreads its demand of the resources that its host
	// divides, in equal shares that are rounded up. Zero means 1.
	Cells int
	// Pinned keeps a running VM on its current host, and in its current cells.
	Pinned bool
	// MoveCost is what moving the VM costs, for the goal that sums such costs.
	MoveCost float64
	// MoveSeconds is how long a migration takes. Zero means that it is estimated.
	MoveSeconds float64
	// DirtyRate is how fast the VM rewrites its memory, in bytes a second. Zero means the
	// problem's [Migration.DirtyRate].
	DirtyRate float64
	// DrainSeconds is how long the VM takes to finish its requests before it can be stopped.
	DrainSeconds float64
	// Replaceable lets a plan stop the VM and start it afresh on its new host, in place of a
	// migration. It is down in between, and loses what it held in memory.
	Replaceable bool
	// Evicted says that the VM is not migrated. It is evicted, and the platform's scheduler picks a
	// host for its replacement, so its place in an answer is only what is expected.
	Evicted bool
	// DemandWhenOn is what a VM that is switched off would take if it were started. Solvers ignore it.
	DemandWhenOn []int64
	// Critical marks, by resource, what the VM is expected to use nearly all of its demand of. Resources
	// past its end are not marked. It binds no solver: CSVP mixes such VMs with others.
	Critical []bool
	// Warning says what moving the VM costs, such as an outage or local data. It is shown if it moves.
	Warning string
	// Ref holds what the platform knows the VM by, for runbooks. Solvers ignore it.
	Ref map[string]string
}

// Flow is network traffic between two VMs, in any unit that all flows share.
type Flow struct {
	A, B VMID
	Rate float64
}

// Migration describes how VMs move between hosts. A zero field takes its default.
type Migration struct {
	// Bandwidth is what one migration gets, in bits a second.
	Bandwidth float64
	// PerHost is how many migrations, in and out together, a host runs at once.
	PerHost int
	// DirtyRate is how fast a VM rewrites its memory, in bytes a second.
	DirtyRate float64
	// The times to create, delete and resize a VM, and to switch a host on and off.
	CreateSeconds, DeleteSeconds, ResizeSeconds, PowerOnSeconds, PowerOffSeconds float64
}

// WithDefaults fills in the zero fields: 10 Gbit/s, 2 migrations a host, 14 s to create a VM, 20 s
// to delete one and 2 s to resize one. Switching a host takes no time, as most are on already.
func (m Migration) WithDefaults() Migration {
	m.Bandwidth, m.PerHost = cmp.Or(m.Bandwidth, 1e10), cmp.Or(m.PerHost, 2)
	m.CreateSeconds, m.DeleteSeconds = cmp.Or(m.CreateSeconds, 14), cmp.Or(m.DeleteSeconds, 20)
	m.ResizeSeconds = cmp.Or(m.ResizeSeconds, 2)
	return m
}

// Home returns the host on which a VM runs now, or NoHost if it is new.
func (p *Problem) Home(vm VMID) HostID {
	if p.Current == nil {
		return NoHost
	}
	return p.Current[vm]
}

func (p *Problem) everyVM() []VMID {
	vms := make([]VMID, len(p.VMs))
	for vm := range vms {
		vms[vm] = VMID(vm)
	}
	return vms
}

// Running reports whether some VM has a current host.
func (p *Problem) Running() bool {
	for _, host := range p.Current {
		if host != NoHost {
			return true
		}
	}
	return false
}

// Plannable reports whether answers to the problem come with a plan.
func (p *Problem) Plannable() bool { return p.NoPlan == "" && p.Running() }

// ActiveGoals returns the problem's goals, or the default ones if it names none.
func (p *Problem) ActiveGoals() []Goal {
	if len(p.Goals) == 0 {
		return []Goal{Hosts, Moves}
	}
	return p.Goals
}

// Distance is 0 from a host to itself. Otherwise it is 1, plus 1 for each level of the topology up
// to the highest at which the two hosts' labels differ: with rack then zone, it is 1 within a
// rack, 2 within a zone, and 3 between zones.
func (p *Problem) Distance(a, b HostID) int {
	if a == b {
		return 0
	}
	for level := len(p.Topology) - 1; level >= 0; level-- {
		label := p.Topology[level]
		if p.Hosts[a].Labels[label] != p.Hosts[b].Labels[label] {
			return level + 2
		}
	}
	return 1
}
