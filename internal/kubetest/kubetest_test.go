package kubetest

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCluster(t *testing.T) {
	var address string
	t.Run("a confined profile binds to its node or not at all", func(t *testing.T) {
		c := Start(t, Confined("to-small", "small"), MostAllocated("packer"))
		address = strings.TrimPrefix(c.url, "https://")
		for name, cores := range map[string]int{"small": 2, "large": 64} {
			c.Do(t, http.MethodPost, "/api/v1/nodes",
				fmt.Sprintf(`{"metadata": {"name": %q}, "status": {"allocatable": {"pods": "9", "cpu": "%d"}}}`, name, cores))
		}
		c.Sync(t)
		for i, want := range []struct{ scheduler, node, refusal string }{
			{"default-scheduler", "large", ""},
			{"packer", "small", ""},
			{"to-small", "small", ""},
			{"to-small", "", "Insufficient cpu"},
		} {
			name := fmt.Sprint("pod-", i)
			c.Do(t, http.MethodPost, Pods("default"), fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"schedulerName": %q,
				"containers": [{"name": "main", "image": "none", "resources": {"requests": {"cpu": "1"}}}]}}`, name, want.scheduler))
			node, refusal := c.Await(t, "default", name, 0)
			assert.Equal(t, want.node, node, name)
			assert.Contains(t, refusal, want.refusal)
		}
	})
	if address != "" {
		_, err := net.DialTimeout("tcp", address, time.Second)
		assert.Error(t, err, "the API server outlived its test")
	}
}
