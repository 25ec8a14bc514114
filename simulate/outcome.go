package simulate

// Outcome is what a run cost. Shares are fractions, not percentages.
type Outcome struct {
	Policy string
	// EnergyKWh is that of hosts, of switching them, and of the network.
	EnergyKWh  float64
	NetworkKWh float64
	Migrations int
	// Refused counts the moves that the world did not carry out.
	Refused   int
	Shutdowns int
	// BytesMoved is what migrations sent.
	BytesMoved float64
	// SLATAH is the share of the hosts' time on in which they were asked for more CPU than they have.
	SLATAH float64
	// PDM is the share of CPU demand that VMs lost while they migrated.
	PDM float64
	// Unserved is the share of CPU demand that was not served, for any reason.
	Unserved float64
	// Timeline has a point for each step that was run.
	Timeline []Point
}

// SLAV is the product of SLATAH and PDM.
func (o *Outcome) SLAV() float64 { return o.SLATAH * o.PDM }

// Point describes one step.
type Point struct {
	// Hosts is how many are on at its end.
	Hosts      int
	Watts      float64
	Migrations int
	Unserved   float64
}
