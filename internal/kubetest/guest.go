package kubetest

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	guestKubeconfig = "guest.kubeconfig"
	auditPolicy     = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [guest]}]\n"
)

// GuestKubeconfig returns the path of a kubeconfig for a user who may do anything, and whose
// requests the API server records.
func (c *Cluster) GuestKubeconfig() string { return c.path(guestKubeconfig) }

// GuestRequests returns each kind of request that the guest has made, such as "list pods", sorted.
func (c *Cluster) GuestRequests(t testing.TB) []string {
	t.Helper()
	log, err := os.ReadFile(c.path("audit.log"))
	require.NoError(t, err)
	var requests []string
	for line := range bytes.Lines(log) {
		var event struct {
			Verb      string
			ObjectRef struct{ Resource string }
		}
		require.NoError(t, json.Unmarshal(line, &event))
		requests = append(requests, event.Verb+" "+event.ObjectRef.Resource)
	}
	slices.Sort(requests)
	return slices.Compact(requests)
}
