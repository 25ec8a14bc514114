package headroom_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// The VMs fill 600 hosts, so that spares are taken many at a time, and restarts use the index.
// Two zones must hold them all, which takes 300 hosts in each of three.
func TestALargeZoneGetsJustTheSparesThatItNeeds(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i := range 1200 {
		labels := map[string]string{"zone": fmt.Sprint(i % 3)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{16}, Labels: labels})
	}
	for i := range 600 * 16 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{1}})
	}
	need := headroom.Need{Spare: 1, Per: "zone"}
	result, err := solvers.Solve(t.Context(), headroom.With(heuristics.FFD, need), p, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, 900.0, result.Goals[0].Value)
	report, err := headroom.Check(t.Context(), p, result.Placement, need)
	require.NoError(t, err)
	assert.Equal(t, headroom.Survives, report.Verdict)
}
