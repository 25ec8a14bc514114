package realtest

import (
	"fmt"
	"math/rand/v2"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	maxNodes     = 18
	controlPlane = "node-role.kubernetes.io/control-plane"
	byHost       = core.LabelHostname
	byZone       = core.LabelTopologyZone
)

var namespaces = []string{"default", "shop"}

func nodeName(i int) string { return fmt.Sprintf("node-%02d", i) }
func zoneName(i int) string { return fmt.Sprint("zone-", i%3) }

// design is a cluster before anything is scheduled.
type design struct {
	*rand.Rand
	nodes []*core.Node
	// pods are submitted in order. late ones are still pending when the cluster is exported.
	pods, late []*core.Pod
	// volumes gives the zone of each claim, by namespace and name.
	volumes map[[2]string]string
	// budgets gives the namespace of each app of which one pod may be down.
	budgets map[string]string
}

// features are what an app may use. Each changes one of the app's pods.
var features = []struct {
	name  string
	apply func(d *design, pod *core.Pod, app int)
}{
	{"plain", func(*design, *core.Pod, int) {}},
	{"selector", func(_ *design, pod *core.Pod, _ int) { pod.Spec.NodeSelector = map[string]string{"disk": "ssd"} }},
	{"node-affinity", func(_ *design, pod *core.Pod, app int) {
		pod.Spec.Affinity = &core.Affinity{NodeAffinity: &core.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: inZone(core.NodeSelectorOpNotIn, zoneName(app)),
		}}
	}},
	{"toleration", func(_ *design, pod *core.Pod, _ int) {
		pod.Spec.Tolerations = []core.Toleration{{Key: "team", Value: "batch", Effect: core.TaintEffectNoSchedule}}
	}},
	{"init", func(_ *design, pod *core.Pod, _ int) {
		pod.Spec.InitContainers = []core.Container{container("setup", 1500, 256)}
	}},
	{"sidecar", func(_ *design, pod *core.Pod, _ int) {
		pod.Spec.InitContainers = []core.Container{container("proxy", 300, 512), container("setup", 700, 128)}
		pod.Spec.InitContainers[0].RestartPolicy = new(core.ContainerRestartPolicyAlways)
	}},
	{"apart-host", func(_ *design, pod *core.Pod, _ int) { repel(pod, pod.Labels["app"], byHost) }},
	{"apart-zone", func(_ *design, pod *core.Pod, _ int) { repel(pod, pod.Labels["app"], byZone) }},
	{"avoid-host", func(_ *design, pod *core.Pod, _ int) { repel(pod, "selector", byHost) }},
	{"near-host", func(_ *design, pod *core.Pod, _ int) { attract(pod, "apart-host", byHost) }},
	{"near-zone", func(_ *design, pod *core.Pod, _ int) { attract(pod, "node-affinity", byZone) }},
	{"together-zone", func(_ *design, pod *core.Pod, _ int) { attract(pod, pod.Labels["app"], byZone) }},
	{"spread-host", func(_ *design, pod *core.Pod, app int) { spread(pod, byHost, 1+app%2) }},
	{"spread-zone", func(_ *design, pod *core.Pod, app int) { spread(pod, byZone, 1+app%2) }},
	{"host-port", func(_ *design, pod *core.Pod, _ int) {
		pod.Spec.Containers[0].Ports = []core.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
	}},
	{"volume", func(d *design, pod *core.Pod, _ int) {
		d.volumes[[2]string{pod.Namespace, pod.Name}] = zoneName(d.IntN(3))
		pod.OwnerReferences[0].Kind = "StatefulSet"
		claim := core.VolumeSource{PersistentVolumeClaim: &core.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}}
		pod.Spec.Volumes = []core.Volume{{Name: "data", VolumeSource: claim}}
	}},
	{"budget", func(d *design, pod *core.Pod, _ int) { d.budgets[pod.Labels["app"]] = pod.Namespace }},
}

// randomCluster has an app for each feature, some apps with two, and about twice the nodes they need.
func randomCluster(seed uint64) *design {
	d := &design{Rand: rand.New(rand.NewPCG(seed, 1)), volumes: map[[2]string]string{}, budgets: map[string]string{}}
	for i := range maxNodes - d.IntN(4) {
		d.addNode(i)
	}
	for _, feature := range features {
		app := d.IntN(6)
		for _, pod := range d.app(feature.name, "shop", 2+d.IntN(3)) {
			feature.apply(d, pod, app)
			d.pods = append(d.pods, pod)
		}
	}
	for i := range 3 {
		first, second, app := features[1+d.IntN(3)], features[len(features)-1-d.IntN(5)], d.IntN(6)
		for _, pod := range d.app(fmt.Sprintf("mixed%d-%s-%s", i, first.name, second.name), "default", 2+d.IntN(3)) {
			first.apply(d, pod, app)
			second.apply(d, pod, app)
			d.pods = append(d.pods, pod)
		}
	}
	d.late = d.app("pending", "default", 2)
	if seed%3 == 0 {
		d.late[0].Spec.NodeSelector = map[string]string{"disk": "tape"}
	}
	return d
}

// addNode adds a node with its DaemonSet pod. The first is the control plane.
func (d *design) addNode(i int) {
	cores := []int64{4, 8, 8}[d.IntN(3)]
	node := newNode(i, cores*1000-100, cores*3500, []int64{7, 12, 110}[d.IntN(3)])
	node.Labels["disk"] = []string{"ssd", "hdd"}[d.IntN(2)]
	daemon := newPod("agent", "default", i, 100, 200)
	daemon.OwnerReferences[0].Kind, daemon.Spec.NodeName = "DaemonSet", node.Name
	daemon.Spec.Tolerations = []core.Toleration{{Operator: core.TolerationOpExists}}
	d.nodes, d.pods = append(d.nodes, node), append(d.pods, daemon)
	switch i {
	case 0:
		node.Labels[controlPlane] = ""
		node.Spec.Taints = []core.Taint{{Key: controlPlane, Effect: core.TaintEffectNoSchedule}}
	case 1, 2:
		node.Spec.Taints = []core.Taint{{Key: "team", Value: "batch", Effect: core.TaintEffectNoSchedule}}
	case 3:
		node.Spec.Unschedulable = true
		node.Spec.Taints = []core.Taint{{Key: core.TaintNodeUnschedulable, Effect: core.TaintEffectNoSchedule}}
		left := d.app("left-behind", "default", 2)
		left[0].Spec.NodeName = node.Name
		d.pods = append(d.pods, left...)
	}
}

func (d *design) app(name, namespace string, replicas int) []*core.Pod {
	milliCPU, mebibytes := 100*(1+d.Int64N(9)), 256*(1+d.Int64N(10))
	pods := make([]*core.Pod, replicas)
	for i := range pods {
		pods[i] = newPod(name, namespace, i, milliCPU, mebibytes)
	}
	return pods
}

func newNode(i int, milliCPU, mebibytes, slots int64) *core.Node {
	room := quantities(milliCPU, mebibytes)
	room[core.ResourcePods] = *resource.NewQuantity(slots, resource.DecimalSI)
	ready := []core.NodeCondition{{Type: core.NodeReady, Status: core.ConditionTrue}}
	return &core.Node{
		ObjectMeta: meta.ObjectMeta{Name: nodeName(i), Labels: map[string]string{byHost: nodeName(i), byZone: zoneName(i)}},
		Status:     core.NodeStatus{Capacity: room, Allocatable: room, Conditions: ready},
	}
}

func newPod(app, namespace string, index int, milliCPU, mebibytes int64) *core.Pod {
	owner := meta.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app, UID: types.UID("uid-" + app), Controller: new(true)}
	return &core.Pod{
		ObjectMeta: meta.ObjectMeta{
			Name: fmt.Sprint(app, "-", index), Namespace: namespace,
			Labels: map[string]string{"app": app}, OwnerReferences: []meta.OwnerReference{owner},
		},
		Spec: core.PodSpec{Containers: []core.Container{container("main", milliCPU, mebibytes)}, TerminationGracePeriodSeconds: new(int64(0))},
	}
}

func container(name string, milliCPU, mebibytes int64) core.Container {
	return core.Container{Name: name, Image: "none", Resources: core.ResourceRequirements{Requests: quantities(milliCPU, mebibytes)}}
}

func quantities(milliCPU, mebibytes int64) core.ResourceList {
	return core.ResourceList{
		core.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		core.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
	}
}

func inZone(operator core.NodeSelectorOperator, zone string) *core.NodeSelector {
	requirement := core.NodeSelectorRequirement{Key: byZone, Operator: operator, Values: []string{zone}}
	return &core.NodeSelector{NodeSelectorTerms: []core.NodeSelectorTerm{{MatchExpressions: []core.NodeSelectorRequirement{requirement}}}}
}

func ofApp(app string) *meta.LabelSelector {
	return &meta.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func repel(pod *core.Pod, app, key string) {
	terms := []core.PodAffinityTerm{{LabelSelector: ofApp(app), TopologyKey: key}}
	pod.Spec.Affinity = &core.Affinity{PodAntiAffinity: &core.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
}

func attract(pod *core.Pod, app, key string) {
	terms := []core.PodAffinityTerm{{LabelSelector: ofApp(app), TopologyKey: key}}
	pod.Spec.Affinity = &core.Affinity{PodAffinity: &core.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
}

func spread(pod *core.Pod, key string, maxSkew int) {
	pod.Spec.TopologySpreadConstraints = []core.TopologySpreadConstraint{
		{MaxSkew: int32(maxSkew), TopologyKey: key, WhenUnsatisfiable: core.DoNotSchedule, LabelSelector: ofApp(pod.Labels["app"])},
	}
}
