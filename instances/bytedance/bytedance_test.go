package bytedance_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/bytedance"
	"github.com/stowage-solver/stowage/problem"
)

// small returns the fixture with the first of some text replaced.
func small(t testing.TB, old, replacement string) []byte {
	data, err := os.ReadFile("testdata/small.json")
	require.NoError(t, err)
	require.Contains(t, string(data), old)
	return []byte(strings.Replace(string(data), old, replacement, 1))
}

func TestReadsASnapshot(t *testing.T) {
	data := small(t, "", "")
	require.True(t, bytedance.Recognize(data[:100]))
	assert.False(t, bytedance.Recognize([]byte(`{"hosts": [], "vms": []}`)))
	p, notes, err := bytedance.Read("small.json", data)
	require.NoError(t, err)

	const gi = 1 << 30
	assert.Equal(t, [][]int64{{24, 64 * gi}, {24, 60 * gi}}, p.Hosts[0].Cells, "the stated free memory is trusted")
	assert.Equal(t, []int64{48, 124 * gi}, p.Hosts[0].Capacity)
	assert.Equal(t, problem.Cordoned, p.Hosts[1].State)
	assert.Equal(t, map[string]string{"cluster": "west", "rack": "2"}, p.Hosts[2].Labels)
	assert.Equal(t, problem.VM{Name: "wide", Demand: []int64{16, 32 * gi}, Cells: 2, Pinned: true}, p.VMs[0])
	assert.False(t, p.VMs[1].Pinned)
	assert.True(t, p.VMs[3].Pinned, "its host is not active")
	assert.Equal(t, []problem.HostID{0, 0, 0, 1, 2}, p.Current)
	assert.Equal(t, []problem.CellSet{0b11, 0b01, 0b10, 0b01, 0b10}, p.CurrentCells)
	assert.Equal(t, []problem.Rule{
		problem.Apart{Label: "deployment set 1", VMs: []problem.VMID{1, 4}},
		problem.Apart{Label: "deployment set 2", VMs: []problem.VMID{4, 3}, Per: "rack"},
	}, p.Rules)
	assert.Equal(t, []problem.Goal{&problem.Fragments{Shape: []int64{16, 0}}, problem.Moves}, p.Goals)
	assert.Nil(t, p.MaxMoves)
	assert.InDelta(t, (12+12+4+8)/68.0, p.Goals[0].Value(p, p.Start()), 1e-12)
	assert.Len(t, notes, 3)
}

func TestReadsWeightsAndTheLimitOfMoves(t *testing.T) {
	p, _, err := bytedance.Read("small.json", small(t, `"weight": 0.0`, `"weight": 0.5`))
	require.NoError(t, err)
	assert.Equal(t, "fragments", p.Goals[0].Name())
	assert.InDelta(t, 36/68.0+0.5*(68-32)/68.0, p.Goals[0].Value(p, p.Start()), 1e-12)

	p, _, err = bytedance.Read("small.json", small(t, "10000", "2"))
	require.NoError(t, err)
	assert.Equal(t, new(2), p.MaxMoves)
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"OUTAGE"`, `"BUSY"`, `host_info\[1\].status.*"BUSY" is not supported`},
		{`"granularity": "rack"`, `"granularity": "switch"`, `granularity.*"switch" is not supported`},
		{`"deployment_set"`, `"affinity"`, `other_requirement.affinity.*not supported`},
		{`"lone", "stranded"`, `"lone", "ghost"`, `no VM has the instance_id "ghost"`},
		{`"host_id": "pm_c"`, `"host_id": "pm_x"`, `no host has the node_id "pm_x"`},
		{`"node_id": "pm_b"`, `"node_id": "pm_a"`, `two hosts`},
		{`"instance_id": "right"`, `"instance_id": "left"`, `two VMs`},
		{`"node": 1, "cpu": 4`, `"node": 2, "cpu": 4`, `vm_instance\[2\].*no such node`},
		{`"node": 1, "total_cpu"`, `"node": 0, "total_cpu"`, `listed twice`},
		{`"free_cpu": 12.0`, `"free_cpu": 11.5`, `free_cpu.*whole number`},
		{`"free_cpu": 12.0,`, ``, `free_cpu is missing`},
		{`"cpu": 4`, `"cpu": -4`, `above 0`},
		{`false`, `"maybe"`, `allow_migration.*true or false`},
		{`"weight": 1.0`, `"weight": 0`, `no VM type has a weight`},
		{`"general_requirement"`, `general`, `not valid JSON`},
	} {
		_, _, err := bytedance.Read("small.json", small(t, c.old, c.replacement))
		assert.Regexp(t, "small.json.*"+c.want, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(small(f, "", ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, _, err := bytedance.Read("fuzz.json", data); err == nil {
			_, err = problem.Compile(p)
			require.NoError(t, err)
		}
	})
}
