package runbook

import (
	"fmt"
	"regexp"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// kubernetesName admits every name and UID of a node, namespace or pod. What it admits is safe in a
// URL, in JSON and as an argument.
var kubernetesName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

const kubernetesFunctions = `
# THE SCHEDULER CHOOSES WHERE EACH REPLACEMENT POD GOES. The targets in the comments below are only
# what Stowage expects. Cordons keep the scheduler's choices within the nodes that stay.
# Pods leave through the eviction API, so disruption budgets hold. No node is deleted or powered
# off, whatever POWER_OFF says. Nodes that the plan frees stay cordoned, also after a failure.
# It acts on kubectl's current context. WAIT_SECONDS limits each wait; POLL_SECONDS paces it.
WAIT_SECONDS=${WAIT_SECONDS:-600}
POLL_SECONDS=${POLL_SECONDS:-2}
[[ $WAIT_SECONDS =~ ^(0|[1-9][0-9]*)$ ]] || fail "WAIT_SECONDS must be a whole number of seconds"
[[ $POLL_SECONDS =~ ^[0-9]*\.?[0-9]+$ ]] || fail "POLL_SECONDS must be a number of seconds"

freed=' ' # the nodes that are cordoned for good, between spaces
held=''   # the node that stays, but is cordoned while its own pods leave

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local what=$1 deadline=$((SECONDS + WAIT_SECONDS))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited $WAIT_SECONDS s for $what"
    sleep "$POLL_SECONDS"
  done
}

# read_pod NAMESPACE POD: prints its UID and node, or nothing if it does not exist.
read_pod() { kubectl get pod "$2" --namespace "$1" --ignore-not-found -o 'jsonpath={.metadata.uid} {.spec.nodeName}'; }

# check_pod NAMESPACE POD UID NODE
check_pod() {
  local found
  found=$(read_pod "$1" "$2") || fail "cannot read pod $1/$2"
  [[ $found == "$3 $4" ]] || fail "pod $1/$2 is no longer the one that the export showed on $4: export again"
}

is_cordoned() {
  local found
  found=$(kubectl get node "$1" -o 'jsonpath={.spec.unschedulable}') || fail "cannot read node $1"
  [[ $found == true ]]
}

check_open() {
  if is_cordoned "$1"; then fail "node $1 is cordoned, but the plan needs its room: export again"; fi
}

free_node() {
  kubectl cordon "$1" || fail "cannot cordon node $1"
  freed+="$1 "
}

hold_node() {
  if is_cordoned "$1"; then return; fi
  held=$1
  kubectl cordon "$1" || fail "cannot cordon node $1"
}

release_node() {
  local node=$held
  held=''
  [[ -z $node ]] || kubectl uncordon "$node" || fail "node $node is still cordoned: run kubectl uncordon $node"
}
trap release_node EXIT

# pods_of NAMESPACE OWNER_UID: prints UID,node,phase,readiness for each of the owner's pods.
pods_of() {
  local all uid owners rest
  local fields='{.metadata.uid},{.metadata.ownerReferences[*].uid},{.spec.nodeName},{.status.phase}'
  local ready='{.status.conditions[?(@.type=="Ready")].status}'
  all=$(kubectl get pods --namespace "$1" -o "jsonpath={range .items[*]}$fields,$ready"'{"\n"}{end}') || return
  while IFS=, read -r uid owners rest; do
    if [[ " $owners " == *" $2 "* ]]; then printf '%s,%s\n' "$uid" "$rest"; fi
  done <<<"$all"
}

# is_evicted NAMESPACE POD UID: asks once. Only a refusal for now, as by a budget, is worth repeating.
is_evicted() {
  local reply
  local body='{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"namespace":"'$1'","name":"'$2'"},'
  body+='"deleteOptions":{"preconditions":{"uid":"'$3'"}}}'
  if reply=$(kubectl create --raw "/api/v1/namespaces/$1/pods/$2/eviction" -f - <<<"$body" 2>&1); then return; fi
  [[ $reply == *TooManyRequests* ]] || fail "cannot evict pod $1/$2: $reply"
  return 1
}

# is_gone NAMESPACE POD UID
is_gone() {
  local found
  found=$(read_pod "$1" "$2") && [[ $found != "$3 "* ]]
}

# is_replaced NAMESPACE OWNER_UID PODS_BEFORE OLD_NODE: has the owner a new pod that is ready or done?
is_replaced() {
  local pods uid node phase ready
  pods=$(pods_of "$1" "$2") || return
  while IFS=, read -r uid node phase ready; do
    if [[ -z $node || $'\n'$3 == *$'\n'"$uid,"* ]]; then continue; fi
    [[ $node != "$4" && $freed != *" $node "* ]] || fail "the replacement went to $node in spite of the cordon"
    if [[ $ready == True || $phase == Succeeded ]]; then
      say "  its replacement is ready on $node"
      return 0
    fi
  done <<<"$pods"
  return 1
}

# evict NAMESPACE POD UID NODE [OWNER_UID]
evict() {
  local owner=${5:-} before=''
  say "evicting $1/$2 from $4"
  [[ -z $owner ]] || before=$(pods_of "$1" "$owner") || fail "cannot list the pods of namespace $1"
  await "a disruption budget to let pod $1/$2 go" is_evicted "$1" "$2" "$3"
  await "pod $1/$2 to end" is_gone "$1" "$2" "$3"
  [[ -z $owner ]] || await "a ready replacement of pod $1/$2" is_replaced "$1" "$owner" "$before" "$4"
}
`

func writeKubernetes(s *script) error {
	s.define(kubernetesFunctions)
	evictions, err := kubernetesEvictions(s)
	if err != nil {
		return err
	}
	if err := kubernetesNeedNodes(s); err != nil {
		return err
	}
	var freed []string
	needed := map[problem.HostID]bool{}
	s.comment("Check that the cluster is still as it was exported.")
	for _, step := range evictions {
		s.run("check_pod", kubernetesPod(s.problem, step)...)
		needed[step.To] = true
	}
	for h, host := range s.problem.Hosts {
		if host.Offer != "" {
			continue
		}
		if !kubernetesName.MatchString(host.Name) {
			return fmt.Errorf("host %q is not named as a Kubernetes node can be", host.Name)
		}
		if !s.end.On[h] {
			freed = append(freed, host.Name)
		} else if needed[problem.HostID(h)] {
			s.run("check_open", host.Name)
		}
	}
	s.comment("Cordon every node that the plan frees, so that no replacement lands on one.")
	for _, node := range freed {
		s.run("free_node", node)
	}
	for i, step := range evictions {
		stays, node := s.end.On[step.From], s.problem.Hosts[step.From].Name
		if stays && (i == 0 || evictions[i-1].From != step.From) {
			s.comment("%s stays. It is cordoned only while these pods leave it.", node)
			s.run("hold_node", node)
		}
		kubernetesEvict(s, step)
		if stays && (i == len(evictions)-1 || evictions[i+1].From != step.From) {
			s.run("release_node")
		}
	}
	s.run("say", fmt.Sprintf("done. Pods evicted: %d. Nodes left cordoned, for you to remove: %d.", len(evictions), len(freed)))
	return nil
}

func kubernetesEvict(s *script, step plan.Step) {
	pod := &s.problem.VMs[step.VM]
	arguments := kubernetesPod(s.problem, step)
	note := "no owner will replace it"
	if owner := pod.Ref["owner_uid"]; owner != "" {
		arguments = append(arguments, owner)
		note = "its replacement is expected on " + s.problem.Hosts[step.To].Name
	}
	if pod.Warning != "" {
		note += ". Warning: " + pod.Warning
	}
	s.comment("%s: %s", pod.Name, note)
	s.run("evict", arguments...)
}

// kubernetesEvictions returns the steps that the script takes, and notes those left to the scheduler.
func kubernetesEvictions(s *script) ([]plan.Step, error) {
	var evictions []plan.Step
	seen := map[problem.VMID]bool{}
	for _, step := range s.steps {
		if step.VM == plan.NoVM {
			continue
		}
		pod := &s.problem.VMs[step.VM]
		switch {
		case step.Action == plan.Start:
			s.comment("%s runs nowhere yet, and is left to the scheduler. It is expected on %s.", pod.Name, s.problem.Hosts[step.To].Name)
			continue
		case !step.Action.Transfers():
			return nil, fmt.Errorf("the plan would %s %q, but a Kubernetes script can only evict pods", step.Action, pod.Name)
		case seen[step.VM]:
			return nil, fmt.Errorf("the plan moves %q twice, but a pod can be evicted only once: mark it as evicted", pod.Name)
		}
		for _, key := range []string{"namespace", "name", "uid"} {
			if !kubernetesName.MatchString(pod.Ref[key]) {
				return nil, fmt.Errorf("pod %q has no valid %s in its ref: convert the export again", pod.Name, key)
			}
		}
		seen[step.VM] = true
		evictions = append(evictions, step)
	}
	return evictions, nil
}

// kubernetesPod returns the arguments by which the script's functions know a pod.
func kubernetesPod(p *problem.Problem, step plan.Step) []string {
	ref := p.VMs[step.VM].Ref
	return []string{ref["namespace"], ref["name"], ref["uid"], p.Hosts[step.From].Name}
}
