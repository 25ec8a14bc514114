package heuristics_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

func TestHostOrderFillsZonesInStep(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	zone := func(i int) map[string]string { return map[string]string{"zone": fmt.Sprint(i)} }
	for i := range 90 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{4}, Labels: zone(i / 30)})
	}
	for i := range 60 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{4}})
	}
	for i := range 3 {
		p.Rules = append(p.Rules, problem.Only{VMs: []problem.VMID{problem.VMID(i)}, On: problem.Selector{Labels: zone(i)}})
	}
	m, err := problem.Compile(p)
	require.NoError(t, err)
	taken := make([]int, 3)
	for _, h := range heuristics.HostOrder(problem.NewState(m))[:30] {
		taken[h/30]++
	}
	assert.Equal(t, []int{10, 10, 10}, taken)
}
