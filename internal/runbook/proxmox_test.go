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

const awkwardVMName = "-x'; touch injected; $(touch injected)\n\x1b[2J"

// rehearse runs the script for moving every VM to host 0, with one mock under each of the names.
// It returns what the mock logged, and what the script said if it failed.
func rehearse(t *testing.T, p *problem.Problem, mock string, names []string, env ...string) (log []string, failure string) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs bash")
	}
	var text bytes.Buffer
	require.NoError(t, Write(&text, p, allToFirstHost(p), p.Place(make([]problem.HostID, len(p.VMs)))))
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/usr/bin/env bash\n"+mock), 0o700))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "run.sh"), text.Bytes(), 0o600))
	run := exec.Command("bash", "run.sh")
	run.Dir, run.Env = dir, append(env, "PATH="+dir+":"+os.Getenv("PATH"), "POLL_SECONDS=0", "WAIT_SECONDS=20")
	said, err := run.CombinedOutput()
	assert.NoFileExists(t, filepath.Join(dir, "injected"))
	assert.NotContains(t, string(said), "\x1b")
	if err != nil {
		failure = err.Error() + ": " + string(said)
	}
	logged, _ := os.ReadFile(filepath.Join(dir, "log"))
	return strings.FieldsFunc(string(logged), func(r rune) bool { return r == '\n' }), failure
}

func allToFirstHost(p *problem.Problem) *plan.Plan {
	steps := &plan.Plan{}
	for vm, home := range p.Current {
		step := plan.Step{Action: plan.Migrate, VM: problem.VMID(vm), From: home, Host: problem.NoHost}
		if home == problem.NoHost {
			step.Action = plan.Start
		}
		steps.Steps = append(steps.Steps, step)
	}
	return steps
}

func proxmoxCase() *problem.Problem {
	p := &problem.Problem{Platform: export.Proxmox, Current: []problem.HostID{1, 1, 2, 2, problem.NoHost}}
	for _, name := range []string{"a", "b", "c"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Ref: map[string]string{"node": name}})
	}
	p.VMs = []problem.VM{
		{Name: awkwardVMName, Ref: map[string]string{"type": "qemu", "vmid": "100", "disks": "local"}},
		{Name: "ct", Warning: awkwardVMName, Ref: map[string]string{"type": "lxc", "vmid": "101"}},
		{Name: "off", DemandWhenOn: []int64{1}, Ref: map[string]string{"type": "qemu", "vmid": "102"}},
		{Name: "ha", Ref: map[string]string{"type": "qemu", "vmid": "103"}},
		{Name: "new"},
	}
	return p
}

// The script runs on node b. HA takes two looks to move guest 103.
const proxmoxMock = `
[[ -e 100 ]] || { echo b >100; echo b >101; echo c >102; echo "${NODE_103:-c}" >103; }
call="${0##*/} $*"
IFS=/ read -r _ _ node _ id _ <<<"${2:-}"
case $call in
  hostname*) echo b; exit ;;
  "pvesh get"*/current*)
    [[ $(<"$id") == "$node" ]] || exit 2
    [[ $id == 102 && -z $STARTED ]] && echo 'status: stopped' || echo 'status: running'; exit ;;
  "pvesh get"*) [[ -z $STRANGER ]] || echo '  status: running'; exit 0 ;;
  "ha-manager status")
    echo 'quorum OK'
    if [[ -e moving ]]; then echo 'service vm:103 (c, migrate)'; rm moving; [[ -n $HA_FAILS ]] || echo a >103
    else echo "service vm:103 ($(<103), started)"; fi; exit 0 ;;
  pvecm*) [[ -e down ]] && echo 'Total votes:  2' || echo "Total votes:  ${VOTES:-3}"; echo 'Quorum:  2  '; exit ;;
esac
echo "$call" >>log
case $call in
  qm* | pct*) [[ -z $REFUSE ]] && echo "$3" >"$2" ;;
  *--target*) [[ -n $SILENT ]] || echo "$4" >"$id" ;;
  "ha-manager migrate"*) touch moving ;;
  *shutdown) touch down ;;
esac
`

func TestProxmoxScript(t *testing.T) {
	all := []string{
		"qm migrate 100 a --online 1 --with-local-disks 1",
		"pct migrate 101 a --restart 1",
		"ha-manager crm-command node-maintenance enable b",
		"pvesh create /nodes/c/qemu/102/migrate --target a",
		"ha-manager migrate vm:103 a",
		"ha-manager crm-command node-maintenance enable c",
		"ha-manager crm-command node-maintenance enable c",
		"pvesh create /nodes/c/status --command shutdown",
	}
	for _, c := range []struct {
		env     string
		done    int
		failure string
	}{
		{"", 6, ""},
		{"POWER_OFF=yes", 8, ""},
		{"POWER_OFF=yes VOTES=2", 6, "lose its quorum"},
		{"NODE_103=a", 0, "ha is no longer on c"},
		{"STARTED=1", 0, "off has been started"},
		{"REFUSE=1", 1, "could not move"},
		{"STRANGER=1", 2, "b still runs a guest"},
		{"SILENT=1", 4, "off is not stopped on a"},
		{"HA_FAILS=1", 5, "HA left ha on c"},
	} {
		t.Run(c.env, func(t *testing.T) {
			log, failure := rehearse(t, proxmoxCase(), proxmoxMock,
				[]string{"hostname", "pvesh", "qm", "pct", "ha-manager", "pvecm"}, strings.Fields(c.env)...)
			assert.Equal(t, all[:c.done], log)
			assert.Equal(t, c.failure == "", failure == "", failure)
			assert.Contains(t, failure, c.failure)
		})
	}
}

func TestProxmoxNeedsPlainRefs(t *testing.T) {
	for _, id := range []string{"", "--force", "100/../101"} {
		p := proxmoxCase()
		p.VMs[1].Ref["vmid"] = id
		var text bytes.Buffer
		assert.ErrorContains(t, Write(&text, p, allToFirstHost(p), problem.Placement{}), `VM "ct" has no valid "vmid"`)
		assert.Zero(t, text.Len())
	}
}
