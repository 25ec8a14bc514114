package online_test

import (
	"fmt"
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

func TestANilRuleIsRefused(t *testing.T) {
	cluster := newCluster(t, 2, online.Options{})
	require.ErrorContains(t, cluster.AddRule("none", nil), "is nil")
	require.ErrorContains(t, cluster.AddRule("none", func(func(string) []problem.VMID) problem.Rule { return nil }), "is nil")
}

func TestRulesBindTheVMsThatRunAlready(t *testing.T) {
	cluster, err := online.New(problem.Resources("cpu"), online.Options{})
	require.NoError(t, err)
	require.NoError(t, cluster.AddHost(problem.Host{Name: "only", Capacity: []int64{100}}))
	vm := func(group int, name string) online.VM {
		return online.VM{Name: fmt.Sprint(name, group), Demand: []int64{1}, Groups: []string{fmt.Sprint(group)}}
	}
	for group := range 20 {
		require.NoError(t, cluster.Add(vm(group, "old"), "only"))
	}
	for group := range 20 {
		require.NoError(t, cluster.AddRule(fmt.Sprint(group), online.Apart(fmt.Sprint(group), 1, "")))
	}
	require.ErrorIs(t, cluster.AddRule("7", online.Apart("7", 1, "")), online.ErrExists)
	require.NoError(t, cluster.RemoveRule("7"))
	for group := range 20 {
		if _, err := cluster.Place(vm(group, "new")); group == 7 {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, online.ErrRefused)
		}
	}
	require.Len(t, cluster.Snapshot().VMs, 21)
}

func TestVMsThatMustStayTogetherMoveAsAGroup(t *testing.T) {
	cluster, err := online.New(problem.Resources("cpu"), online.Options{})
	require.NoError(t, err)
	for name, cpus := range map[string]int64{"home": 2, "small": 1, "large": 4} {
		require.NoError(t, cluster.AddHost(problem.Host{Name: name, Capacity: []int64{cpus}}))
	}
	require.NoError(t, cluster.AddRule("pair", online.Together("pair", "")))
	for _, name := range []string{"a", "b"} {
		require.NoError(t, cluster.Add(online.VM{Name: name, Demand: []int64{1}, Groups: []string{"pair"}}, "home"))
	}
	requireBothOn := func(wanted string) {
		for _, name := range []string{"a", "b"} {
			host, _ := cluster.Host(name)
			require.Equal(t, wanted, host)
		}
	}
	require.ErrorIs(t, cluster.Move("a", "large"), online.ErrRefused)
	require.ErrorIs(t, cluster.MoveGroup(map[string]string{"a": "small", "b": "small"}), online.ErrRefused)
	require.ErrorIs(t, cluster.MoveGroup(map[string]string{"a": "small", "b": "large"}), online.ErrRefused)
	require.ErrorIs(t, cluster.MoveGroup(map[string]string{"a": "large", "c": "large"}), online.ErrUnknown)
	requireBothOn("home")
	require.NoError(t, cluster.MoveGroup(map[string]string{"a": "large", "b": "large"}))
	requireBothOn("large")
}
