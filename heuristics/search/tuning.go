package search

import (
	"os"
	"strconv"
)

func knob(name string, value float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return v
	}
	return value
}

var (
	kickEvery    = int(knob("KICK", 200))
	weightGrowth = knob("GROW", 1.6)
	weightStep   = knob("STEP", 0.3)
	fadeEvery    = knob("FADEN", 10)
	movePrice    = knob("MOVE", 3)
	restMin      = int(knob("REST", 2))
	restSpan     = int(knob("RESTN", 3))
	scanAll      = int(knob("SCAN", 300))
	scanSome     = int(knob("SOME", 32))
	pairLimit    = int(knob("PAIR", 8))
	budgetGrowth = knob("BUD", 2)
	insertScan   = int(knob("INS", 100))
	pairShare    = knob("PS", 0.15)
	k1           = knob("K1", 0)
	k2           = knob("K2", 0)
	k3           = knob("K3", 0)
	debug        = knob("DEBUG", 0) > 0
)
