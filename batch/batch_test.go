package batch

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/solvers"
)

func twoSpeeds(tasks ...Task) *Workload {
	return &Workload{
		Tasks: tasks,
		Hosts: []Host{{"big", 3, 30, 2}, {"small", 2, 5, 1}},
		VMs:   []VM{{"fast", 0, 2, 2}, {"slow", 1, 2, 1}},
	}
}

func TestCheckFindsEachFault(t *testing.T) {
	w := twoSpeeds(Task{"wide", 3, 100}, Task{"narrow", 2, 100})
	good := func() Schedule {
		// big is busy for 300 of 450 core-seconds, and small for 100 of 300.
		return Schedule{
			Runs:     []Run{{0, 0, 100, []Share{{0, 2}, {1, 1}}}, {1, 100, 150, []Share{{0, 2}}}},
			Makespan: 150, Energy: (300*30 + 150*2 + 100*5 + 200*1) / 3.6e6,
		}
	}
	require.NoError(t, Check(w, good()))
	for message, spoil := range map[string]func(*Schedule){
		"never runs":      func(s *Schedule) { s.Runs = s.Runs[:1] },
		"runs twice":      func(s *Schedule) { s.Runs = append(s.Runs, s.Runs[0]) },
		"no task":         func(s *Schedule) { s.Runs[0].Task = 2 },
		"does not offer":  func(s *Schedule) { s.Runs[1].Shares[0].VM = 2 },
		"needs 3":         func(s *Schedule) { s.Runs[0].Shares = s.Runs[0].Shares[:1] },
		"ends at 100":     func(s *Schedule) { s.Runs[0].End = 50 },
		"runs from -50":   func(s *Schedule) { s.Runs[1].Start, s.Runs[1].End = -50, 0 },
		"4 are in use":    func(s *Schedule) { s.Runs[1].Start, s.Runs[1].End = 99, 149 },
		"makespan is 150": func(s *Schedule) { s.Makespan = 149 },
		"energy is":       func(s *Schedule) { s.Energy *= 0.999 },
	} {
		s := good()
		spoil(&s)
		assert.ErrorContains(t, Check(w, s), message)
	}
}

func TestBaselinesByHand(t *testing.T) {
	w := twoSpeeds(Task{"a", 2, 20}, Task{"b", 2, 100}, Task{"c", 2, 30})
	ends := map[string][]float64{
		"fcfs":         {10, 100, 25},
		"round-robin":  {10, 100, 25},
		"min-min":      {10, 75, 25},
		"max-min":      {50, 50, 30},
		"least-energy": {150, 100, 130},
	}
	for _, s := range Baselines() {
		result, err := Solve(t.Context(), s, w, solvers.Options{})
		require.NoError(t, err)
		for i, run := range result.Front[0].Runs {
			assert.Equal(t, ends[s.Name()][i], run.End, "%s, task %d", s.Name(), i)
		}
	}
}

func TestOnlyRoundRobinLeavesAFastCoreFree(t *testing.T) {
	w := twoSpeeds(Task{"a", 1, 10}, Task{"b", 1, 10})
	for vm, s := range []queue{{}, {inTurn: true}} {
		result, err := Solve(t.Context(), s, w, solvers.Options{})
		require.NoError(t, err)
		assert.Equal(t, []Share{{vm, 1}}, result.Front[0].Runs[1].Shares)
	}
}

func TestTasksThatCannotRunAreSetAside(t *testing.T) {
	w := twoSpeeds(Task{"a", 1, 0}, Task{"b", 5, 1}, Task{"c", 4, 1}, Task{"d", 0, 1})
	result, err := Solve(t.Context(), queue{}, w, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, []Skipped{{0, NoRunTime}, {1, TooWide}, {3, NoCores}}, result.Skipped)
	assert.NoError(t, Check(w, result.Front[0]))
}

func TestValidateNamesTheFault(t *testing.T) {
	for message, spoil := range map[string]func(*Workload){
		"no VMs":        func(w *Workload) { w.VMs = nil },
		`task "a"`:      func(w *Workload) { w.Tasks[0].Seconds = math.NaN() },
		"100 W idle":    func(w *Workload) { w.Hosts[0].IdleWatts = 100 },
		"speed 0":       func(w *Workload) { w.VMs[0].Speed = 0 },
		"on no host":    func(w *Workload) { w.VMs[0].Host = 2 },
		"1 of its 3":    func(w *Workload) { w.VMs[1].Host = 0 },
		"at least 1":    func(w *Workload) { w.VMs[1].Cores = 0 },
		`"big" has 0 c`: func(w *Workload) { w.Hosts[0].Cores = 0 },
	} {
		w := twoSpeeds(Task{"a", 1, 1})
		spoil(w)
		assert.ErrorContains(t, w.Validate(), message)
	}
}

func TestBaselinesStopWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range Baselines() {
		_, err := Solve(ctx, s, twoSpeeds(Task{"a", 1, 1}), solvers.Options{})
		assert.ErrorIs(t, err, context.Canceled)
	}
}

func randomWorkload(random *rand.Rand, tasks int) *Workload {
	w := &Workload{}
	for h := range 1 + random.IntN(5) {
		w.Hosts = append(w.Hosts, Host{fmt.Sprint(h), 4, float64(2 + random.IntN(9)), float64(random.IntN(3))})
		w.VMs = append(w.VMs, VM{fmt.Sprint(h), h, 1 + random.IntN(4), float64(1+random.IntN(4)) / 3})
	}
	for t := range tasks {
		w.Tasks = append(w.Tasks, Task{fmt.Sprint(t), 1 + random.IntN(1+random.IntN(w.Cores())), float64(1 + random.IntN(20))})
	}
	return w
}

func TestNoScheduleBeatsTheBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		w := randomWorkload(random, 1+random.IntN(12))
		for _, s := range Baselines() {
			result, err := Solve(t.Context(), s, w, solvers.Options{})
			require.NoError(t, err)
			require.LessOrEqual(t, result.Bounds.Makespan, result.Front[0].Makespan)
			require.LessOrEqual(t, result.Bounds.Energy, result.Front[0].Energy)
		}
	}
}

func TestBoundsSeeTasksThatCannotOverlap(t *testing.T) {
	assert.InDelta(t, 20, LowerBounds(twoSpeeds(Task{"a", 3, 10}, Task{"b", 3, 10})).Makespan, 1e-6)
	assert.InDelta(t, 15, LowerBounds(twoSpeeds(Task{"a", 3, 10}, Task{"b", 2, 10})).Makespan, 1e-6)
}

func TestAnyOfferOfACoarseTimelinePassesTheCheck(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		w := randomWorkload(random, 60)
		timeline := NewTimeline(w.Kinds())
		timeline.Detail = random.IntN(60)
		var open []int
		for _, kind := range w.Kinds() {
			open = append(open, kind.Cores)
		}
		var bookings []Booking
		for i, task := range w.Tasks {
			offers := timeline.Offers(task, open)
			bookings = append(bookings, timeline.Book(i, offers[random.IntN(len(offers))]))
		}
		require.NoError(t, Check(w, Assign(w, bookings)))
	}
}

func TestDefaultFleetHoldsTheWidestTask(t *testing.T) {
	for _, cores := range []int{1, 2, 7, 64, 1000, 75_040, 16_000_000} {
		w := &Workload{Tasks: []Task{{"a", cores, 10}, {"b", 1, 1000}}}
		w.Hosts, w.VMs = DefaultFleet(w.Tasks)
		require.NoError(t, w.Validate())
		assert.GreaterOrEqual(t, w.Cores(), cores)
		assert.LessOrEqual(t, w.Cores(), 2*cores+2)
	}
}

func TestTheLeastProductIsChosen(t *testing.T) {
	front := paretoFront([]Schedule{{nil, 100, 1}, {nil, 20, 3}, {nil, 30, 3}, {nil, 10, 9}, {nil, 60, 2}})
	assert.Len(t, front, 4)
	assert.Equal(t, 20.0, front[compromise(front)].Makespan)
}
