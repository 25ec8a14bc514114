package profit

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func figures(m Metrics) []float64 {
	return []float64{m.Utilisation, m.ResponseRate, m.Profit, m.Accepted, m.Rejected, m.TotalProfit}
}

func TestCasesWorkedByHand(t *testing.T) {
	one := []VM{{Cores: 1, MIPS: 1}}
	three := []Request{{0, 10}, {0, 10}, {0, 10}}
	for _, c := range []struct {
		name   string
		w      Workload
		policy Policy
		k      float64
		want   []float64
	}{
		// They share from 5 to 15, and the second ends at 20: each takes 15 s.
		{"overlap", Workload{one, []Request{{0, 10}, {5, 10}}}, MaxProfit, 2, []float64{1, 2. / 3, .5, 1, 0, 1}},
		// A second request would cause 10 s of delay, which is all that it allows.
		{"no gain", Workload{one, three}, MaxProfit, 2, []float64{1, 1, 1, 1. / 3, 2. / 3, 1}},
		{"all take 30 s", Workload{one, three}, MaxUtil, 2, []float64{1, 1. / 3, 0, 1, 0, 0}},
		{"two take 20 s, the limit", Workload{one, three}, MinDelay, 2, []float64{1, .5, 0, 2. / 3, 1. / 3, 0}},
		{"all take 30 s of 60", Workload{one, three}, MinDelay, 6, []float64{1, 1. / 3, .6, 1, 0, 1.8}},
		// The first allows 5 s of delay, and another would cause 10 s.
		{"possible loss", Workload{one, three}, MaxUtil, 1.5, []float64{1, 1, 1, 1. / 3, 2. / 3, 1}},
		{"two cores: all take 15 s", Workload{[]VM{{2, 1, 0}}, three}, MaxUtil, 2, []float64{1, 2. / 3, .5, 1, 0, 1.5}},
		// The short one takes 4 s, and delays the long one by 2 s.
		{"overtaking", Workload{one, []Request{{0, 10}, {1, 2}}}, MinDelay, 3, []float64{1, 2. / 3, .7, 1, 0, 1.4}},
		// The second VM is 15 s away, so two share the first, for 20 s.
		{"distance", Workload{[]VM{{1, 1, 0}, {1, 1, 15}}, three}, MinDelay, 6, []float64{.75, 2. / 3, 2.6 / 3, 1, 0, 2.6}},
		// The second VM has worked less, so it takes the requests at 20 and 21, which take 19 s each, while the first idles.
		{"piling up", Workload{[]VM{one[0], one[0]}, []Request{{0, 10}, {20, 10}, {21, 10}}}, MaxUtil, 2,
			[]float64{30. / 80, (1 + 20./19) / 3, .4, 1, 0, 1.2}},
	} {
		m, err := Run(c.w, c.policy, c.k)
		require.NoError(t, err, c.name)
		assert.InDeltaSlice(t, c.want, figures(m), 1e-9, c.name)
	}
}

// By queueing theory, one shared core at half load takes twice a request's length on average.
func TestSharingAgreesWithQueueingTheory(t *testing.T) {
	s := Scenario{Requests: 50000, VMs: 1, Cores: 1, Length: Range{1, 3}, MIPS: Range{1, 1}, Gap: 4}
	const k = 1000
	m, err := Run(s.Draw(1, 0), MaxUtil, k)
	require.NoError(t, err)
	assert.InDelta(t, .5, m.Utilisation, .01)
	assert.InDelta(t, 2, 1+(1-m.Profit)*(k-1), .08)
}

func TestForesightIsWhatHappens(t *testing.T) {
	for run := range 50 {
		w := Scenario{Requests: 7, Length: Range{1, 20}}.Draw(2, run)
		s := server{VM: VM{Cores: 1 + run%3, MIPS: 1}}
		for _, request := range w.Requests[1:] {
			s.admit(request.Length)
		}
		foreseen := map[float64]float64{}
		s.foresee(w.Requests[0].Length, func(v service, _, with float64) bool {
			foreseen[v.work] = with
			return true
		})
		s.admit(w.Requests[0].Length)
		happened := map[float64]float64{}
		s.finishBy(math.Inf(1), func(work, took float64) { happened[work] = took })
		delete(happened, w.Requests[0].Length)
		assert.InDeltaMapValues(t, happened, foreseen, 1e-9)
	}
}

func TestSeedDecidesTheAverage(t *testing.T) {
	average := func(seed uint64) Metrics {
		m, err := Average(Scenarios()[0], MinDelay, 2, seed)
		require.NoError(t, err)
		return m
	}
	first := average(1)
	assert.Equal(t, first, average(1))
	assert.NotEqual(t, first, average(2))
}

func TestBadInputIsNamed(t *testing.T) {
	vms, requests := []VM{{1, 1, 0}}, []Request{{0, 1}}
	for want, w := range map[string]Workload{
		"0 VMs":             {nil, requests},
		"VM 0":              {[]VM{{1, math.NaN(), 0}}, requests},
		"request 0 needs":   {vms, []Request{{0, 0}}},
		"request 1 arrives": {vms, []Request{{2, 1}, {1, 1}}},
	} {
		_, err := Run(w, MinDelay, 2)
		assert.ErrorContains(t, err, want)
	}
	_, err := Run(Workload{vms, requests}, MinDelay, 1)
	assert.ErrorContains(t, err, "above 1")
	_, err = Average(Scenarios()[0], "best", 2, 0)
	assert.ErrorContains(t, err, "unknown policy")
}

func ExampleRun() {
	w := Workload{
		VMs:      []VM{{Cores: 1, MIPS: 1000}},
		Requests: []Request{{Arrival: 0, Length: 10000}, {Arrival: 5, Length: 10000}},
	}
	m, err := Run(w, MinDelay, 6)
	fmt.Printf("%.1f %v\n", m.TotalProfit, err)
	// Output: 1.8 <nil>
}
