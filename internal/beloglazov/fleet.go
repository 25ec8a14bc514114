// Package beloglazov has the servers and VM sizes of Beloglazov and Buyya (2012), as CloudSim has them.
package beloglazov

// Cores is how many each server has.
const Cores = 2

// Server is a kind of host.
type Server struct {
	// MHz is that of all its cores.
	MHz int64
	// Watts is its SPECpower result, at each tenth from idle to full.
	Watts []float64
}

// Servers are the HP ProLiant ML110 G4 and G5.
var Servers = [2]Server{
	{Cores * 1860, []float64{86, 89.4, 92.6, 96, 99.5, 102, 106, 108, 112, 114, 117}},
	{Cores * 2660, []float64{93.7, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135}},
}

var sizes = [...]struct{ mhz, mebibytes int64 }{{2500, 870}, {2000, 1740}, {1000, 1740}, {500, 613}}

// Size returns the CPU and memory of one of so many VMs. The four sizes are given out in blocks.
func Size(vm, vms int) (mhz, bytes int64) {
	size := sizes[vm/((vms+len(sizes)-1)/len(sizes))]
	return size.mhz, size.mebibytes << 20
}
