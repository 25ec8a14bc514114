package kubernetes

import (
	"fmt"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// refuse pins a running pod, unless the user allows that kind of eviction.
func (m *model) refuse(p *pod, kind, reason, warning string) {
	switch {
	case p.home == problem.NoHost:
	case !m.options.Allows(kind):
		m.hold(p, fmt.Sprintf("%s (--allow %s moves them)", reason, kind))
	case warning != "":
		p.warnings = append(p.warnings, warning)
	}
}

// recreated reports whether the pod's controller is known to replace it.
func (p *pod) recreated() bool {
	switch p.owner.Kind {
	case "ReplicaSet", "ReplicationController", "StatefulSet", "Job":
		return true
	}
	return false
}

// workload names the pod's owner, or the Deployment that the ReplicaSets of a rollout share.
func (p *pod) workload() string {
	if name, cut := strings.CutSuffix(p.owner.Name, "-"+p.labels["pod-template-hash"]); cut && p.owner.Kind == "ReplicaSet" {
		return "Deployment " + p.namespace + "/" + name
	}
	return p.owner.Kind + " " + p.namespace + "/" + p.owner.Name
}

func (m *model) judgeEviction(p *pod) {
	switch {
	case p.owner.Kind == "":
		m.refuse(p, allowUnmanaged, "without a controller to recreate them", "is deleted for good, as no controller recreates it")
	case !p.recreated():
		m.refuse(p, allowUnmanaged, "whose owner, of kind "+p.owner.Kind+", may not recreate them", "may not be recreated by its "+p.owner.Kind)
	case p.owner.Kind == "Job":
		p.warnings = append(p.warnings, "loses its progress, and may count as a failure of its Job")
	}
	if p.protected {
		m.refuse(p, allowAnnotated, "annotated against eviction", "is annotated against eviction")
	}
	if p.localData != "" {
		m.refuse(p, allowLocalData, "that would lose local data", "loses the local data in its "+p.localData+" volume")
	} else if p.scratch != "" {
		p.warnings = append(p.warnings, "loses the local data in its "+p.scratch+" volume")
	}
	if m.reachOf(p.template).toleratesCordon {
		m.refuse(p, allowTolerant, "that tolerate a cordon, and so may come straight back", "tolerates a cordon, so it may come back to its node")
	}
	if m.nodes[p.home].notReady {
		m.refuse(p, allowNotReady, "on nodes that are not ready, where an eviction cannot finish", "is on a node that is not ready")
	}
}

// addBudgets limits how many pods are evicted at once: by their disruption budget, or else to one
// of each workload.
func (m *model) addBudgets() {
	running := func(p *pod) bool { return p.vm != noVM && p.home != problem.NoHost }
	covered := map[*pod]int{}
	for _, b := range m.budgets {
		pods := filter(m.index.find(only(b.namespace), b.selector).pods, running)
		name, most := b.namespace+"/"+b.name, b.allowed
		for _, p := range pods {
			if covered[p]++; covered[p] == 2 {
				m.hold(p, "under two disruption budgets, which the eviction API refuses")
			}
			if b.allowed == 0 {
				m.refuse(p, allowBudget, "whose disruption budget allows no eviction", "cannot be evicted until its disruption budget is relaxed")
			}
		}
		if m.options.Allows(allowBudget) {
			most = max(most, 1)
		}
		if len(pods) > 0 {
			m.addRule(problem.Budget{Label: "PodDisruptionBudget " + name, VMs: vmsOf(pods), Max: most})
		}
	}
	var workloads groups[string, *pod]
	for _, p := range m.movable {
		if running(p) && p.owner.Kind != "" {
			workloads.add(p.workload(), p)
		}
	}
	for name, pods := range workloads.all() {
		if p := pods[0]; len(pods) == 1 && p.owner.Kind != "Job" {
			p.warnings = append(p.warnings, "is the only replica, so its workload is down until it is replaced")
		}
		if bare := filter(pods, func(p *pod) bool { return covered[p] == 0 }); len(bare) > 1 {
			m.addRule(problem.Budget{Label: "one pod of " + name + " at a time", VMs: vmsOf(bare), Max: 1})
			m.ledger.Count(export.Assumed, "workloads without a disruption budget lose one pod at a time", 1)
		}
	}
	if len(m.budgets) == 0 {
		m.ledger.Notef(export.Unchecked, "disruption budgets: the export has none (kubectl get pdb -A -o json gives them)")
	}
}
