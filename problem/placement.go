package problem

import (
	"maps"
	"slices"
)

// Placement says where each VM runs and which hosts are on.
type Placement struct {
	// Host gives each VM's host, or NoHost.
	Host []HostID
	// Cells gives the cells that each VM takes on its host. It is nil if no host is divided.
	Cells []CellSet
	// On says for each host whether it is left on. A host with a VM must be.
	On []bool
	// Size gives a demand for each VM that is resized. It is nil in most placements.
	Size map[VMID][]int64
	// Stopped marks the VMs that are left on NoHost on purpose. It is nil in most placements.
	Stopped map[VMID]bool
}

// Place returns the placement that puts each VM on the given host, and leaves on only the hosts
// that hold a VM or must be kept on. A service's VMs with no host are stopped. It keeps the slice.
// Cells are chosen by [Problem.FillCells].
func (p *Problem) Place(hosts []HostID) Placement { return p.FillCells(p.placeIn(hosts, nil)) }

func (p *Problem) placeIn(hosts []HostID, cells []CellSet) Placement {
	on := make([]bool, len(p.Hosts))
	for h := range p.Hosts {
		on[h] = p.Hosts[h].KeepOn
	}
	for _, h := range hosts {
		if h != NoHost {
			on[h] = true
		}
	}
	pl := Placement{Host: hosts, Cells: cells, On: on}
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			if hosts[vm] == NoHost {
				if pl.Stopped == nil {
					pl.Stopped = map[VMID]bool{}
				}
				pl.Stopped[vm] = true
			}
		}
	}
	return pl
}

// Start returns the current placement.
func (p *Problem) Start() Placement {
	if p.Current == nil {
		return p.Place(slices.Repeat([]HostID{NoHost}, len(p.VMs)))
	}
	return p.Place(slices.Clone(p.Current))
}

// Clone returns a copy that can be changed without changing pl.
func (pl Placement) Clone() Placement {
	return Placement{
		Host: slices.Clone(pl.Host), Cells: slices.Clone(pl.Cells), On: slices.Clone(pl.On),
		Size: maps.Clone(pl.Size), Stopped: maps.Clone(pl.Stopped),
	}
}

// Demand returns what a VM takes from its host under the placement.
func (p *Problem) Demand(pl Placement, vm VMID) []int64 {
	if size, resized := pl.Size[vm]; resized {
		return size
	}
	return p.VMs[vm].Demand
}

// Loads returns each host's use of each resource, with the overhead of the hosts that are on.
func (p *Problem) Loads(pl Placement) [][]int64 {
	width := len(p.Resources)
	flat := make([]int64, len(p.Hosts)*width)
	loads := make([][]int64, len(p.Hosts))
	for h := range loads {
		loads[h] = flat[h*width : (h+1)*width : (h+1)*width]
		if pl.On[h] {
			copy(loads[h], p.Hosts[h].Overhead)
		}
	}
	for vm, h := range pl.Host {
		if h == NoHost {
			continue
		}
		for r, quantity := range p.Demand(pl, VMID(vm)) {
			loads[h][r] += quantity
		}
	}
	return loads
}

// Moved reports whether a running VM ends on another host, or in other cells of its own.
func (p *Problem) Moved(pl Placement, vm VMID) bool {
	home, host := p.Home(vm), pl.Host[vm]
	return home != NoHost && host != NoHost && (host != home || pl.Cells != nil && pl.Cells[vm] != p.HomeCells(vm))
}
