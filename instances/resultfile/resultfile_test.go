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
	"github.com/stowage-solver/stowage/plan"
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
	claim, err := resultfile.Read("r.json", strings.NewReader(`{"placement": {"vm-1": "host-2"}}`), fleet(2, 2))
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

	claim, err := resultfile.Read("r.json", &file, p)
	require.NoError(t, err)
	assert.Equal(t, &resultfile.Claim{Placement: result.Placement, Goals: map[string]float64{"hosts": 2, "cost": 0.3}}, claim)
}

func TestReadAcceptsFilesAsPeopleSaveThem(t *testing.T) {
	const text = "{\r\n\"version\": 1.0, \"note\": [{}], \"goals\": {\"hosts\": null}, \"hosts_on\": null," +
		"\"placement\": {\"vm-1\": \"host-2\", \"vm-2\": null}}\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, file := range []string{text, "\ufeff" + text, wide} {
		claim, err := resultfile.Read("r.json", strings.NewReader(file), fleet(2, 2))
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
		"optimal: 2 hosts":                   "must be a JSON object",
		"{\"a\": 1,\n\"b\": [1,\n,]}":        "r.json:3:1: not valid JSON",
		"{\"placement\": {\n\"vm-1\": ":      "cut off",
		"{\"placement\": {\n\"vm1\": 1}}":    `r.json:2:1: placement: the problem has no VM "vm1"; did you mean "vm-1"?`,
		`{"placement": {"vm-1": "x"}}`:       `no host "x"`,
		`{"placement": {"vm-1": []}}`:        "a host's name",
		`{"placement": {}} {}`:               "more follows",
		`{"hosts_on": ["x"]}`:                `hosts_on[0]: the problem has no host "x"`,
		`{"version": 2}`:                     "version 2",
		`{"goals": {"hosts": "two"}}`:        "a number",
		`{"placement": {}, "placement": {}}`: "given twice",
		`{"placement": {"vm-1": "host-1", "vm-1": "host-2"}}`:    "given twice",
		`{"placement": {"vm-1": "host-1"}, "stopped": ["vm-1"]}`: "gives it a host",
		`{"sizes": {"vm-1": {"cpus": 1}}}`:                       `did you mean "cpu"`,
		`{"sizes": {"vm-1": {"cpu": 0.5}}}`:                      "more decimals",
		`{"sizes": {"vm-1": {"cpu": -1}}}`:                       `sizes.vm-1.cpu: "-1" is negative`,
		`{"sizes": {"vm-1": {"cpu": 9e18}}}`:                     "too large",
		`{"plan": []}`:                                           "plan: expected an object",
		`{"plan": {}}`:                                           `"steps" is missing`,
	} {
		_, err := resultfile.Read("r.json", strings.NewReader(file), fleet(2, 2))
		assert.ErrorContains(t, err, want, file)
	}
}

func TestPlanReadsBack(t *testing.T) {
	const none = problem.NoHost
	p := fleet(2, 2)
	p.Resources = []problem.Resource{{Name: "cpu", Scale: 10}, {Name: "memory", Bytes: true}}
	p.VMs[0].Demand, p.VMs[1].Demand = []int64{1, 1}, []int64{1, 1}
	size := []int64{25, 8 << 30}
	result := &solvers.Result{Placement: p.Place([]problem.HostID{1, none}), Plan: &plan.Plan{Steps: []plan.Step{
		{Action: plan.PowerOn, VM: plan.NoVM, From: none, To: none, Host: 1},
		{Action: plan.Stop, VM: 1, From: 0, To: none, Host: none, End: 20},
		{Action: plan.Migrate, VM: 0, From: 0, To: 1, Host: none, After: []int{0}, End: 30.5, Bytes: 4096, Parking: true},
		{Action: plan.Resize, VM: 0, From: none, To: none, Host: 1, Size: size, After: []int{1, 2}, Start: 30.5, End: 32},
		{Action: plan.Start, VM: 1, From: none, To: 0, Host: none, After: []int{1}, Start: 20, End: 21},
	}}}
	result.Placement.Size, result.Placement.Stopped = map[problem.VMID][]int64{0: size}, map[problem.VMID]bool{1: true}
	var file bytes.Buffer
	require.NoError(t, resultfile.Write(&file, p, result))
	var written struct{ Plan json.RawMessage }
	require.NoError(t, json.Unmarshal(file.Bytes(), &written))
	assert.JSONEq(t, `{"seconds": 32, "bytes": 4096, "critical_path": [1, 3, 4], "steps": [
		{"id": 1, "action": "power_on", "host": "host-2", "after": [], "start": 0, "end": 0},
		{"id": 2, "action": "stop", "vm": "vm-2", "from": "host-1", "after": [], "start": 0, "end": 20},
		{"id": 3, "action": "migrate", "vm": "vm-1", "from": "host-1", "to": "host-2", "after": [1], "start": 0, "end": 30.5,
			"bytes": 4096, "parking": true},
		{"id": 4, "action": "resize", "vm": "vm-1", "host": "host-2", "size": {"cpu": 2.5, "memory": "8Gi"}, "after": [2, 3],
			"start": 30.5, "end": 32},
		{"id": 5, "action": "start", "vm": "vm-2", "to": "host-1", "after": [2], "start": 20, "end": 21}]}`, string(written.Plan))

	claim, err := resultfile.Read("r.json", &file, p)
	require.NoError(t, err)
	assert.Equal(t, result.Placement, claim.Placement)
	assert.Equal(t, result.Plan, claim.Plan)

	_, err = resultfile.Read("r.json", strings.NewReader(`{"sizes": {"vm-1": {"memory": 8}}}`), p)
	assert.ErrorContains(t, err, `"8" is ambiguous`)
}

func readSteps(steps string) (*resultfile.Claim, error) {
	return resultfile.Read("r.json", strings.NewReader(`{"placement": {}, "plan": {"steps": [`+steps+`]}}`), fleet(2, 2))
}

func TestStepsMayHaveAnyIDsAndOrder(t *testing.T) {
	claim, err := readSteps(`{"id": "last", "action": "start", "vm": "vm-1", "to": "host-1", "after": [0]},
		{"id": 0, "action": "power_on", "host": "host-1"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"last", "0"}, claim.StepIDs)
	assert.Equal(t, []int{1}, claim.Plan.Steps[0].After)
}

func TestBadStepsNamePlaceAndCause(t *testing.T) {
	const on = `{"id": 1, "action": "power_on", "host": "host-1"`
	for steps, want := range map[string]string{
		on + `}, ` + on + `}`:                       "plan.steps[1].id: two steps have the id 1",
		on + `, "after": [7]}`:                      "plan.steps[0].after[0]: no step has the id 7",
		on + `, "after": 1}`:                        "expected a list",
		on + `, "end": "soon"}`:                     "expected a number",
		`null`:                                      `"id" is missing`,
		`{"id": 1}`:                                 `"action" is missing`,
		`{"id": 1, "action": "migrat"}`:             `did you mean "migrate"`,
		`{"id": 1, "action": "resize", "vm": "x"}`:  `plan.steps[0].vm: the problem has no VM "x"`,
		`{"id": 1, "action": "stop", "vm": "vm-1"}`: `"from" is missing`,
	} {
		_, err := readSteps(steps)
		assert.ErrorContains(t, err, want, steps)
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
			_, err := resultfile.Read("r.json", bytes.NewReader(file.Bytes()), p)
			require.NoError(b, err)
		}
	})
}
