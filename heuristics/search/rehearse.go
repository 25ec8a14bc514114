package search

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// An evicted VM goes where the platform's scheduler puts it, not where we would. A tight packing
// that only our own choices reach would leave some pending. So the plan's evictions are rehearsed
// against a scheduler that chooses freely, and each host whose VM finds no place is kept after all.

// rehearsal replays a plan on a state of its own.
type rehearsal struct {
	s      *problem.State
	homes  []problem.HostID
	steps  []plan.Step
	random *random
	// on lists the hosts that are not cordoned. kept marks those that the rehearsal has added.
	on   []problem.HostID
	kept map[problem.HostID]bool
	// pending marks the VMs that found no place, and that no further host could help.
	pending map[problem.VMID]bool
	gates   []problem.Gate
	gatesOf map[problem.VMID][]int
	scored  []int
	next    int
	work    int64
}

// leaveSlack keeps the hosts that a freely choosing scheduler needs, and returns notes for the user.
func (t *team) leaveSlack() []string {
	if !t.evicts {
		return nil
	}
	s, kept := t.lead().s, 0
	var pending []problem.VMID
	// Keeping hosts changes the plan, so a quick rehearsal is repeated on the new one.
	for round, work := 0, int64(0); round < 4 && work < 300_000_000 && s.Moved() > 0 && (round == 0 || !t.late()); round++ {
		end := s.Snapshot()
		steps, err := plan.Make(t.ctx, s.Model, end, plan.Options{})
		if err != nil {
			break
		}
		r := newRehearsal(s.Model, steps, end, &t.lead().random)
		r.repeat(t.late)
		pending, work = pending[:0], work+r.work
		for _, step := range steps.Steps {
			if r.pending[step.VM] {
				pending = append(pending, step.VM)
			}
		}
		if len(r.kept) == 0 {
			break
		}
		added := t.keep(r.kept)
		if kept += added; added == 0 {
			return []string{"the scheduler's own choices may leave a VM pending, though there is a place for each"}
		}
	}
	var notes []string
	if kept > 0 {
		notes = append(notes, fmt.Sprintf("%d of the hosts are kept only as slack: with fewer, the scheduler's own choices could leave a VM pending", kept))
	}
	if len(pending) > 0 {
		notes = append(notes, "the scheduler's own choices may leave "+s.Problem.ListVMs(pending)+" pending, though there is a place for each")
	}
	return notes
}

// late reports whether the caller's time is up.
func (t *team) late() bool {
	deadline, timed := t.ctx.Deadline()
	return t.ctx.Err() != nil || timed && !time.Now().Before(deadline)
}

// keep sends the VMs of some hosts home, and then those of any host that this leaves in breach.
// It returns how many more hosts are on.
func (t *team) keep(hosts map[problem.HostID]bool) int {
	s := t.lead().s
	on := func() float64 { return problem.Hosts.Value(s.Problem, s.Snapshot()) }
	before := on()
	for len(hosts) > 0 {
		for u := range problem.Unit(s.Units()) {
			if hosts[s.Home(u)] && s.Allowed(u, s.Home(u)) {
				s.MoveHome(u)
			}
		}
		hosts = map[problem.HostID]bool{}
		for _, vm := range culprits(s) {
			if u := s.UnitOf(vm); s.Home(u) != problem.NoHost && s.Host(u) != s.Home(u) && s.Allowed(u, s.Home(u)) {
				hosts[s.Home(u)] = true
			}
		}
	}
	previous := t.best
	if t.rescore() != nil {
		// What is left to blame is new VMs, which relied on a move that is now undone.
		for u := range problem.Unit(s.Units()) {
			if s.Home(u) == problem.NoHost {
				s.Move(u, problem.NoHost)
			}
		}
		heuristics.Fill(t.ctx, s, heuristics.FFD)
		if t.rescore() != nil {
			t.best = previous
		}
	}
	if t.best.score.compare(previous.score, settling) > 0 {
		// Slack is not worth a VM unplaced or a breach unmended.
		t.best = previous
	}
	t.lead().adopt(t.best)
	return int(on() - before)
}

// culprits returns the VMs in a new breach, or else those that no plan gets to their hosts.
func culprits(s *problem.State) []problem.VMID {
	end := s.Snapshot()
	verdict, _ := problem.Check(s.Problem, end)
	var vms []problem.VMID
	for _, breach := range verdict.NewBreaches() {
		vms = append(vms, breach.VMs...)
	}
	if len(vms) > 0 {
		return vms
	}
	if _, err := plan.Reachable(s.Model, end); err != nil {
		if stuck, ok := errors.AsType[*plan.Stuck](err); ok {
			for vm, h := range stuck.Reached {
				if h != end.Host[vm] {
					vms = append(vms, problem.VMID(vm))
				}
			}
		}
	}
	return vms
}

func newRehearsal(m *problem.Model, steps *plan.Plan, end problem.Placement, random *random) *rehearsal {
	r := &rehearsal{
		s: problem.NewState(m), homes: m.Homes(), steps: steps.Steps, random: random,
		kept: map[problem.HostID]bool{}, pending: map[problem.VMID]bool{}, gatesOf: map[problem.VMID][]int{},
	}
	for h, on := range end.On {
		if on {
			r.on = append(r.on, problem.HostID(h))
		}
	}
	for gate := range m.Gates {
		for _, vm := range gate.VMs {
			r.gatesOf[vm] = append(r.gatesOf[vm], len(r.gates))
		}
		r.gates = append(r.gates, gate.Start())
	}
	r.scored = []int{m.Problem.CPU(), max(0, m.Problem.ResourceNamed("memory"))}
	return r
}

// repeat rehearses until enough runs in a row need no further host. Fewer are enough for a large
// cluster, where each run holds many more choices, and when time is up.
func (r *rehearsal) repeat(late func() bool) {
	const most, fewest, workPerStreak = 300, 2, 600_000_000
	streakBegan := r.work
	for run, clean := 0, 0; clean < most && (clean < fewest || r.work-streakBegan < workPerStreak && !late()); run++ {
		kept := len(r.kept)
		// Kubernetes spreads by default, with other scores on top. One run in four packs instead.
		r.run([]float64{1, 1, 1, -1}[run%4], []float64{0.01, 0.1, 0.5, 0.05}[run%4])
		if clean++; len(r.kept) > kept {
			clean = 0
			// A large cluster always has one more unlucky VM, so its streak may not start afresh forever.
			if r.work < 4*workPerStreak {
				streakBegan = r.work
			}
		}
		if run >= fewest && (late() || r.work > 8*workPerStreak) && len(r.kept)-kept <= len(r.on)/1000 {
			return
		}
	}
}

func (r *rehearsal) move(u problem.Unit, to problem.HostID) {
	from := r.s.Host(u)
	if from == to {
		return
	}
	r.s.Move(u, to)
	r.work += 200
	if r.s.Social(u) {
		for _, vm := range r.s.Members(u) {
			for _, gate := range r.gatesOf[vm] {
				r.gates[gate].Apply(vm, from, to)
			}
		}
	}
}

// run replays the plan once. The scheduler takes the host with the most room times the sign, give
// or take the noise.
func (r *rehearsal) run(sign, noise float64) {
	for u, home := range r.homes {
		r.move(problem.Unit(u), home)
	}
	for _, step := range r.steps {
		if step.VM == plan.NoVM || r.kept[step.From] && r.s.Allowed(r.s.UnitOf(step.VM), step.From) {
			continue
		}
		u := r.s.UnitOf(step.VM)
		if !r.s.Problem.VMs[step.VM].Evicted || len(r.s.Members(u)) > 1 {
			r.move(u, step.To)
			continue
		}
		r.move(u, problem.NoHost)
		to := r.choose(u, step.From, sign, noise)
		if to == problem.NoHost {
			to = r.rescue(u)
		}
		r.move(u, to)
	}
}

func (r *rehearsal) accepts(u problem.Unit, h problem.HostID) bool {
	r.work += 80
	vm := r.s.Members(u)[0]
	return r.s.Admits(u, h) && !slices.ContainsFunc(r.gatesOf[vm], func(gate int) bool { return !r.gates[gate].Admits(vm, problem.NoHost, h) })
}

// choose scores the next hundred hosts with room, as the scheduler scores a sample of a large cluster.
func (r *rehearsal) choose(u problem.Unit, from problem.HostID, sign, noise float64) problem.HostID {
	const sample = 100
	best, bestScore, seen := problem.NoHost, 0.0, 0
	for range r.on {
		if r.next++; r.next >= len(r.on) {
			r.next = 0
		}
		h := r.on[r.next]
		if r.work += 5; h == from || !r.s.Fits(u, h) {
			continue
		}
		score := noise * r.random.fraction()
		var free [2]float64
		for i, resource := range r.scored {
			left := r.s.Free(h)[resource] - r.s.Demand(u)[resource]
			free[i] = float64(left) / float64(max(1, r.s.Problem.Hosts[h].Capacity[resource]))
		}
		score += sign * (free[0] + free[1]) / 2
		if sign > 0 {
			// The default scheduler also prefers a node whose CPU and memory end up equally full.
			score -= math.Abs(free[0]-free[1]) / 2
		}
		if (best == problem.NoHost || score > bestScore) && r.accepts(u, h) {
			best, bestScore = h, score
		}
		if seen++; seen >= sample && best != problem.NoHost {
			break
		}
	}
	return best
}

// rescue keeps one more host for a unit that found no place: its own, or else any that takes it.
func (r *rehearsal) rescue(u problem.Unit) problem.HostID {
	s, home := r.s, r.s.Home(u)
	spare := func(h problem.HostID) bool { return s.Allowed(u, h) && !slices.Contains(r.on, h) }
	h := home
	if home == problem.NoHost || !spare(home) {
		h = problem.NoHost
		for other := range problem.HostID(s.Hosts()) {
			if len(s.Residents(other)) > 0 && s.Fits(u, other) && r.accepts(u, other) && spare(other) {
				h = other
				break
			}
		}
	}
	if h == problem.NoHost {
		r.pending[s.Members(u)[0]] = true
		return h
	}
	r.kept[h], r.on = true, append(r.on, h)
	return h
}
