package extender

import (
	"fmt"
	"math/rand/v2"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func resources(cores, gibibytes int64) core.ResourceList {
	return core.ResourceList{
		core.ResourceCPU:    *resource.NewQuantity(cores, resource.DecimalSI),
		core.ResourceMemory: *resource.NewQuantity(gibibytes<<30, resource.BinarySI),
	}
}

func newNode(name string, cores, gibibytes int64) *core.Node {
	allocatable := resources(cores, gibibytes)
	allocatable[core.ResourcePods] = resource.MustParse("110")
	return &core.Node{ObjectMeta: meta.ObjectMeta{Name: name}, Status: core.NodeStatus{Allocatable: allocatable}}
}

func newPod(name, node string, cores, gibibytes int64) *core.Pod {
	main := core.Container{Name: "main", Image: "none", Resources: core.ResourceRequirements{Requests: resources(cores, gibibytes)}}
	return &core.Pod{
		ObjectMeta: meta.ObjectMeta{Namespace: "default", Name: name},
		Spec:       core.PodSpec{NodeName: node, Containers: []core.Container{main}},
	}
}

func newDaemon(node string) *core.Pod {
	p := newPod("daemon-"+node, node, 1, 1)
	p.OwnerReferences = []meta.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", UID: "1", Controller: new(true)}}
	return p
}

func randomPod(random *rand.Rand, number int, node string) *core.Pod {
	return newPod(fmt.Sprint("pod-", number), node, 1<<random.IntN(3), 1<<random.IntN(5))
}

// viewOf has nodes of 16 cores and 64 GiB.
func viewOf(nodes []string, pods ...*core.Pod) *view {
	v := newView()
	for _, p := range pods {
		v.setPod(slimPod(p))
	}
	for _, name := range nodes {
		v.setNode(slimNode(newNode(name, 16, 64)))
	}
	return v
}

func chosen(v *view, p *core.Pod, names ...string) []string {
	return pick(names, v.choose(slimPod(p), names))
}
