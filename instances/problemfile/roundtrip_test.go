package problemfile_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/problem"
)

type vms = []problem.VMID

func assertSurvives(t *testing.T, p, want *problem.Problem) {
	t.Helper()
	for _, write := range []func(io.Writer, *problem.Problem) error{problemfile.WriteYAML, problemfile.WriteJSON} {
		var file bytes.Buffer
		require.NoError(t, write(&file, p))
		read, _, err := problemfile.Read("converted", file.Bytes())
		require.NoError(t, err, file.String())
		assert.Equal(t, want, read, file.String())
	}
}

func imported() *problem.Problem {
	zone := map[string]string{"zone": "a", "role": ""}
	return &problem.Problem{
		Platform: "kubernetes", NoPlan: "a pod names no known node",
		Resources: []problem.Resource{{Name: "pods", Scale: 1}, {Name: "cpu", Scale: 1000}, {Name: "memory", Scale: 1, Bytes: true}},
		Hosts: []problem.Host{
			{Name: "n1", Capacity: []int64{0, 4000, 0}, Labels: zone, Ref: map[string]string{"id": "007", "path": ""}},
			{Name: "n2", Capacity: []int64{110, 8000, 1<<30 + 1}, Overhead: []int64{0, 0, 0}},
		},
		VMs: []problem.VM{
			{
				Name: "a/web", Demand: []int64{1, 2000, 5}, Evicted: true, MoveCost: 2,
				Warning: strings.Repeat("down, ", 300), Ref: map[string]string{"uid": "1e3"},
			},
			{Name: "off", Demand: []int64{0, 0, 0}, DemandWhenOn: []int64{0, 1000, 1 << 20}},
		},
		Current: []problem.HostID{1, problem.NoHost},
		Rules: []problem.Rule{
			problem.Only{Label: "nowhere", VMs: vms{0}, OnArrival: true},
			problem.Never{Label: "nobody", On: problem.Selector{Labels: zone}, OnArrival: true},
			problem.Apart{Label: "apart", VMs: vms{0, 1}, OnArrival: true},
			problem.Avoid{Label: "avoid", VMs: vms{0}, OnArrival: true},
			problem.Budget{Label: "none", VMs: vms{0, 1}},
			problem.Skew{Label: "own", VMs: vms{0}, Per: "zone", Max: 2, MinDomains: 3, Among: &problem.Selector{Labels: zone}},
			problem.Skew{Label: "counts none", VMs: vms{0}, Counted: vms{}, Among: &problem.Selector{}},
			problem.Skew{Label: "counts both", VMs: vms{0}, Counted: vms{0, 1}},
			problem.Near{Label: "near", VMs: vms{0}, Others: vms{1}, Per: "zone"},
			problem.Near{Label: "near nothing", VMs: vms{0}},
			problem.Join{Label: "join", VMs: vms{0, 1}},
			problem.Balanced{Label: "half", VMs: vms{0}},
			problem.Balanced{Label: "most", VMs: vms{1}, Percent: 80},
		},
	}
}

func TestAllThatAnImportSetsSurvives(t *testing.T) { assertSurvives(t, imported(), imported()) }

func TestHostsWithLabelsBecomeAList(t *testing.T) {
	p, want := imported(), imported()
	p.Rules = []problem.Rule{problem.Only{Label: "x", On: problem.Selector{Hosts: []problem.HostID{1}, Labels: p.Hosts[0].Labels}}}
	want.Rules = []problem.Rule{problem.Only{Label: "x", On: problem.Selector{Hosts: []problem.HostID{0, 1}}}}
	assertSurvives(t, p, want)
}

func TestOddNamesSurvive(t *testing.T) {
	for _, name := range []string{
		"null", "~", "<<", "1.10", "No", " a ", "a: b", "#", "- x", "*a", "&a", `"'\`, "{[,", "a\tb\r\n", "\x00\x1b\x7f", "a\u0085\u00a0\u2028",
		"\ufeff\uffff", "é名😀", "group-1",
	} {
		p := imported()
		p.VMs[0].Name, p.VMs[0].Warning, p.Hosts[1].Name, p.Resources[0].Name = name, name, name, name
		p.Hosts[1].Labels, p.Hosts[1].Ref = map[string]string{name: name}, map[string]string{name: name}
		assertSurvives(t, p, p)
	}
}
