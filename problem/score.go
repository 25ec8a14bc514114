package problem

import "math"

// goalState follows one goal.
type goalState struct {
	*GoalForm
	// byHost says that the goal has a part that depends on a host's load or on its being on.
	byHost  bool
	tracker Tracker
	// score is the sum of the hosts' parts and the tracker's.
	score int64
}

func (s *State) startGoals() {
	s.goals = make([]goalState, len(s.Goals))
	for g := range s.goals {
		form := &s.Goals[g]
		goal := &s.goals[g]
		*goal = goalState{GoalForm: form, byHost: form.On != nil || form.Usage != nil || form.Load != nil || form.Hinges != nil}
		if form.Track != nil {
			goal.tracker = form.Track()
		}
		if goal.byHost {
			for h := range HostID(s.Hosts()) {
				goal.score += s.hostScore(goal, h, s.Free(h), 0)
			}
		}
		if form.Spare != nil {
			s.spared = append(s.spared, goal)
			for h := range HostID(s.Hosts()) {
				goal.score += s.Spare(form.Spare, h)
			}
		}
	}
}

// Score returns the score of the goal with that index. For a Peak goal it reads every host.
func (s *State) Score(g int) int64 {
	goal := &s.goals[g]
	if goal.Peak {
		return s.peak()
	}
	return goal.settled(goal.score) + goal.Move*int64(s.moved)
}

// usageNoise is the step, in points, to which a score with a Usage part is rounded.
const usageNoise = 1000

// settled removes the noise of rounding each host's usage, so that equal placements tie.
func (goal *goalState) settled(score int64) int64 {
	if goal.Usage == nil || goal.Unit >= 1 {
		return score
	}
	return int64(math.Round(float64(score)/usageNoise)) * usageNoise
}

// On reports whether a host holds a unit or must be kept on.
func (s *State) On(h HostID) bool { return len(s.residents[h]) > 0 || s.keptOn[h] }

// KeepOn leaves a host on from now, even when it is empty.
func (s *State) KeepOn(h HostID) {
	s.chargeHosts(h, NoHost, -1)
	s.keptOn[h] = true
	s.chargeHosts(h, NoHost, 1)
}

func (s *State) peak() int64 {
	var peak int64
	for h := range HostID(s.Hosts()) {
		if !s.On(h) {
			continue
		}
		free := s.Free(h)
		for r, capacity := range s.Problem.Hosts[h].Capacity {
			peak = max(peak, Share(capacity-free[r], capacity))
		}
	}
	return peak
}

func (s *State) hostScore(goal *goalState, h HostID, free []int64, residents int) int64 {
	var score int64
	for i := range goal.Hinges {
		score += goal.Hinges[i].score(h, free)
	}
	if residents == 0 && !s.keptOn[h] {
		return score
	}
	if goal.On != nil {
		score += goal.On[h]
	}
	if goal.Usage == nil && goal.Load == nil {
		return score
	}
	return score + goal.loadScore(s.Problem, h, free)
}

// loadScore returns the parts Usage and Load for a host that is on.
func (f *GoalForm) loadScore(p *Problem, h HostID, free []int64) int64 {
	var score int64
	if f.Usage != nil {
		if capacity := p.Hosts[h].Capacity[f.UsageOf]; capacity > 0 {
			used := capacity - max(0, free[f.UsageOf])
			score += int64(float64(f.Usage[h])*float64(used)/float64(capacity) + 0.5)
		}
	}
	if f.Load != nil {
		score += f.Load(h, free)
	}
	return score
}

// chargeHosts adds the two hosts' parts to the goals' scores, or takes them off.
func (s *State) chargeHosts(a, b HostID, sign int64) {
	for _, goal := range s.spared {
		if a != NoHost {
			goal.score += sign * s.Spare(goal.Spare, a)
		}
		if b != NoHost {
			goal.score += sign * s.Spare(goal.Spare, b)
		}
	}
	for g := range s.goals {
		goal := &s.goals[g]
		if !goal.byHost {
			continue
		}
		if a != NoHost {
			goal.score += sign * s.hostScore(goal, a, s.Free(a), len(s.residents[a]))
		}
		if b != NoHost {
			goal.score += sign * s.hostScore(goal, b, s.Free(b), len(s.residents[b]))
		}
	}
}

// Delta returns by how much a goal's score would change if u moved to another host and v, unless
// it is NoUnit, moved from there to u's. It is 0 for a Peak goal.
func (s *State) Delta(g int, u Unit, to HostID, v Unit) int64 {
	goal, from := &s.goals[g], s.host[u]
	var delta int64
	if goal.Move != 0 {
		moves := s.Moves(u, to) - s.Moves(u, from)
		if v != NoUnit {
			moves += s.Moves(v, from) - s.Moves(v, to)
		}
		delta = goal.Move * int64(moves)
	}
	if goal.byHost {
		delta += goal.settled(s.exchangeDelta(goal, from, v, u) + s.exchangeDelta(goal, to, u, v))
	}
	if goal.Spare != nil {
		delta += s.spareDelta(goal.Spare, from, v, u) + s.spareDelta(goal.Spare, to, u, v)
	}
	if tracker := goal.tracker; tracker != nil {
		s.rehearse(u, to, v, func(vm VMID, from, to HostID) { delta += tracker.Delta(vm, from, to) }, tracker.Apply)
	}
	return delta
}

// exchangeDelta prices one host's gain of a unit and loss of another. Either may be NoUnit.
func (s *State) exchangeDelta(goal *goalState, h HostID, gained, lost Unit) int64 {
	if h == NoHost {
		return 0
	}
	free, residents := s.scratch, len(s.residents[h])
	before := s.hostScore(goal, h, s.Free(h), residents)
	copy(free, s.Free(h))
	if gained != NoUnit {
		residents++
		for r, quantity := range s.Demand(gained) {
			free[r] -= quantity
		}
	}
	if lost != NoUnit {
		residents--
		for r, quantity := range s.Demand(lost) {
			free[r] += quantity
		}
	}
	return s.hostScore(goal, h, free, residents) - before
}

// Suggest returns a host on which the unit is likely to lower a goal's score, or NoHost.
func (s *State) Suggest(g int, u Unit, random uint64) HostID {
	goal := &s.goals[g]
	if guide, ok := goal.tracker.(Guide); ok {
		members := s.Members(u)
		return guide.Suggest(members[uint32(random)%uint32(len(members))], random>>32)
	}
	if goal.Move != 0 {
		return s.Home(u)
	}
	return NoHost
}
