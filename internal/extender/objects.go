package extender

import (
	"math"
	"strings"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
)

// The resources that count in the ranking. The scheduler checks that a pod fits in all others.
const (
	cpu = iota
	memory
	gpus
	slots
	width
)

// maxQuantity is 256 TiB. It keeps sums over a cluster from overflowing.
const maxQuantity = 1 << 48

// amounts has a quantity for each resource, with CPU in thousandths of a core.
type amounts [width]int64

func (a *amounts) add(b amounts, times int64) {
	for r := range a {
		a[r] += times * b[r]
	}
}

func amountsOf(list core.ResourceList) amounts {
	var a amounts
	for name, quantity := range list {
		r, unit := 0, 1.0
		switch {
		case name == core.ResourceCPU:
			r, unit = cpu, 1000
		case name == core.ResourceMemory:
			r = memory
		case name == core.ResourcePods:
			r = slots
		case strings.HasSuffix(string(name), "/gpu"):
			r = gpus
		default:
			continue
		}
		if value := unit * quantity.AsApproximateFloat64(); value > 0 {
			a[r] += int64(math.Round(min(value, maxQuantity)))
		}
	}
	return a
}

// node is what is kept of a Node. An informer needs the ObjectMeta for its key.
type node struct {
	meta.ObjectMeta
	allocatable amounts
}

// pod is what is kept of a Pod.
type pod struct {
	meta.ObjectMeta
	node     string
	requests amounts
	// overhead is set for pods that are no reason to keep a node: DaemonSet, mirror and terminating pods.
	overhead bool
}

func identity(m *meta.ObjectMeta) meta.ObjectMeta {
	return meta.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: m.ResourceVersion}
}

func slimNode(n *core.Node) *node {
	return &node{ObjectMeta: identity(&n.ObjectMeta), allocatable: amountsOf(n.Status.Allocatable)}
}

func slimPod(p *core.Pod) *pod {
	options := resource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	requests := amountsOf(resource.PodRequests(p, options))
	requests[slots] = 1
	_, mirror := p.Annotations[core.MirrorPodAnnotationKey]
	owner := meta.GetControllerOfNoCopy(p)
	daemon := owner != nil && owner.Kind == "DaemonSet"
	return &pod{
		ObjectMeta: identity(&p.ObjectMeta), node: p.Spec.NodeName, requests: requests,
		overhead: mirror || daemon || p.DeletionTimestamp != nil,
	}
}
