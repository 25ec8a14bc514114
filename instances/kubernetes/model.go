package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/problem"
)

// model turns a cluster into a problem.
type model struct {
	*cluster
	neighbours
	options   export.Options
	catalogue *offer.Catalogue
	ledger    *export.Ledger
	problem   *problem.Problem

	fleet *fleet
	index *podIndex
	// live is the pods that hold or want room, and movable those of them that are not fixed.
	live, movable []*pod
	// ratios is the overcommit by resource name in lower case.
	ratios  map[string]float64
	reaches map[*template]*reach
	demands map[*template][]int64
	held    map[heldFor]bool
}

type heldFor struct {
	pod    *pod
	reason string
}

func (m *model) build() error {
	if err := m.checkComplete(); err != nil {
		return err
	}
	m.ratios, m.held = map[string]float64{}, map[heldFor]bool{}
	m.reaches, m.demands = map[*template]*reach{}, map[*template][]int64{}
	for name, ratio := range m.options.Overcommit {
		m.ratios[strings.ToLower(name)] = ratio
	}
	m.ledger.Count(export.Read, "nodes", len(m.nodes))
	if err := m.addSamples(); err != nil {
		return err
	}
	m.fleet = newFleet(m.nodes)
	m.sortPods()
	m.addSampleDaemons()
	m.index = newPodIndex(m.live, m.namespaces)
	for _, p := range m.movable {
		if p.limits = m.reachOf(p.template).limits; p.unmodelled != "" {
			m.hold(p, p.unmodelled)
		}
	}
	m.limitByVolumes()
	if err := m.findNeighbours(); err != nil {
		return err
	}
	if err := m.chooseResources(); err != nil {
		return err
	}
	m.addHosts()
	m.addOverhead()
	m.holdConfined()
	m.admitPending()
	m.holdPartnerless()
	if m.addVMs(); len(m.problem.VMs) == 0 {
		return fmt.Errorf("none of the %d pods can be placed: all are finished, terminating, unschedulable, or DaemonSet or mirror pods", len(m.pods))
	}
	m.assumeRequests()
	m.addLimits()
	m.addNeighbourRules()
	m.addBudgets()
	m.finish()
	return m.multiplySamples()
}

// checkComplete finds exports that show only part of a cluster, whose nodes would seem emptier than they are.
func (m *model) checkComplete() error {
	switch {
	case len(m.nodes) == 0:
		return fmt.Errorf("the export has no nodes: export with %s", exportCommand)
	case len(m.pods) == 0:
		return fmt.Errorf("the export has no pods: export with %s", exportCommand)
	}
	// A dump has one list of each kind for each namespace, and every cluster has three namespaces or more.
	isDump := m.lists["Event"] > 0 && m.lists["ReplicationController"] > 0
	const partial = "the dump shows only some namespaces, so nodes seem emptier than they are"
	switch first := m.pods[0].namespace; {
	case isDump && m.lists[kindPod] < 3:
		if len(m.nodes) > 1 && !m.options.Allows(allowPartial) {
			return fmt.Errorf("%s: run kubectl cluster-info dump -A, or size just these pods with --allow %s", partial, allowPartial)
		}
		m.problem.NoPlan = partial
		m.ledger.Notef(export.Unchecked, "PODS ARE MISSING: %s (kubectl cluster-info dump -A shows all)", partial)
	case !isDump && first == m.pods[len(m.pods)-1].namespace:
		m.ledger.Notef(export.Unchecked, "pods outside the namespace %s: the export has none, so check that it was made with -A", first)
	}
	return nil
}

// sortPods accounts for the pods that do not become VMs.
func (m *model) sortPods() {
	for _, p := range m.pods {
		home, known := m.fleet.byName[p.node]
		if known {
			p.home = home
		}
		switch {
		case p.finished:
			m.ledger.Count(export.Skipped, "finished pods", 1)
			continue
		case p.fixed() && !known:
			m.ledger.Name(export.Skipped, "DaemonSet, mirror or terminating pods that are on no node of the export", p.id())
			continue
		case p.terminating:
			m.ledger.Count(export.Read, "terminating pods, as their node's overhead", 1)
		case p.daemon:
			m.ledger.Count(export.Read, "DaemonSet and mirror pods, as their node's overhead", 1)
		default:
			m.movable = append(m.movable, p)
		}
		m.live = append(m.live, p)
	}
}

// hold pins a running pod, and leaves out a pending one. The reason reads on from "pods".
func (m *model) hold(p *pod, reason string) {
	switch {
	case m.held[heldFor{p, reason}]:
	case p.home != problem.NoHost:
		m.ledger.Name(export.Pinned, "pods "+reason, p.id())
	case p.node != "":
		m.ledger.Name(export.Unchecked, "pods of unknown nodes "+reason, p.id())
	case !p.stuck:
		m.ledger.Name(export.Skipped, "pending pods "+reason, p.id())
	}
	p.stuck, m.held[heldFor{p, reason}] = true, true
}

func (p *pod) becomesVM() bool { return !p.fixed() && (p.node != "" || !p.stuck) }

var controlPlaneRoles = []string{"control-plane", "master", "controlplane", "etcd"}

func (m *model) addHosts() {
	for _, n := range m.nodes {
		host := problem.Host{Name: n.name, Capacity: m.capacityOf(n), Labels: n.labels, Cost: n.price}
		if n.sample != nil {
			host.Offer = n.sample.row.Name
		}
		if n.cordoned || n.notReady {
			host.State = problem.Cordoned
			m.ledger.Name(export.Assumed, "cordoned or not-ready nodes take no pods", n.name)
		}
		switch {
		case n.controlPlane():
			host.KeepOn = true
			m.ledger.Name(export.Pinned, "control-plane nodes stay on", n.name)
		case n.protected && !m.options.Allows(allowAnnotated):
			host.KeepOn = true
			m.ledger.Name(export.Pinned, "nodes annotated against scale-down stay on (--allow "+allowAnnotated+" frees them)", n.name)
		}
		m.problem.Hosts = append(m.problem.Hosts, host)
	}
}

func (m *model) addVMs() {
	for _, p := range m.movable {
		if !p.becomesVM() {
			continue
		}
		p.vm = problem.VMID(len(m.problem.VMs))
		vm := problem.VM{Name: p.id(), Demand: m.demandOf(p), Evicted: true, Ref: map[string]string{"namespace": p.namespace, "name": p.name}}
		if p.uid != "" {
			vm.Ref["uid"] = p.uid
		}
		if p.owner.Kind != "" {
			vm.Ref["owner"], vm.Ref["owner_uid"] = p.owner.Kind+"/"+p.owner.Name, p.owner.UID
		}
		m.problem.VMs, m.problem.Current = append(m.problem.VMs, vm), append(m.problem.Current, p.home)
		switch {
		case p.home != problem.NoHost:
			m.ledger.Count(export.Read, "pods", 1)
			m.judgeEviction(p)
		case p.node == "":
			m.ledger.Name(export.Read, "pending pods, as new", vm.Name)
		default:
			m.ledger.Name(export.Read, "pods on nodes that are not in the export, as new", vm.Name)
			m.problem.NoPlan = fmt.Sprintf("pod %s is on the node %s, which is not in the export", vm.Name, p.node)
		}
	}
}

func (m *model) finish() {
	for _, p := range m.movable {
		if p.vm != noVM && p.home != problem.NoHost {
			m.problem.VMs[p.vm].Pinned, m.problem.VMs[p.vm].Warning = p.stuck, strings.Join(p.warnings, "; ")
		}
	}
	m.ledger.Count(export.Read, "disruption budgets", len(m.budgets))
	m.ledger.Count(export.Read, "volumes and claims", len(m.volumes)+len(m.claims))
	m.ledger.Count(export.Read, "namespaces", len(m.namespaces))
	m.ledger.Count(export.Read, "CSI nodes", len(m.drivers))
	m.ledger.Notef(export.Unchecked, "real use (sizes are requests), admission webhooks, quotas, NUMA policies and scheduler plugins")
}

func (m *model) addRule(rule problem.Rule) { m.problem.Rules = append(m.problem.Rules, rule) }

// vmsOf returns the VMs of those pods that have one, in order and once each.
func vmsOf(pods []*pod) []problem.VMID {
	var vms []problem.VMID
	for _, p := range pods {
		if p.vm != noVM {
			vms = append(vms, p.vm)
		}
	}
	slices.Sort(vms)
	return slices.Compact(vms)
}
