package trace

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func smallProblem() *problem.Problem {
	return &problem.Problem{
		Resources: []problem.Resource{{Name: "cpu", Scale: 10}},
		Hosts: []problem.Host{
			{Name: "known", Capacity: []int64{80}, Power: problem.Power{Idle: 100, Peak: 200}},
			{Name: "unknown", Capacity: []int64{80}},
		},
		VMs: []problem.VM{{Name: "a", Demand: []int64{40}}, {Name: "b", Demand: []int64{20}}},
	}
}

func TestUsageIsTheSameHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{
		"time,vm,cpu,memory\n0,a,0.5,1Gi\n60,a,2,1Gi\n",
		"time,vm,cpu\n0,a,500m\n60,a,2\n",
		"time,vm,cpu\n1700000060000,a,50%\n1700000000000,a,12.5%\n",
		"\ufeffUse in March\r\n\r\nVM;Time;CPU (%)\r\na;2024-03-01 10:00;12,5\r\n;;\r\na;2024-03-01 10:01;50\r\n",
	} {
		trace, err := Load(stored(t, []byte(text)))
		require.NoError(t, err, text)
		s, err := trace.Scenario(smallProblem())
		require.NoError(t, err, text)
		assert.Equal(t, 60.0, s.Step)
		assert.Equal(t, []float32{5, 20}, s.Loads[0].CPU, text)
		assert.Equal(t, []float32{20, 20}, s.Loads[1].CPU)
		assert.Equal(t, []float64{150, 116}, []float64{s.Machines[0].Draw(0.5), s.Machines[1].Draw(0.5)})
		notes := slices.Clone(trace.Notes)
		assert.Contains(t, strings.Join(notes, "\n"), "1 of 2 VMs have no rows")
		_, err = trace.Scenario(smallProblem())
		require.NoError(t, err)
		assert.Equal(t, notes, trace.Notes)
	}
}

func TestDefaultFleetHoldsEveryPeak(t *testing.T) {
	for kind := range patterns {
		trace, err := Generate(kind, 300, 100, 7)
		require.NoError(t, err)
		again, err := Generate(kind, 300, 100, 7)
		require.NoError(t, err)
		require.Equal(t, trace, again)
		trace.vms[0].mhz, trace.vms[0].memory = 90_000, 900*gib
		s, err := trace.Scenario(nil)
		require.NoError(t, err)
		assert.False(t, s.Problem.Running())
		used := make([][2]float64, len(s.Problem.Hosts))
		for vm, load := range s.Loads {
			cpu, memory := float64(slices.Max(load.CPU)), float64(s.Problem.VMs[vm].Demand[1])
			placed := false
			for h, host := range s.Problem.Hosts {
				if after := [2]float64{used[h][0] + cpu, used[h][1] + memory}; after[0] <= float64(host.Capacity[0]) &&
					after[1] <= float64(host.Capacity[1]) {
					used[h], placed = after, true
					break
				}
			}
			require.True(t, placed, "%s: VM %d", kind, vm)
		}
	}
}

func TestTrafficIsPeriodicAndClustered(t *testing.T) {
	trace, err := Generate("daily", 200, 10, 1)
	require.NoError(t, err)
	s, err := trace.Scenario(nil)
	require.NoError(t, err)
	AddTraffic(s, 1)
	require.NoError(t, s.Validate())
	peers := map[problem.VMID]int{}
	for _, link := range s.Links {
		peers[link.A]++
		peers[link.B]++
		assert.Greater(t, slices.Max(link.Rate), 5*slices.Min(link.Rate))
	}
	assert.GreaterOrEqual(t, len(peers), 199)
	for _, count := range peers {
		assert.Less(t, count, largestGroup)
	}
}

func TestMemoryIsNotTakenForCPU(t *testing.T) {
	loaded, err := Load(stored(t, []byte("time,vm,cpu\n0,a,5%\n")))
	require.NoError(t, err)
	p := smallProblem()
	p.Resources[0] = problem.Resource{Name: "memory", Bytes: true}
	_, err = loaded.Scenario(p)
	assert.ErrorContains(t, err, "no cpu")
}
