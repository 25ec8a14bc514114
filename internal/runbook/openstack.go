package runbook

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

const openStackFunctions = `
# Run this with an administrator's credentials. WAIT_SECONDS limits the wait for one step.
# Nova cannot power off a hypervisor: POWER_OFF=yes runs the program POWER_OFF_WITH with each one's name.
# To take a host back: openstack compute service set --enable HOST nova-compute
[[ ${POWER_OFF:-} != yes || -n ${POWER_OFF_WITH:-} ]] || fail "POWER_OFF=yes needs POWER_OFF_WITH, a program that powers off a host"

# From 2.56 both kinds of migration take a target, which the scheduler checks.
os() { openstack --os-compute-api-version 2.56 "$@"; }
field() { os server show -f value -c "$2" "$1"; }

# expect NAME ID HYPERVISOR
expect() {
  [[ $(field "$2" OS-EXT-SRV-ATTR:hypervisor_hostname) == "$3" ]] || fail "$1 is not on $3"
}

# settle NAME ID [STATUS] waits until the server has no task, and has left that status.
settle() {
  local task status deadline=$((SECONDS + ${WAIT_SECONDS:-3600}))
  while :; do
    task=$(field "$2" OS-EXT-STS:task_state) || fail "cannot read the task of $1"
    status=$(field "$2" status) || fail "cannot read the state of $1"
    [[ $status != ERROR ]] || fail "$1 is in ERROR"
    if [[ ${task:-None} == None && $status != "${3:-}" ]]; then return; fi
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep "${POLL_SECONDS:-3}"
  done
}

# move NAME ID FROM TO SERVICE
move() {
  local was
  say "moving $1 from $3 to $4"
  expect "$1" "$2" "$3"
  was=$(field "$2" status) || fail "cannot read the state of $1"
  case $was in
    ACTIVE | PAUSED)
      os server migrate --live-migration --host "$5" "$2" || fail "could not move $1"
      settle "$1" "$2" MIGRATING
      ;;
    SHUTOFF)
      os server migrate --host "$5" "$2" || fail "could not move $1"
      settle "$1" "$2" RESIZE
      expect "$1" "$2" "$4"
      # A cloud may confirm by itself.
      if [[ $(field "$2" status) == VERIFY_RESIZE ]]; then
        os server resize confirm "$2" || fail "could not confirm the move of $1"
        settle "$1" "$2" VERIFY_RESIZE
      fi
      ;;
    *) fail "$1 is $was, and cannot be moved" ;;
  esac
  # A live migration that fails leaves the server ACTIVE where it was.
  expect "$1" "$2" "$4"
  [[ $(field "$2" status) == "$was" ]] || fail "$1 is no longer $was"
}

# disable SERVICE keeps the scheduler from a host, and leaves the reason of one that is disabled already.
disable() {
  local status
  status=$(os compute service list --service nova-compute --host "$1" -f value -c Status) || fail "cannot read the service of $1"
  [[ $status != disabled ]] || return 0
  os compute service set --disable --disable-reason 'emptied by a Stowage plan' "$1" nova-compute || fail "could not disable $1"
}

power_off() {
  local servers
  servers=$(os server list --all-projects --host "$1" -f value -c ID) || fail "cannot list the servers of $1"
  [[ -z $servers ]] || fail "$1 still has a server that the plan does not know"
  say "$1 is empty"
  [[ ${POWER_OFF:-} == yes ]] || return 0
  "$POWER_OFF_WITH" "$1" || fail "could not power off $1"
}
`

func writeOpenStack(s *script) error {
	s.define(openStackFunctions)
	refs := refReader{problem: s.problem}
	moves, err := s.migrations()
	if err != nil {
		return err
	}
	service := func(host problem.HostID) string { return refs.host(host, "service") }
	server := func(vm problem.VMID, host problem.HostID) []string {
		return []string{s.shownName(vm), refs.vm(vm, "id", plainIdentifier), refs.host(host, "hypervisor")}
	}
	s.comment("Check that each server is where the export said.")
	for _, step := range firstMoves(moves) {
		s.run("expect", server(step.VM, step.From)...)
	}
	// A host that goes is disabled as early as can be: at once, unless a server is parked on it.
	leaving := s.leaving()
	closedAt := byLastMove(leaving, moves, false)
	disable := func(after int) {
		for _, host := range closedAt[after] {
			s.run("disable", service(host))
		}
	}
	disable(-1)
	for i, step := range moves {
		s.comment("%s", joinWarning(fmt.Sprintf("Move %d of %d", i+1, len(moves)), s.problem.VMs[step.VM].Warning))
		s.run("move", append(server(step.VM, step.From), refs.host(step.To, "hypervisor"), service(step.To))...)
		disable(i)
	}
	s.powerOffLast(leaving, service)
	return refs.err
}
