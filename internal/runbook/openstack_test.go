package runbook

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

func openStackCase() *problem.Problem {
	p := &problem.Problem{Platform: export.OpenStack, Current: []problem.HostID{1, 1}}
	for _, name := range []string{"a", "b"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Ref: map[string]string{"hypervisor": name + ".example", "service": name}})
	}
	p.VMs = []problem.VM{{Name: awkwardVMName, Ref: map[string]string{"id": "s1"}}, {Name: "off", Ref: map[string]string{"id": "s2"}}}
	return p
}

// A migration shows as a task for one look.
const openStackMock = `
[[ ${0##*/} == openstack ]] || { echo "off $1" >>log; exit; }
[[ -e s1.host ]] || { echo b >s1.host; echo "${HOST_2:-b}" >s2.host; echo ACTIVE >s1.status; echo SHUTOFF >s2.status; }
shift 2
id=${!#}
case $* in
  *hypervisor_hostname*) echo "$(<"$id.host").example"; exit ;;
  *task_state*)
    [[ -e target ]] || { echo None; exit; }
    echo migrating
    [[ -n $ROLLS_BACK ]] || cp target "$id.host"
    [[ $id == s1 ]] || echo VERIFY_RESIZE >s2.status
    rm target; exit ;;
  "server show"*) cat "$id.status"; exit ;;
  "compute service list"*) echo enabled; exit ;;
  "server list"*) echo "$STRANGER"; exit ;;
esac
echo "$*" >>log
case $* in
  "server migrate"*) [[ -z $REFUSE ]] && echo "${@: -2:1}" >target ;;
  *confirm*) echo SHUTOFF >s2.status ;;
esac
`

func TestOpenStackScript(t *testing.T) {
	all := []string{
		"compute service set --disable --disable-reason emptied by a Stowage plan b nova-compute",
		"server migrate --live-migration --host a s1",
		"server migrate --host a s2",
		"server resize confirm s2",
		"off b",
	}
	for _, c := range []struct {
		env     string
		done    int
		failure string
	}{
		{"POWER_OFF_WITH=switch", 4, ""},
		{"POWER_OFF=yes POWER_OFF_WITH=switch", 5, ""},
		{"POWER_OFF=yes POWER_OFF_WITH=switch STRANGER=s3", 4, "b still has a server"},
		{"POWER_OFF=yes", 0, "needs POWER_OFF_WITH"},
		{"HOST_2=c", 0, "off is not on b.example"},
		{"REFUSE=1", 2, "could not move"},
		{"ROLLS_BACK=1", 2, "is not on a.example"},
	} {
		t.Run(c.env, func(t *testing.T) {
			log, failure := rehearse(t, openStackCase(), openStackMock, []string{"openstack", "switch"}, strings.Fields(c.env)...)
			assert.Equal(t, all[:c.done], log)
			assert.Equal(t, c.failure == "", failure == "", failure)
			assert.Contains(t, failure, c.failure)
		})
	}
}

func TestOpenStackNeedsPlainRefs(t *testing.T) {
	p := openStackCase()
	p.Hosts[0].Ref["service"] = "--force"
	assert.ErrorContains(t, Write(io.Discard, p, allToFirstHost(p), problem.Placement{}), `host "a" has no valid "service"`)
}
