package kubetest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
)

func (c *Cluster) request(method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return response.Body, nil
}

// Do sends a request, which must succeed, and returns the reply. The body is nil, JSON in a string,
// or a value to be written as JSON. A PATCH is a strategic merge.
func (c *Cluster) Do(t testing.TB, method, path string, body any) []byte {
	t.Helper()
	var sent []byte
	switch body := body.(type) {
	case nil:
	case string:
		sent = []byte(body)
	default:
		var err error
		sent, err = json.Marshal(body)
		require.NoError(t, err)
	}
	reply, err := c.request(method, path, sent)
	require.NoError(t, err)
	defer reply.Close()
	received, err := io.ReadAll(reply)
	require.NoError(t, err)
	return received
}

// Pods returns the path of a namespace's pods.
func Pods(namespace string) string { return "/api/v1/namespaces/" + namespace + "/pods" }

// Delete removes a pod at once.
func (c *Cluster) Delete(t testing.TB, namespace, name string) {
	t.Helper()
	c.Do(t, http.MethodDelete, Pods(namespace)+"/"+name+"?gracePeriodSeconds=0", nil)
}

// Await returns the node to which a pod is bound. If the scheduler refuses the pod, and does not
// think better of it within the grace, Await returns no node and the scheduler's reason.
func (c *Cluster) Await(t testing.TB, namespace, name string, grace time.Duration) (node, refusal string) {
	t.Helper()
	var refused time.Time
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && len(c.exited) == 0; {
		time.Sleep(3 * time.Millisecond)
		var pod core.Pod
		require.NoError(t, json.Unmarshal(c.Do(t, http.MethodGet, Pods(namespace)+"/"+name, nil), &pod))
		if pod.Spec.NodeName != "" {
			return pod.Spec.NodeName, ""
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type != core.PodScheduled || condition.Status != core.ConditionFalse {
				continue
			}
			if refused.IsZero() {
				refused = time.Now()
			}
			if time.Since(refused) >= grace {
				return "", condition.Message
			}
		}
	}
	t.Fatalf("the scheduler never judged pod %s/%s:\n%s", namespace, name, c.logEnd("kube-scheduler"))
	return "", ""
}

// Sync returns once the scheduler has seen every change to nodes and pods so far. It sees each kind
// in order, so it is enough that it binds a new pod to a new node, which no other pod can use.
func (c *Cluster) Sync(t testing.TB) {
	t.Helper()
	name := "sync-" + strings.ToLower(rand.Text())
	c.Do(t, http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"sync": %[1]q}},
		"spec": {"taints": [{"key": "sync", "effect": "NoSchedule"}]}, "status": {"allocatable": {"pods": "1"}}}`, name))
	c.Do(t, http.MethodPost, Pods("default"), fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"nodeSelector": {"sync": %[1]q},
		"tolerations": [{"key": "sync", "operator": "Exists"}], "containers": [{"name": "main", "image": "none"}]}}`, name))
	node, refusal := c.Await(t, "default", name, patience/2)
	require.Equal(t, name, node, refusal)
	c.Do(t, http.MethodDelete, "/api/v1/nodes/"+name, nil)
	c.Delete(t, "default", name)
}
