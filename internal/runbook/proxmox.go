package runbook

import (
	"fmt"
	"regexp"

	"github.com/stowage-solver/stowage/problem"
)

var (
	proxmoxID   = regexp.MustCompile(`^[0-9]+$`)
	proxmoxType = regexp.MustCompile(`^(qemu|lxc)$`)
)

const proxmoxFunctions = `
# Run this as root on a node that stays on. WAIT_SECONDS limits the wait for one step.
# LOCAL_DISKS=yes also copies the local disks of VMs that had no precheck in the export.
# To take a node back: ha-manager crm-command node-maintenance disable NODE
here=$(hostname -s)

# state NODE TYPE ID prints a guest's status, and fails if it is not on that node.
state() { pvesh get "/nodes/$1/$2/$3/status/current" --output-format yaml | sed -n 's/^status: //p' | grep .; }

# managed ID prints "NODE, STATE" if HA manages the guest.
managed() { ha-manager status | sed -nE "/, ignored\)/d; s/^service (vm|ct):$1 \((.*)\).*/\2/p"; }

# await WHAT COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + ${WAIT_SECONDS:-3600}))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep "${POLL_SECONDS:-3}"
  done
}

# expect NAME TYPE ID NODE WAS: a guest that was stopped was given no room, so it must not run now.
expect() {
  local now
  now=$(state "$4" "$2" "$3") || fail "$1 is no longer on $4: export again"
  [[ $5 != stopped || $now == stopped ]] || fail "$1 has been started since the export: export again"
}

# settled NAME ID FROM TO succeeds once HA has finished a move, and stops if HA has given it up.
settled() {
  local now
  now=$(managed "$2") || return 1
  case $now in
    *", error") fail "HA has $1 in error" ;;
    "$4, started" | "$4, stopped" | "$4, disabled") return 0 ;;
    *", migrate" | *", relocate") begun=yes ;;
    "$3, started" | "$3, stopped") [[ $begun == no ]] || fail "HA left $1 on $3" ;;
  esac
  return 1
}

# move NAME TYPE ID FROM TO DISKS
move() {
  local name=$1 type=$2 id=$3 from=$4 to=$5 ha was options=() begun=no
  say "moving $name from $from to $to"
  ha=$(managed "$id") || fail "ha-manager status failed"
  if [[ -n $ha ]]; then
    # HA takes along the guests that have a positive affinity, so this one may have left already.
    if [[ $ha == "$from, "* && $ha != *", migrate" && $ha != *", relocate" ]]; then
      if [[ $type == qemu ]]; then options=(migrate "vm:$id"); else options=(relocate "ct:$id"); fi
      ha-manager "${options[@]}" "$to" || fail "HA refused to move $name"
    fi
    await "HA to move $name to $to" settled "$name" "$id" "$from" "$to"
    return
  fi
  was=$(state "$from" "$type" "$id") || fail "$name is no longer on $from"
  if [[ $was != stopped && $type == qemu ]]; then options+=(--online 1); fi
  if [[ $was != stopped && $type == lxc ]]; then options+=(--restart 1); fi
  if [[ $type == qemu && ($6 == local || ${LOCAL_DISKS:-} == yes) ]]; then options+=(--with-local-disks 1); fi
  case $from/$type in
    "$here/qemu") qm migrate "$id" "$to" "${options[@]}" ;;
    "$here/lxc") pct migrate "$id" "$to" "${options[@]}" ;;
    *) pvesh create "/nodes/$from/$type/$id/migrate" --target "$to" "${options[@]}" ;;
  esac || fail "could not move $name"
  # pvesh can succeed although its task has failed.
  [[ $(state "$to" "$type" "$id") == "$was" ]] || fail "$name is not $was on $to after its migration"
}

# retire NODE checks that nothing runs there, and keeps HA from using it again.
retire() {
  local type guests ha
  for type in qemu lxc; do
    guests=$(pvesh get "/nodes/$1/$type" --output-format yaml) || fail "cannot list the guests of $1"
    [[ $guests != *"status: running"* ]] || fail "$1 still runs a guest that the plan does not know"
  done
  ha=$(ha-manager status) || fail "ha-manager status failed"
  if [[ $ha == *$'\n'"service "* ]]; then
    ha-manager crm-command node-maintenance enable "$1" || fail "could not put $1 into maintenance"
  fi
  say "$1 is empty"
}

votes() { pvecm status | sed -nE "s/^$1: +([0-9]+).*/\1/p" | grep .; }
fewer_votes() { local now; now=$(votes 'Total votes') && ((now < $1)); }

power_off() {
  local total quorum
  [[ ${POWER_OFF:-} == yes ]] || return 0
  if [[ $1 == "$here" ]]; then
    say "$1 runs this script, and is left on"
    return
  fi
  total=$(votes 'Total votes') || fail "cannot count the cluster's votes"
  quorum=$(votes Quorum) || fail "cannot read the cluster's quorum"
  ((total > quorum)) || fail "the cluster would lose its quorum without $1"
  retire "$1"
  pvesh create "/nodes/$1/status" --command shutdown || fail "could not shut down $1"
  await "$1 to leave the cluster" fewer_votes "$total"
}
`

func writeProxmox(s *script) error {
	s.define(proxmoxFunctions)
	refs := refReader{problem: s.problem}
	moves, err := s.migrations()
	if err != nil {
		return err
	}
	guest := func(vm problem.VMID, node problem.HostID) []string {
		return []string{s.shownName(vm), refs.vm(vm, "type", proxmoxType), refs.vm(vm, "vmid", proxmoxID), refs.host(node, "node")}
	}
	s.comment("Check that each guest is as the export said.")
	for _, step := range firstMoves(moves) {
		was := "any"
		if s.problem.VMs[step.VM].DemandWhenOn != nil {
			was = "stopped"
		}
		s.run("expect", append(guest(step.VM, step.From), was)...)
	}
	// Maintenance makes HA move guests where it likes, so a node enters it only once it is empty.
	leaving := s.leaving()
	emptiedAt := byLastMove(leaving, moves, true)
	retire := func(after int) {
		for _, host := range emptiedAt[after] {
			s.run("retire", refs.host(host, "node"))
		}
	}
	retire(-1)
	for i, step := range moves {
		vm := &s.problem.VMs[step.VM]
		s.comment("%s", joinWarning(fmt.Sprintf("Move %d of %d", i+1, len(moves)), vm.Warning))
		s.run("move", append(guest(step.VM, step.From), refs.host(step.To, "node"), vm.Ref["disks"])...)
		retire(i)
	}
	s.powerOffLast(leaving, func(host problem.HostID) string { return refs.host(host, "node") })
	return refs.err
}
