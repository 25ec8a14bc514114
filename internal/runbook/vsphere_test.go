package runbook

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// vsphereMock is a govc with a cluster of two hosts, a running VM and a template. It logs what would change something.
const vsphereMock = `#!/usr/bin/env bash
case "$*" in
'object.collect -type h / name') printf 'HostSystem:host-%s  name  string  %s\n' 1 esx1 2 esx2 ;;
'object.collect -type m / name') printf 'VirtualMachine:vm-%s  name  string  %s\n' 1 "$VM_NAME" 2 gold 3 "$VM_NAME" ;;
*' runtime.host') cat "at-${3##*:}" 2>/dev/null || echo "HostSystem:${START:-host-1}" ;;
*vm-2' runtime.powerState') echo "${GOLD:-poweredOff}" ;;
*' runtime.powerState') echo poweredOn ;;
*vm-2' config.template') echo true ;;
*' config.template' | *' runtime.inMaintenanceMode') echo false ;;
*' runtime.connectionState') echo connected ;;
*' parent') echo ClusterComputeResource:c1 ;;
*.enabled) echo true ;;
*.defaultVmBehavior) cat drs 2>/dev/null || echo fullyAutomated ;;
*' resourcePool') echo ResourcePool:own ;;
*' vm') echo "${LEFT:-}" ;;
*' name') echo newcomer ;;
*)
	echo "$*" >>log
	[[ -z $FAIL || $* != $FAIL ]] || exit 1
	[ "$1" != vm.migrate ] || echo "$3" >"at-${6##*:}"
	[ "$1" != cluster.change ] || echo "$3" >drs ;;
esac
`

const vsphereOddName = `-x it's "$(touch made)" * \n;`

func vsphereFixture() (*problem.Problem, *plan.Plan) {
	p := &problem.Problem{
		Platform: export.VSphere,
		Hosts:    []problem.Host{{Name: "a", Ref: map[string]string{"name": "esx1"}}, {Name: "b", Ref: map[string]string{"name": "esx2"}}},
		VMs: []problem.VM{
			{Name: "odd", Demand: []int64{1}, Ref: map[string]string{"name": vsphereOddName, "id": "vm-1"}},
			{Name: "gold", Demand: []int64{0}, Ref: map[string]string{"name": "gold"}},
		},
	}
	return p, &plan.Plan{Steps: []plan.Step{
		{Action: plan.Migrate, VM: 0, From: 0, To: 1}, {Action: plan.Migrate, VM: 1, From: 0, To: 1}, {Action: plan.PowerOff, VM: plan.NoVM},
	}}
}

func TestVSphereScript(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	const (
		hold     = "cluster.change -drs-mode partiallyAutomated ClusterComputeResource:c1\n"
		release  = "cluster.change -drs-mode fullyAutomated ClusterComputeResource:c1\n"
		first    = "vm.migrate -host HostSystem:host-2 -pool ResourcePool:own VirtualMachine:vm-1\n"
		template = "vm.markasvm -host HostSystem:host-1 VirtualMachine:vm-2\n" +
			"vm.migrate -host HostSystem:host-2 -pool ResourcePool:own VirtualMachine:vm-2\nvm.markastemplate VirtualMachine:vm-2\n"
		retire = "host.maintenance.enter -timeout 1800 HostSystem:host-1\n"
	)
	for name, c := range map[string]struct {
		env, log string
		fails    bool
	}{
		"whole plan":           {"POWER_OFF=", hold + first + template + retire + release, false},
		"power off":            {"POWER_OFF=yes", hold + first + template + retire + "host.shutdown HostSystem:host-1\n" + release, false},
		"a VM has moved":       {"START=host-2", "", true},
		"a VM was started":     {"GOLD=poweredOn", "", true},
		"a VM was renamed":     {"VM_NAME=other", "", true},
		"a step fails":         {"FAIL=vm.migrate*vm-1", hold + first + release, true},
		"a template's fails":   {"FAIL=vm.migrate*vm-2", hold + first + template + release, true},
		"another VM came here": {"LEFT=VirtualMachine:vm-3", hold + first + template + release, true},
	} {
		t.Run(name, func(t *testing.T) {
			p, steps := vsphereFixture()
			var text bytes.Buffer
			require.NoError(t, Write(&text, p, steps, problem.Placement{}))
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "govc"), []byte(vsphereMock), 0o755))
			shell := exec.Command("bash", "-c", text.String())
			shell.Dir, shell.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "VM_NAME=" + vsphereOddName, c.env}
			output, err := shell.CombinedOutput()
			assert.Equal(t, c.fails, err != nil, "%s", output)
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			assert.Equal(t, c.log, string(log), "%s", output)
			assert.NoFileExists(t, filepath.Join(dir, "made"))
		})
	}
}

func TestVSphereScriptTakesOneVCenterAtATime(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	p, _ := vsphereFixture()
	p.Hosts[0].Ref["vcenter"], p.Hosts[1].Ref["vcenter"] = "east", "west"
	steps := &plan.Plan{Steps: []plan.Step{{Action: plan.PowerOff, Host: 0}, {Action: plan.PowerOff, Host: 1}}}
	var text strings.Builder
	require.NoError(t, Write(&text, p, steps, problem.Placement{}))
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "govc"), []byte(vsphereMock), 0o755))
	run := func(vCenter string) error {
		shell := exec.Command("bash", "-c", text.String())
		shell.Dir, shell.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "VCENTER=" + vCenter}
		return shell.Run()
	}
	assert.Error(t, run(""))
	require.NoError(t, run("west"))
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	assert.Contains(t, string(log), "host-2")
	assert.NotContains(t, string(log), "host-1")
}

func TestVSphereScriptRefusesWhatGovcCannotDo(t *testing.T) {
	var text strings.Builder
	p, steps := vsphereFixture()
	p.Hosts[1].Ref["vcenter"] = "other"
	assert.ErrorContains(t, Write(&text, p, steps, problem.Placement{}), "different ref.vcenter")
	p.VMs[1].Ref = nil
	assert.ErrorContains(t, Write(&text, p, steps, problem.Placement{}), `VM "gold" has no ref.name`)
	assert.Empty(t, text.String())
}
