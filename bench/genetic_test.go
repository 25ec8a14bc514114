package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stowage-solver/stowage/solvers"
)

// BenchmarkGeneticConsolidate runs the genetic placers on running clusters.
func BenchmarkGeneticConsolidate(b *testing.B) {
	for _, s := range []solvers.Solver{gga.Solver{}, blemo.Solver{}} {
		for _, hosts := range []int{20, 200, 2000} {
			b.Run(fmt.Sprint(s.Name(), "/", hosts), func(b *testing.B) {
				measure(b, s, running(b, "running", hosts), time.Second)
			})
		}
	}
}
