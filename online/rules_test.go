package online_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/problem"
)

func TestAServiceIsRefused(t *testing.T) {
	cluster, err := online.New([]problem.Resource{{Name: "cpu"}}, online.Options{})
	require.NoError(t, err)
	err = cluster.AddRule("web", func(group func(string) []problem.VMID) problem.Rule {
		return problem.Service{Label: "web", VMs: group("web"), Rate: 1, Min: []int64{1}, Max: []int64{2}, Per: []float64{1}}
	})
	require.ErrorContains(t, err, "is a service")
}
