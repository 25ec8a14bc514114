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

// kubernetesMock is a kubectl with pod a on node old and pod b on node busy, both of one owner. It
// logs each change, and FAULT picks what goes wrong.
const kubernetesMock = `#!/usr/bin/env bash
case "$1 $2" in
"get pod")
  node=old; [[ $3 == b ]] && node=busy
  [[ $FAULT == moved && $3 == b ]] && node=other
  [[ -e gone-$3 && $FAULT != lingers ]] || printf 'uid-%s %s' "$3" $node ;;
"get node") [[ $FAULT != "cordoned-$3" ]] || printf true ;;
"get nodes")
  [[ $4 == node.kubernetes.io/instance-type=big ]] || exit 1
  printf 'old,True,\nstarting,False,\nshut,True,true\n'
  [[ $FAULT == unbought ]] || echo 'fresh,True,' ;;
"get pods")
  echo "sibling,owner,spare,Running,True"
  for pod in a b; do
    [[ -e gone-$pod ]] || continue
    echo "stranger-$pod,another-owner,spare,Running,True"
    node=spare; [[ $FAULT == returns ]] && node=old
    ready=True; [[ $FAULT == "unready-$pod" ]] && ready=False
    echo "new-$pod,owner,$node,Running,$ready"
  done ;;
"create --raw")
  pod=${3%/eviction}; pod=${pod##*/}
  [[ $(cat) == *"\"uid\":\"uid-$pod\""* ]] || exit 1
  [[ $FAULT == forbidden ]] && { echo "Error from server (Forbidden)" >&2; exit 1; }
  [[ $FAULT == budget || $FAULT == budget-once && ! -e asked ]] && { touch asked; echo "(TooManyRequests)" >&2; exit 1; }
  touch "gone-$pod"; echo "evict $pod" >>log ;;
*) echo "$*" >>log ;;
esac
exit 0
`

func kubernetesCase() (*problem.Problem, *plan.Plan, problem.Placement) {
	pod := func(name string) problem.VM {
		ref := map[string]string{"namespace": "shop", "name": name, "uid": "uid-" + name, "owner_uid": "owner"}
		return problem.VM{Name: name + "\ntouch hacked", Warning: "$(touch hacked)", Evicted: true, Ref: ref}
	}
	p := &problem.Problem{
		Platform: export.Kubernetes,
		Hosts:    []problem.Host{{Name: "old"}, {Name: "busy"}, {Name: "spare"}, {Name: "empty"}},
		VMs:      []problem.VM{pod("a"), pod("b"), {Name: "pending"}},
	}
	steps := &plan.Plan{Steps: []plan.Step{
		{Action: plan.Evict, VM: 0, From: 0, To: 2},
		{Action: plan.Evict, VM: 1, From: 1, To: 2},
		{Action: plan.Start, VM: 2, From: problem.NoHost, To: 1},
		{Action: plan.PowerOff, VM: plan.NoVM, Host: 0},
	}}
	return p, steps, problem.Placement{Host: []problem.HostID{2, 2, 1}, On: []bool{false, true, true, false}}
}

func TestKubernetesScript(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	const cordons = "cordon old;cordon empty;"
	const all = cordons + "evict a;cordon busy;evict b;uncordon busy;"
	p, steps, end := kubernetesCase()
	big := map[string]string{instanceTypeLabel: "big"}
	p.Hosts[0].Labels = big
	p.Hosts = append(p.Hosts, problem.Host{Name: "new-big-1", Offer: "big", Labels: big}, problem.Host{Name: "unused", Offer: "big", Labels: big})
	end.On = append(end.On, true, false)
	var text bytes.Buffer
	require.NoError(t, Write(&text, p, steps, end))
	assert.NotContains(t, text.String(), "unused")
	for _, c := range []struct{ fault, wait, changes, says string }{
		{"none", "0", all, "done."},
		{"budget-once", "60", all, "done."},
		{"cordoned-busy", "0", cordons + "evict a;evict b;", "done."},
		{"cordoned-spare", "0", "", "stopped: node spare is cordoned"},
		{"unbought", "0", "", "add 1 more of the 1 new nodes with node.kubernetes.io/instance-type=big"},
		{"moved", "0", "", "stopped: pod shop/b is no longer"},
		{"none", "soon", "", "stopped: WAIT_SECONDS must be"},
		{"forbidden", "60", cordons, "stopped: cannot evict pod shop/a: Error from server (Forbidden)"},
		{"budget", "0", cordons, "stopped: waited 0 s for a disruption budget"},
		{"lingers", "0", cordons + "evict a;", "stopped: waited 0 s for pod shop/a to end"},
		{"returns", "0", cordons + "evict a;", "stopped: the replacement went to old"},
		{"unready-a", "0", cordons + "evict a;", "stopped: waited 0 s for a ready replacement of pod shop/a"},
		{"unready-b", "0", all, "stopped: waited 0 s for a ready replacement of pod shop/b"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			dir := t.TempDir()
			for name, content := range map[string]string{"kubectl": kubernetesMock, "run.sh": text.String(), "log": ""} {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
			}
			bash := exec.Command("bash", "run.sh")
			bash.Dir = dir
			bash.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "FAULT=" + c.fault, "WAIT_SECONDS=" + c.wait, "POLL_SECONDS=0", "POWER_OFF=yes"}
			said, err := bash.CombinedOutput()
			assert.Contains(t, string(said), c.says)
			assert.Equal(t, c.says == "done.", err == nil)
			changes, err := os.ReadFile(filepath.Join(dir, "log"))
			require.NoError(t, err)
			assert.Equal(t, c.changes, strings.ReplaceAll(string(changes), "\n", ";"))
			assert.NoFileExists(t, filepath.Join(dir, "hacked"))
		})
	}
}

func TestKubernetesRefusals(t *testing.T) {
	for message, change := range map[string]func(*problem.Problem, *plan.Plan){
		`add 1 of type "big", then export`: func(p *problem.Problem, _ *plan.Plan) { p.Platform, p.Hosts[2].Offer = export.Proxmox, "big" },
		"no valid uid":                     func(p *problem.Problem, _ *plan.Plan) { delete(p.VMs[0].Ref, "uid") },
		"no valid name ":                   func(p *problem.Problem, _ *plan.Plan) { p.VMs[0].Ref["name"] = "../../nodes/old" },
		"no valid namespace":               func(p *problem.Problem, _ *plan.Plan) { p.VMs[0].Ref["namespace"] = `a","b` },
		"is not named as":                  func(p *problem.Problem, _ *plan.Plan) { p.Hosts[0].Name = "--selector=a" },
		"can only evict pods":              func(_ *problem.Problem, steps *plan.Plan) { steps.Steps[0].Action = plan.Resize },
		"evicted only once":                func(_ *problem.Problem, steps *plan.Plan) { steps.Steps[1].VM = 0 },
	} {
		p, steps, end := kubernetesCase()
		change(p, steps)
		var text bytes.Buffer
		assert.ErrorContains(t, Write(&text, p, steps, end), message)
		assert.Empty(t, text.String())
	}
}
