package heuristics

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

// The third VM must be apart from both others, which could share a host but are on one each.
func TestUnblockSendsAwayOnlyVMsOfTheBatch(t *testing.T) {
	m, err := problem.Compile(&problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{2}}, {Name: "b", Capacity: []int64{2}}},
		VMs:       []problem.VM{{Name: "x", Demand: []int64{1}}, {Name: "y", Demand: []int64{1}}, {Name: "z", Demand: []int64{1}}},
		Rules:     []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 2}, Max: 1}, problem.Apart{VMs: []problem.VMID{1, 2}, Max: 1}},
	})
	require.NoError(t, err)
	after := func(batch ...problem.Unit) []problem.HostID {
		s := problem.NewState(m)
		s.Assign([]problem.HostID{0, 1, problem.NoHost})
		(&packing{s: s, units: batch, hosts: []problem.HostID{0, 1}}).unblock(t.Context())
		return s.Assignment()
	}
	assert.Equal(t, []problem.HostID{1, 1, 0}, after(0, 1, 2))
	assert.Equal(t, []problem.HostID{0, 0, 1}, after(1, 2))
	assert.Equal(t, []problem.HostID{0, 1, problem.NoHost}, after(2))
}
