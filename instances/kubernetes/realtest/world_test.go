package realtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/kubernetes"
	"github.com/stowage-solver/stowage/internal/kubetest"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// grace is how long a refusal must stand. The scheduler may judge a pod before it has seen the last change.
const grace = 5 * time.Second

// world is a design in a real cluster. It plays the kubelet and the controller of budgets.
type world struct {
	*kubetest.Cluster
	*design
	t testing.TB
	// specs has every pod, and home the node of each that ran at the start, by namespace/name.
	specs   map[string]*core.Pod
	home    map[string]string
	pending []*core.Pod
}

func key(pod *core.Pod) string { return pod.Namespace + "/" + pod.Name }

func budgetsOf(namespace string) string {
	return "/apis/policy/v1/namespaces/" + namespace + "/poddisruptionbudgets"
}

func claimsOf(namespace string) string {
	return "/api/v1/namespaces/" + namespace + "/persistentvolumeclaims"
}

func start(t testing.TB, profiles ...kubetest.Profile) *kubetest.Cluster {
	c := kubetest.Start(t, profiles...)
	c.Do(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "shop"}}`)
	return c
}

// build empties the cluster, and lets a scheduler place the design's pods one by one.
func build(t testing.TB, c *kubetest.Cluster, d *design, scheduler string) *world {
	w := &world{Cluster: c, design: d, t: t, specs: map[string]*core.Pod{}, home: map[string]string{}, pending: slices.Clone(d.late)}
	for _, namespace := range namespaces {
		for _, path := range []string{kubetest.Pods(namespace), budgetsOf(namespace), claimsOf(namespace)} {
			c.Do(t, http.MethodDelete, path+"?gracePeriodSeconds=0", nil)
		}
	}
	c.Do(t, http.MethodDelete, "/api/v1/persistentvolumes", nil)
	c.Do(t, http.MethodDelete, "/api/v1/nodes", nil)
	for claim, zone := range d.volumes {
		w.addVolume(claim[0], claim[1], zone)
	}
	for _, node := range d.nodes {
		c.Do(t, http.MethodPost, "/api/v1/nodes", node)
	}
	c.Sync(t)
	for _, pod := range d.pods {
		w.submit(pod, scheduler)
		if node, _ := c.Await(t, pod.Namespace, pod.Name, 0); node != "" {
			w.home[key(pod)] = node
			w.markReady(pod)
			continue
		}
		c.Delete(t, pod.Namespace, pod.Name)
		w.pending = append(w.pending, pod)
	}
	for _, pod := range slices.Concat(d.pods, d.late) {
		w.specs[key(pod)] = pod
	}
	for app, namespace := range d.budgets {
		c.Do(t, http.MethodPost, budgetsOf(namespace),
			fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": %[1]q}}}}`, app))
		w.refillBudget(app)
	}
	return w
}

func (w *world) addVolume(namespace, name, zone string) {
	affinity, err := json.Marshal(inZone(core.NodeSelectorOpIn, zone))
	require.NoError(w.t, err)
	w.Do(w.t, http.MethodPost, "/api/v1/persistentvolumes", fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {
		"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "csi": {"driver": "disk.example", "volumeHandle": %[1]q},
		"claimRef": {"name": %[1]q, "namespace": %q}, "nodeAffinity": {"required": %s}}}`, name, namespace, affinity))
	w.Do(w.t, http.MethodPost, claimsOf(namespace), fmt.Sprintf(`{
		"metadata": {"name": %q, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
		"spec": {"volumeName": %[1]q, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`, name))
	w.Do(w.t, http.MethodPatch, claimsOf(namespace)+"/"+name+"/status", `{"status": {"phase": "Bound"}}`)
}

// refillBudget reports all of an app's pods as healthy, if it has a budget.
func (w *world) refillBudget(app string) {
	namespace, guarded := w.budgets[app]
	if !guarded {
		return
	}
	healthy, expected := 0, 0
	for name, pod := range w.specs {
		if pod.Labels["app"] == app {
			expected++
			healthy += min(1, len(w.home[name]))
		}
	}
	w.Do(w.t, http.MethodPatch, budgetsOf(namespace)+"/"+app+"/status", fmt.Sprintf(`{"status": {"observedGeneration": 1,
		"disruptedPods": null, "disruptionsAllowed": %d, "currentHealthy": %d, "desiredHealthy": %d, "expectedPods": %d}}`,
		max(0, healthy-expected+1), healthy, expected-1, expected))
}

func (w *world) submit(pod *core.Pod, scheduler string) {
	pod = pod.DeepCopy()
	pod.Spec.SchedulerName = scheduler
	w.Do(w.t, http.MethodPost, kubetest.Pods(pod.Namespace), pod)
}

// schedule submits a pod that names no node, and requires that it is bound.
func (w *world) schedule(pod *core.Pod, scheduler string) string {
	w.submit(onNode(pod, ""), scheduler)
	return w.bound(pod)
}

func (w *world) bound(pod *core.Pod) string {
	node, refusal := w.Await(w.t, pod.Namespace, pod.Name, grace)
	require.NotEmpty(w.t, node, "%s is left pending: %s", key(pod), refusal)
	return node
}

func onNode(pod *core.Pod, node string) *core.Pod {
	pod = pod.DeepCopy()
	pod.Spec.NodeName = node
	return pod
}

func (w *world) markReady(pod *core.Pod) {
	w.Do(w.t, http.MethodPatch, kubetest.Pods(pod.Namespace)+"/"+pod.Name+"/status",
		`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
}

func (w *world) cordon(node string, on bool) {
	w.Do(w.t, http.MethodPatch, "/api/v1/nodes/"+node, fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, on))
}

// export runs the documented command. The scheduler would bind a pending pod that fits before it
// could be exported, so those are added as the API server admits them in a dry run.
func (w *world) export() []byte {
	output, err := w.Command(w.t, "kubectl", "get", "nodes,pods,pdb,pv,pvc,ns", "-A", "-o", "json").Output()
	require.NoError(w.t, err)
	var list struct {
		meta.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	require.NoError(w.t, json.Unmarshal(output, &list))
	for _, pod := range w.pending {
		list.Items = append(list.Items, w.Do(w.t, http.MethodPost, kubetest.Pods(pod.Namespace)+"?dryRun=All", pod))
	}
	output, err = json.Marshal(list)
	require.NoError(w.t, err)
	return output
}

// solve imports the cluster, and solves it for the goals, or for the default ones.
func (w *world) solve(goals ...problem.Goal) (*problem.Problem, *solvers.Result) {
	exported := w.export()
	w.t.Cleanup(func() {
		if w.t.Failed() {
			kept, err := os.CreateTemp("", "stowage-cluster-*.json")
			require.NoError(w.t, err)
			defer kept.Close()
			_, err = kept.Write(exported)
			require.NoError(w.t, err)
			w.t.Log("the export is kept in", kept.Name())
		}
	})
	file, err := source.Stream("cluster.json", bytes.NewReader(exported))
	require.NoError(w.t, err)
	p, _, err := kubernetes.Read([]source.File{file}, export.Options{})
	require.NoError(w.t, err)
	p.Goals = goals
	result, err := solvers.Solve(w.t.Context(), auto.Solver{}, p, solvers.Options{Seed: 1})
	require.NoError(w.t, err)
	return p, result
}

func nodesOn(result *solvers.Result) int {
	return len(slices.DeleteFunc(slices.Clone(result.Placement.On), func(on bool) bool { return !on }))
}
