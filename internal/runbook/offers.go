package runbook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

const (
	instanceTypeLabel = "node.kubernetes.io/instance-type"
	zoneLabel         = "topology.kubernetes.io/zone"
)

// switchesOffered reports whether a step powers a host that does not exist yet.
func (s *script) switchesOffered(step plan.Step) bool {
	return step.VM == plan.NoVM && step.Host != problem.NoHost && s.problem.Hosts[step.Host].Offer != ""
}

// bought returns the hosts that do not exist yet, but that the plan uses.
func (s *script) bought() []*problem.Host {
	used := make([]bool, len(s.problem.Hosts))
	copy(used, s.end.On)
	for _, step := range s.steps {
		if step.VM != plan.NoVM && step.To != problem.NoHost {
			used[step.To] = true
		}
	}
	var hosts []*problem.Host
	for h := range s.problem.Hosts {
		if host := &s.problem.Hosts[h]; host.Offer != "" && used[h] {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// refuseBought fails if the plan uses a new host, for platforms whose commands must name their target.
func (s *script) refuseBought() error {
	counts := map[string]int{}
	for _, host := range s.bought() {
		counts[host.Offer]++
	}
	if len(counts) == 0 {
		return nil
	}
	var wanted []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		wanted = append(wanted, fmt.Sprintf("%d of type %q", counts[name], name))
	}
	return fmt.Errorf("the plan uses hosts that do not exist yet, which a script cannot name: add %s, then export and solve again",
		strings.Join(wanted, ", "))
}

const kubernetesNewNodes = `
# need_nodes COUNT SELECTOR OLD_NODE...: are there so many new nodes with these labels, ready and open?
missing=0
need_nodes() {
  local count=$1 selector=$2 nodes name ready cordoned found=0
  local fields='{.metadata.name},{.status.conditions[?(@.type=="Ready")].status},{.spec.unschedulable}'
  shift 2
  nodes=$(kubectl get nodes --selector "$selector" -o "jsonpath={range .items[*]}$fields"'{"\n"}{end}') || fail "cannot list the nodes"
  while IFS=, read -r name ready cordoned; do
    if [[ $ready == True && $cordoned != true && " $* " != *" $name "* ]]; then found=$((found + 1)); fi
  done <<<"$nodes"
  if ((found < count)); then
    say "add $((count - found)) more of the $count new nodes with $selector"
    missing=1
  fi
}

check_new_nodes() { ((missing == 0)) || fail "add those nodes, wait until they are Ready, and run this again"; }
`

// kubernetesNeedNodes makes the script stop unless the nodes to buy have joined the cluster.
func kubernetesNeedNodes(s *script) error {
	counts, old := map[string]int{}, map[string][]string{}
	for _, host := range s.bought() {
		kind, zone := host.Labels[instanceTypeLabel], host.Labels[zoneLabel]
		if !kubernetesName.MatchString(kind) || zone != "" && !kubernetesName.MatchString(zone) {
			return fmt.Errorf("a script cannot look for nodes of type %q, as its %s or zone is not a valid label", host.Offer, instanceTypeLabel)
		}
		counts[nodeSelector(kind, zone)]++
	}
	if len(counts) == 0 {
		return nil
	}
	for _, host := range s.problem.Hosts {
		for _, zone := range slices.Compact([]string{"", host.Labels[zoneLabel]}) {
			if selector := nodeSelector(host.Labels[instanceTypeLabel], zone); host.Offer == "" {
				old[selector] = append(old[selector], host.Name)
			}
		}
	}
	s.define(kubernetesNewNodes)
	s.comment("ADD THESE NODES FIRST. Each line gives their number, their labels, and the old nodes that do not count.")
	for _, selector := range slices.Sorted(maps.Keys(counts)) {
		s.run("need_nodes", append([]string{fmt.Sprint(counts[selector]), selector}, old[selector]...)...)
	}
	s.run("check_new_nodes")
	return nil
}

func nodeSelector(kind, zone string) string {
	if zone == "" {
		return instanceTypeLabel + "=" + kind
	}
	return instanceTypeLabel + "=" + kind + "," + zoneLabel + "=" + zone
}
