package resultfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

func fleet(hosts, vms int) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h+1), Capacity: []int64{10}})
	}
	for vm := range vms {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm+1), Demand: []int64{1}})
	}
	return p
}

func ExampleRead() {
	claim, err := resultfile.Read(strings.NewReader(`{"placement": {"vm-1": "host-2"}}`), fleet(2, 2))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(claim.Placement.Host, claim.Placement.On)
	// Output: [1 -1] [false true]
}

func TestWrittenResultReadsBack(t *testing.T) {
	p := fleet(3, 2)
	p.VMs[0].Name = "a\"\x1b東"
	result := &solvers.Result{
		Status: solvers.Infeasible, Solver: "ffd", Stop: solvers.Finished, Impossible: "too large",
		Goals:      []solvers.GoalValue{{Name: "hosts", Value: 2, Bound: 1}, {Name: "cost", Value: 0.3, Bound: math.Inf(-1)}},
		Placement:  problem.Placement{Host: []problem.HostID{1, problem.NoHost}, On: []bool{false, true, true}},
		Violations: []problem.Violation{{Rule: "apart", Where: "host-2", VMs: []problem.VMID{1}, Message: "crowded", Old: true}},
		Unplaced:   []solvers.Unplaced{{VM: 1, Reason: "no room"}},
	}
	var file bytes.Buffer
	require.NoError(t, resultfile.Write(&file, p, result))
	breach, err := json.Marshal(resultfile.ViolationOf(p, result.Violations[0]))
	require.NoError(t, err)
	assert.JSONEq(t, `{"rule": "apart", "where": "host-2", "vms": ["vm-2"], "message": "crowded", "old": true}`, string(breach))
	assert.JSONEq(t, `{"version": 1, "status": "infeasible", "solver": "ffd", "stop": "finished", "impossible": "too large",
		"goals": {"hosts": 2, "cost": 0.3}, "bounds": {"hosts": 1}, "placement": {"a\"\u001b東": "host-2"},
		"hosts_on": ["host-2", "host-3"], "violations": [`+string(breach)+`], "unplaced": [{"vm": "vm-2", "reason": "no room"}]}`,
		file.String())

	claim, err := resultfile.Read(&file, p)
	require.NoError(t, err)
	assert.Equal(t, &resultfile.Claim{Placement: result.Placement, Goals: map[string]float64{"hosts": 2, "cost": 0.3}}, claim)
}

func TestReadAcceptsFilesAsPeopleSaveThem(t *testing.T) {
	const text = "{\r\n\"version\": 1.0, \"note\": [{}], \"goals\": {\"hosts\": null}, \"hosts_on\": null," +
		"\"placement\": {\"vm-1\": \"host-2\", \"vm-2\": null}}\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, file := range []string{text, "\ufeff" + text, wide} {
		claim, err := resultfile.Read(strings.NewReader(file), fleet(2, 2))
		require.NoError(t, err)
		assert.Equal(t, problem.Placement{Host: []problem.HostID{1, problem.NoHost}, On: []bool{false, true}}, claim.Placement)
		assert.Empty(t, claim.Goals)
	}
}

func TestReadNamesPlaceAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                   "empty",
		"{}":                                 `no "placement"`,
		"[]":                                 "must be a JSON object",
		"optimal: 2 hosts":                   "line 1: not JSON",
		"{\"a\": 1,\n\"b\": [1,\n,]}":        "line 3: not JSON",
		"{\"placement\": {\n\"vm-1\": ":      "line 2: the result is cut off",
		"{\"placement\": {\n\"vm1\": 1}}":    `line 2: the problem has no VM "vm1": did you mean "vm-1"?`,
		`{"placement": {"vm-1": "x"}}`:       `no host "x"`,
		`{"placement": {"vm-1": 1}}`:         "a host's name",
		`{"placement": {}} {}`:               "more follows",
		`{"hosts_on": ["x"]}`:                `hosts_on: the problem has no host "x"`,
		`{"version": 2}`:                     "version 2",
		`{"goals": {"hosts": "two"}}`:        "a number",
		`{"placement": {}, "placement": {}}`: "given twice",
		`{"placement": {"vm-1": "host-1", "vm-1": "host-2"}}`: "placed twice",
	} {
		_, err := resultfile.Read(strings.NewReader(file), fleet(2, 2))
		assert.ErrorContains(t, err, want, file)
	}
}

func BenchmarkMillionVMs(b *testing.B) {
	p := fleet(100_000, 1_000_000)
	hosts := make([]problem.HostID, len(p.VMs))
	for vm := range hosts {
		hosts[vm] = problem.HostID(vm * 7919 % len(p.Hosts))
	}
	result := &solvers.Result{Placement: p.Place(hosts)}
	var file bytes.Buffer
	require.NoError(b, resultfile.Write(&file, p, result))
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, resultfile.Write(io.Discard, p, result))
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, err := resultfile.Read(bytes.NewReader(file.Bytes()), p)
			require.NoError(b, err)
		}
	})
}
