package realtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"

	"github.com/stowage-solver/stowage/internal/kubetest"
	"github.com/stowage-solver/stowage/internal/runbook"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

const defaultSeeds = 10

// trial is a world with Stowage's answer for it.
type trial struct {
	*world
	problem *problem.Problem
	result  *solvers.Result
	// evictions and starts count the plan's steps, and steps has both in order.
	evictions, starts int
	steps             []plan.Step
}

func newTrial(t *testing.T, c *kubetest.Cluster, d *design, goals ...problem.Goal) *trial {
	tr := &trial{world: build(t, c, d, core.DefaultSchedulerName)}
	tr.problem, tr.result = tr.solve(goals...)
	require.NotNil(t, tr.result.Plan)
	for _, step := range tr.result.Plan.Steps {
		switch step.Action {
		case plan.Evict:
			tr.evictions++
		case plan.Start:
			tr.starts++
		default:
			require.Equal(t, plan.NoVM, step.VM, "a pod cannot %s", step.Action)
			continue
		}
		tr.steps = append(tr.steps, step)
	}
	t.Logf("%d nodes to %d, %d evictions, %d of %d pending pods placed",
		len(tr.nodes), nodesOn(tr.result), tr.evictions, tr.starts, len(tr.pending))
	return tr
}

func (tr *trial) pod(step plan.Step) *core.Pod { return tr.specs[tr.problem.VMs[step.VM].Name] }

func (tr *trial) host(node string) int {
	return slices.IndexFunc(tr.problem.Hosts, func(host problem.Host) bool { return host.Name == node })
}

// startTrials returns a cluster with a scheduler named after each node, and how many seeds to try.
func startTrials(t *testing.T) (*kubetest.Cluster, int) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("STOWAGE_KUBE_SEEDS"), strconv.Itoa(defaultSeeds)))
	require.NoError(t, err, "STOWAGE_KUBE_SEEDS")
	var profiles []kubetest.Profile
	for i := range maxNodes {
		profiles = append(profiles, kubetest.Confined(nodeName(i), nodeName(i)))
	}
	return start(t, profiles...), seeds
}

func TestTheSchedulerAcceptsOurPlans(t *testing.T) {
	c, seeds := startTrials(t)
	moved, ran, nodes, kept := map[string]int{}, 0, 0, 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			tr := newTrial(t, c, randomCluster(seed))
			ran, nodes, kept = ran+1, nodes+len(tr.nodes), kept+nodesOn(tr.result)
			for _, step := range tr.steps {
				moved[tr.pod(step).Labels["app"]]++
			}
			tr.prove()
		})
	}
	t.Logf("%d nodes to %d; pods moved: %v", nodes, kept, moved)
	if ran < defaultSeeds {
		return // So few plans need not move every kind of pod.
	}
	assert.Less(t, kept, nodes*4/5, "the plans free too few nodes to prove much")
	assert.Positive(t, moved["pending"], "no pending pod was placed")
	for _, feature := range features {
		assert.Positive(t, moved[feature.name], "no pod with %s moved", feature.name)
	}
}

// Balancing, unlike consolidating, takes pods from nodes that stay.
func TestTheSchedulerAcceptsOurBalancing(t *testing.T) {
	c, seeds := startTrials(t)
	for seed := range uint64(max(1, seeds/3)) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			tr := newTrial(t, c, randomCluster(seed), problem.Balance)
			fromNodeThatStays := func(step plan.Step) bool { return step.Action == plan.Evict && tr.result.Placement.On[step.From] }
			assert.True(t, slices.ContainsFunc(tr.steps, fromNodeThatStays), "no pod leaves a node that stays")
			tr.prove()
		})
	}
}

// Here room is what binds, not rules, so it is the slack that is on trial.
func TestTightPlansLeaveNoPodPending(t *testing.T) {
	c, seeds := startTrials(t)
	for seed := range uint64(max(1, seeds/3)) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			tr := newTrial(t, c, packingCluster(seed))
			assert.Less(t, nodesOn(tr.result), len(tr.nodes)*9/10, "the plan frees too few nodes to prove much")
			tr.replayFreely()
			tr.requireFreedNodesEmpty()
		})
	}
}

func (tr *trial) prove() {
	require.True(tr.t, tr.result.Placement.On[tr.host(nodeName(0))], "the control plane must stay")
	tr.replayToOurTargets()
	tr.undo()
	tr.replayFreely()
	tr.requireFreedNodesEmpty()
}

// replayToOurTargets offers the scheduler only the node that we propose, at each step.
func (tr *trial) replayToOurTargets() {
	for _, step := range tr.steps {
		pod, target := tr.pod(step), tr.problem.Hosts[step.To].Name
		if step.Action == plan.Evict {
			require.Equal(tr.t, tr.home[key(pod)], tr.problem.Hosts[step.From].Name)
			tr.Delete(tr.t, pod.Namespace, pod.Name)
		}
		tr.submit(onNode(pod, ""), target)
		node, refusal := tr.Await(tr.t, pod.Namespace, pod.Name, grace)
		require.Equal(tr.t, target, node, "the scheduler refuses our target for %s: %s", key(pod), refusal)
	}
}

// undo restores the cluster as it was exported.
func (tr *trial) undo() {
	for _, step := range tr.steps {
		pod := tr.pod(step)
		tr.Delete(tr.t, pod.Namespace, pod.Name)
		if step.Action == plan.Evict {
			tr.submit(onNode(pod, tr.home[key(pod)]), core.DefaultSchedulerName)
			tr.markReady(pod)
		}
	}
}

// replayFreely cordons and evicts as the runbook does. The pending pods that we place do not wait
// for their steps: the scheduler takes them as soon as it can.
func (tr *trial) replayFreely() {
	for h, host := range tr.problem.Hosts {
		if !tr.result.Placement.On[h] {
			tr.cordon(host.Name, true)
		}
	}
	tr.Sync(tr.t)
	var waiting []*core.Pod
	for _, step := range tr.steps {
		if step.Action == plan.Start {
			waiting = append(waiting, tr.pod(step))
			tr.submit(tr.pod(step), core.DefaultSchedulerName)
		}
	}
	for _, step := range tr.steps {
		if step.Action == plan.Evict {
			tr.evictFreely(step)
		}
	}
	for _, pod := range waiting {
		tr.bound(pod)
	}
}

func (tr *trial) evictFreely(step plan.Step) {
	pod, from := tr.pod(step), &tr.problem.Hosts[step.From]
	if tr.result.Placement.On[step.From] && from.State == problem.Active {
		tr.cordon(from.Name, true)
		defer tr.cordon(from.Name, false)
	}
	tr.Sync(tr.t)
	tr.Do(tr.t, http.MethodPost, kubetest.Pods(pod.Namespace)+"/"+pod.Name+"/eviction",
		fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod.Name))
	tr.schedule(pod, core.DefaultSchedulerName)
	tr.markReady(pod)
	tr.refillBudget(pod.Labels["app"])
}

func (tr *trial) livePods() []core.Pod {
	var list core.PodList
	require.NoError(tr.t, json.Unmarshal(tr.Do(tr.t, http.MethodGet, "/api/v1/pods", nil), &list))
	return list.Items
}

func (tr *trial) requireFreedNodesEmpty() {
	for _, pod := range tr.livePods() {
		require.NotEmpty(tr.t, pod.Spec.NodeName, "%s is pending", key(&pod))
		if pod.OwnerReferences[0].Kind != "DaemonSet" {
			require.True(tr.t, tr.result.Placement.On[tr.host(pod.Spec.NodeName)], "%s is on a freed node", key(&pod))
		}
	}
}

func TestTheRunbookEmptiesNodes(t *testing.T) {
	tr := newTrial(t, start(t), randomCluster(1))
	require.Positive(t, tr.evictions)
	var script, said bytes.Buffer
	require.NoError(t, runbook.Write(&script, tr.problem, tr.result.Plan, tr.result.Placement))
	bash := tr.Command(t, "bash", "-c", script.String())
	bash.Env = append(bash.Env, "WAIT_SECONDS=60", "POLL_SECONDS=0.05")
	bash.Stdout, bash.Stderr = &said, &said
	require.NoError(t, bash.Start())
	done := make(chan error, 1)
	go func() { done <- bash.Wait() }()
	replaced := 0
	for ; len(done) == 0; time.Sleep(30 * time.Millisecond) {
		for _, name := range tr.missing() {
			tr.replace(name)
			replaced++
		}
	}
	require.NoError(t, <-done, said.String())
	assert.Equal(t, tr.evictions, replaced)
	tr.requireFreedNodesEmpty()
	var nodes core.NodeList
	require.NoError(t, json.Unmarshal(tr.Do(t, http.MethodGet, "/api/v1/nodes", nil), &nodes))
	require.Len(t, nodes.Items, len(tr.nodes))
	for i, node := range nodes.Items {
		freed := !tr.result.Placement.On[tr.host(node.Name)]
		assert.Equal(t, freed || tr.nodes[i].Spec.Unschedulable, node.Spec.Unschedulable, "cordon of %s", node.Name)
	}

	again, err := tr.Command(t, "bash", "-c", script.String()).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(again), "is no longer the one that the export showed")
}

// missing returns the pods that should run, but do not exist.
func (tr *trial) missing() []string {
	live := map[string]bool{}
	for _, pod := range tr.livePods() {
		live[key(&pod)] = true
	}
	var names []string
	for name := range tr.home {
		if !live[name] {
			names = append(names, name)
		}
	}
	return names
}

// replace plays a pod's owner, and a kubelet that takes a while to start the replacement.
func (tr *trial) replace(name string) {
	pod := tr.specs[name].DeepCopy()
	delete(tr.specs, name)
	delete(tr.home, name)
	if pod.OwnerReferences[0].Kind != "StatefulSet" {
		pod.Name += "-next"
	}
	tr.specs[key(pod)], tr.home[key(pod)] = pod, tr.schedule(pod, core.DefaultSchedulerName)
	time.Sleep(300 * time.Millisecond)
	require.Empty(tr.t, tr.missing(), "a pod was evicted before the replacement of %s was ready", name)
	tr.refillBudget(pod.Labels["app"])
	tr.markReady(pod)
}
