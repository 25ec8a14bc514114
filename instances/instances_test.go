package instances_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/problem"
)

var (
	samples = []string{"testdata/full.yaml", "testdata/small.vbp", "testdata/small.vmp", "testdata/apps.tsv", "testdata/cells.yaml"}
	writers = map[string]func(io.Writer, *problem.Problem) error{"yaml": problemfile.WriteYAML, "json": problemfile.WriteJSON}
)

const fleet = "hosts: [{name: big, capacity: {cpu: 4, memory: 8Gi}}]\nvms:\n- {name: web, count: 2, demand: {cpu: 1}}\n"

func load(text string) (*instances.Instance, error) {
	return instances.Load(strings.NewReader(text), "-")
}

func sample(t testing.TB, path string) *problem.Problem {
	instance, err := instances.Load(nil, path)
	require.NoError(t, err)
	require.Empty(t, instance.Notes)
	return instance.Problem
}

func ExampleLoad() {
	instance, _ := instances.Load(strings.NewReader("1\n10\n1\n4 3\n"), "-")
	fmt.Println(instance.Format, instance.Problem.VMs[2].Name)
	// Output: vbp vm-3
}

func TestFormats(t *testing.T) {
	p := sample(t, samples[0])
	assert.Equal(t, []problem.Resource{{Name: "cpu", Scale: 10}, {Name: "memory", Scale: 1, Bytes: true}}, p.Resources)
	assert.Equal(t, problem.Host{
		Name: "esx-01", Capacity: []int64{640, 512 << 30}, Overhead: []int64{0, 8 << 30}, Cost: 1.2, KeepOn: true,
		Labels: map[string]string{"zone": "1", "gpu": "no"}, Power: problem.Power{Idle: 110, Peak: 340}, State: problem.Cordoned,
	}, p.Hosts[0])
	web := problem.VM{Name: "web-3", Demand: []int64{5, 1 << 30}, DirtyRate: 50 << 20, DrainSeconds: 7.5, Replaceable: true, MoveCost: 1}
	assert.Equal(t, web, p.VMs[3])
	assert.Equal(t, problem.Together{Label: "near: 'all'", VMs: []problem.VMID{0, 1, 2, 3}, Per: "zone"}, p.Rules[0])
	assert.Equal(t, []problem.Flow{{A: 1, B: 2, Rate: 200}, {A: 1, B: 3, Rate: 200}, {A: 2, B: 3, Rate: 200}}, p.Traffic)
	assert.Equal(t, problem.Migration{
		Bandwidth: 1e10, PerHost: 2, DirtyRate: 1e7,
		CreateSeconds: 3, DeleteSeconds: 4, ResizeSeconds: 5, PowerOnSeconds: 120, PowerOffSeconds: 30,
	}, p.Migration)

	assert.Equal(t, problem.VM{Name: "vm-3", Demand: []int64{11, 5}, MoveCost: 1}, sample(t, samples[1]).VMs[2])
	assert.Equal(t, problem.Host{Name: "host-3", Capacity: []int64{24, 128}, Cost: 1}, sample(t, samples[2]).Hosts[2])
	avoid := problem.Avoid{Label: "7 from 9", VMs: []problem.VMID{0, 1}, Others: []problem.VMID{2, 3, 4}, Max: 1}
	assert.Equal(t, []problem.Rule{avoid}, sample(t, samples[3]).Rules)
}

func meetsSchema(t *testing.T, text string) error {
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(problemfile.Schema(), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	var document any
	require.NoError(t, yaml.Unmarshal([]byte(text), &document))
	return resolved.Validate(document)
}

func TestWrittenFilesReadBackAndMeetTheSchema(t *testing.T) {
	for _, path := range samples {
		for _, write := range writers {
			p := sample(t, path)
			var out bytes.Buffer
			require.NoError(t, write(&out, p))
			assert.NoError(t, meetsSchema(t, out.String()))
			again, err := load(out.String())
			require.NoError(t, err, out.String())
			for r := range p.Resources {
				p.Resources[r].Scale = max(p.Resources[r].Scale, 1)
			}
			assert.Equal(t, p, again.Problem)
		}
	}
}

func TestDirtyRateIsNeverGuessed(t *testing.T) {
	for text, want := range map[string]float64{"50Mi": 50 << 20, "50 MiB/s": 50 << 20, "50MB/s": 50e6, "400Mbps": 50e6, "5e7": 50e6, "0": 0} {
		instance, err := load(fleet + "migration: {dirty_rate: " + text + "}")
		require.NoError(t, err)
		assert.Equal(t, want, instance.Problem.Migration.DirtyRate, text)
	}
	_, err := load(fleet + "migration: {dirty_rate: 50}")
	assert.ErrorContains(t, err, `migration.dirty_rate: "50" is ambiguous`)
	_, err = load(fleet + "- {name: a, demand: {}, dirty_rate: 0}\nmigration: {dirty_rate: 50Mi}")
	assert.ErrorContains(t, err, "vms[1].dirty_rate: a VM's dirty rate must be above 0")
}

func TestReaderAndSchemaRefuseAlike(t *testing.T) {
	for tail, message := range map[string]string{
		"- {name: a, demnad: {}}":                                          `<stdin>:4:13: vms[1]: unknown key "demnad"; did you mean "demand"?`,
		"- {name: a, demand: {cpu: -1}}":                                   `vms[1].demand.cpu: "-1" is negative`,
		"- {name: a, demand: {cpu: NaN}}":                                  "is not a quantity",
		"- {name: a, demand: {cpu: '1,5'}}":                                "is ambiguous",
		"- {name: a, count: 1e12, demand: {}}":                             "from 0 to 5000000",
		"- {name: a, pinned: true, demand: {}}":                            "has no host",
		"- name: a":                                                        "demand is missing",
		"rules: [{kind: only, vms: [web]}]":                                "say which hosts",
		"rules: [{kind: apart, vms: [web], max: 0}]":                       "from 1 to",
		"rules: [{kind: together, vms: [web], max: 1}]":                    "does not take max",
		"rules: [{kind: never, vms: [web], hosts: [big], labels: {a: b}}]": "not both",
		"novel: 1\nversion: 2":                                             "upgrade Stowage",
		"migration: {create_seconds: 0}":                                   "must be above 0",
		"- {name: a, demand: {}, dirty_rate: fast}":                        "is not a quantity",
		"goals: [fragments]":                                               "write it as {kind: fragments, shape: {cpu: 16}}",
		"goals: [{kind: moves, weight: 2}]":                                "only a term of a weighted sum has a weight",
		"goals: [{kind: overuse, shape: {cpu: 1}}]":                        "the goal overuse does not take shape",
		"goals: [{kind: imbalance, resource: cpu}]":                        "other is missing",
		"goals: {kind: weighted, terms: []}":                               "at least one term",
		"goals: {kind: weighted, terms: {kind: weighted, terms: moves}}":   "must not be a sum itself",
		"rules: [{kind: spread, vms: [web]}]":                              "min is missing",
		"rules: [{kind: depends, vms: [web]}]":                             "others is missing",
		"rules: [{kind: transient, resource: cpu, vms: [web]}]":            "does not take vms, only name, resource",
		"- {name: a, demand: {}, cells: [0]}":                              "host_cells lists those that it is in",
		"- {name: a, demand: {}, cells: 65}":                               "from 1 to 64",
		"- {name: a, demand: {}, host_cells: [0]}":                         "has host_cells but no host",
		"- {name: a, demand: {}, host: big, host_cells: [0, 0]}":           "cell 0 is listed twice",
		"goals: [host]":                                                    `did you mean "hosts"?`,
	} {
		_, err := load(fleet + tail)
		assert.ErrorContains(t, err, message)
		assert.Error(t, meetsSchema(t, fleet+tail), tail)
	}
}

func TestBadInput(t *testing.T) {
	bomb := "x-0: &a0 [1, 1]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][2]string{
		{" \n", "is empty"}, {"# nothing\n", "is empty"}, {"hello", "unknown format"}, {bomb, "aliases repeat"},
		{"hosts: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000), "nested deeper"}, {`{"hosts": [`, "cut off"}, {fleet + "- {name: a, dem", "cut off"},
		{fleet + "---\n" + fleet, "second YAML document"}, {fleet + "vms: []", "given twice, first on line 2"},
		{fleet + "- {name: web-2, demand: {}}", `duplicate name "web-2"`},
		{fleet + "- {name: a, host: bgi, demand: {}}", `unknown host "bgi"; did you mean "big"?`},
		{fleet + "- {name: a, count: 3, demand: {cpu: 1e18}}", "too large"},
		{fleet + "- {name: a, demand: {memory: 512m}}", "thousandths"}, {fleet + "- {name: a, demand: {memory: 2Gb}}", "ambiguous"},
		{"1\n10\n2\n4 3\n", "before row 2 of 2"}, {"1\n10\n1\n4 3\n5 1\n", ":5: the file goes on"}, {"A\n1\n9\n9\n1\n1 2", "found 2 values"},
		{"app_id\tnb_instances\tcore\tmemory\tinter_degree\tinter_aff\n7\t2\t4\t8\t1\t[(9, 1)]", "has no row"},
	} {
		_, err := load(c[0])
		assert.ErrorContains(t, err, c[1])
	}
}

func TestNotes(t *testing.T) {
	for demand, note := range map[string]string{"memory: 64": "read as 64 bytes", "memroy: 1": `"memory"?`, "memory: 2 GB": "powers of 1000"} {
		instance, err := load(fleet + "- {name: a, demand: {" + demand + "}}")
		require.NoError(t, err)
		assert.Contains(t, strings.Join(instance.Notes, "\n"), note)
	}
}

func FuzzLoad(f *testing.F) {
	for _, path := range samples {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if instance, err := load(text); err == nil {
			require.NoError(t, instance.Problem.Validate())
		}
	})
}

func BenchmarkRead100000VMs(b *testing.B) {
	p := &problem.Problem{Resources: []problem.Resource{{Name: "cpu", Scale: 1000}, {Name: "memory", Bytes: true}}}
	for i := range 100_000 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm", i), Demand: []int64{int64(i % 7919), int64(i%32749) << 20}})
		if vm := problem.VMID(i); i%10 == 0 {
			p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host", i), Capacity: []int64{64000, 512 << 30}, Cost: 1})
			p.Rules = append(p.Rules, problem.Apart{VMs: []problem.VMID{vm, vm + 1, vm + 2}})
		}
	}
	for syntax, write := range writers {
		var out bytes.Buffer
		require.NoError(b, write(&out, p))
		b.Run(syntax, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, err := problemfile.Read(syntax, out.Bytes())
				require.NoError(b, err)
			}
		})
	}
}
