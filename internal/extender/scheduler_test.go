package extender

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/kubetest"
)

// documentedConfiguration returns the manual's scheduler configuration, pointed at a server.
func documentedConfiguration(t *testing.T, url string) string {
	manual, err := os.ReadFile("../../docs/extender.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```yaml(.*?)```").FindSubmatch(manual)
	require.NotNil(t, block)
	return regexp.MustCompile(`http://[^/]+`).ReplaceAllLiteralString(string(block[1]), url)
}

func TestRealScheduler(t *testing.T) {
	const nodes, pods, coresForPods = 40, 120, 15
	c := kubetest.Start(t, kubetest.MostAllocated("most-allocated"))
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		c.Do(t, http.MethodPost, "/api/v1/nodes", newNode(name, 16, 64))
		c.Do(t, http.MethodPost, kubetest.Pods("default"), newDaemon(name))
	}
	c.Sync(t)
	extender, err := Start(t.Context(), c.GuestKubeconfig())
	require.NoError(t, err)
	server := httptest.NewServer(http.StripPrefix("/extender", extender))
	defer server.Close()

	// burst submits the same pods each time, and returns how many nodes they took and must take.
	burst := func(scheduler string, submitted func()) (used, least int) {
		random := rand.New(rand.NewPCG(1, 2))
		var names []string
		cores := 0
		for i := range pods {
			p := randomPod(random, i, "")
			p.Spec.SchedulerName = scheduler
			c.Do(t, http.MethodPost, kubetest.Pods("default"), p)
			names = append(names, p.Name)
			cores += int(p.Spec.Containers[0].Resources.Requests.Cpu().Value())
		}
		submitted()
		taken := map[string]bool{}
		for _, name := range names {
			node, refusal := c.Await(t, "default", name, time.Second)
			require.NotEmpty(t, node, refusal)
			taken[node] = true
		}
		for _, name := range names {
			c.Delete(t, "default", name)
		}
		c.Sync(t)
		return len(taken), (cores + coresForPods - 1) / coresForPods
	}
	spread, least := burst("default-scheduler", func() {})
	builtIn, _ := burst("most-allocated", func() {})
	// This scheduler starts on a full queue, so it runs far ahead of its bindings.
	packed, _ := burst("packer", func() { c.AddScheduler(t, documentedConfiguration(t, server.URL), "{schedulerName: packer}") })
	whole, _ := burst("uncached", func() {
		configuration := strings.Replace(documentedConfiguration(t, server.URL), "nodeCacheCapable: true", "nodeCacheCapable: false", 1)
		c.AddScheduler(t, configuration, "{schedulerName: uncached}")
	})
	t.Logf("nodes used: %d by default, %d with MostAllocated, %d with the extender; at least %d", spread, builtIn, packed, least)
	assert.Less(t, packed, spread*2/3)
	assert.LessOrEqual(t, packed, least+2)
	assert.LessOrEqual(t, whole, least+2, "when whole nodes are sent")
	assert.Equal(t, []string{"list nodes", "list pods", "watch nodes", "watch pods"}, c.GuestRequests(t))

	server.Close()
	orphan := newPod("orphan", "", 1, 1)
	orphan.Spec.SchedulerName = "packer"
	c.Do(t, http.MethodPost, kubetest.Pods("default"), orphan)
	node, refusal := c.Await(t, "default", orphan.Name, 5*time.Second)
	assert.NotEmpty(t, node, "while the extender is down: %s", refusal)
}
