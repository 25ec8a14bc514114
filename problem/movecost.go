package problem

import (
	"errors"
	"fmt"
	"slices"
)

type moveCostGoal struct{}

func (moveCostGoal) Name() string { return "move_cost" }

func (moveCostGoal) Value(p *Problem, pl Placement) float64 {
	sum := 0.0
	for vm := range p.Current {
		if p.leaves(VMID(vm), pl.Host[vm]) {
			sum += p.VMs[vm].MoveCost
		}
	}
	return sum
}

// leaves reports whether a running VM would be on another host than its own.
func (p *Problem) leaves(vm VMID, h HostID) bool {
	home := p.Home(vm)
	return home != NoHost && h != NoHost && h != home
}

func (moveCostGoal) Bind(p *Problem) GoalForm {
	costs, total := make([]float64, len(p.VMs)), 0.0
	for vm := range costs {
		costs[vm], total = p.VMs[vm].MoveCost, total+p.VMs[vm].MoveCost
	}
	var form GoalForm
	form.Unit, _ = unitOfMultiples(total, costs...)
	points := make([]int64, len(costs))
	for vm, cost := range costs {
		points[vm] = form.points(cost, 1)
	}
	if len(points) == 0 {
		return form
	}
	// What every move costs is stated as such, which bounds and the repair know how to use.
	// That part also counts a change of cells, which costs nothing here.
	if !p.Divided() {
		form.Move = slices.Min(points)
	}
	least := form.Move
	return tariff(func(vm VMID, h HostID) int64 {
		if p.leaves(vm, h) {
			return points[vm] - least
		}
		return 0
	}).addTo(form, p, slices.Max(points)-least)
}

// tariff is a goal that charges each VM by its host alone. It charges nothing for NoHost.
type tariff func(vm VMID, h HostID) int64

func (t tariff) Delta(vm VMID, from, to HostID) int64 { return t(vm, to) - t(vm, from) }

func (tariff) Apply(VMID, HostID, HostID) {}

// addTo returns a form with the tariff, which charges one VM at most so much.
func (t tariff) addTo(form GoalForm, p *Problem, most int64) GoalForm {
	if most == 0 {
		return form
	}
	write := func(program Program) (score Sum) {
		for vm := VMID(0); int(vm) < len(p.VMs) && !program.Abandoned(); vm++ {
			for h := range HostID(len(p.Hosts)) {
				score.Add(float64(t(vm, h)), program.At(vm, h))
			}
		}
		return score
	}
	form.Track, form.Swing, form.Linear = func() Tracker { return t }, most, &LinearGoal{Write: write}
	return form
}

// RouteCost is the goal that charges each running VM by the domain where it starts and the one where
// it ends. A VM that stays pays the cost from its domain to itself.
type RouteCost struct {
	// Per is the host label that forms the domains. Empty means the host itself.
	Per string
	// Domains are values of that label, or else names of hosts. A route from or to any other is free.
	Domains []string
	// Costs is by the index in Domains of the start, and then of the end.
	Costs [][]float64
}

// Name implements [Goal].
func (*RouteCost) Name() string { return "route_cost" }

// Validate implements [Validator].
func (c *RouteCost) Validate(p *Problem) error {
	if len(c.Costs) != len(c.Domains) || slices.ContainsFunc(c.Costs, func(row []float64) bool { return len(row) != len(c.Domains) }) {
		return fmt.Errorf("it needs %[1]d rows of %[1]d costs, one for each domain", len(c.Domains))
	}
	for _, row := range c.Costs {
		if i := slices.IndexFunc(row, func(cost float64) bool { return !inRange(cost) }); i >= 0 {
			return outOfRange("a cost", row[i])
		}
	}
	if err := uniqueNames("domain", len(c.Domains), func(d int) string { return c.Domains[d] }); err != nil {
		return err
	}
	return p.validateLabel(c.Per)
}

// domains returns each host's index in Domains, or -1.
func (c *RouteCost) domains(p *Problem) []int32 {
	index, of := make(map[string]int32, len(c.Domains)), make([]int32, len(p.Hosts))
	for d, name := range c.Domains {
		index[name] = int32(d) + 1
	}
	for h := range p.Hosts {
		if of[h] = index[p.Hosts[h].Name] - 1; c.Per != "" {
			of[h] = index[p.Hosts[h].Labels[c.Per]] - 1
		}
	}
	return of
}

func (c *RouteCost) between(domains []int32, from, to HostID) float64 {
	if from == NoHost || to == NoHost || domains[from] < 0 || domains[to] < 0 {
		return 0
	}
	return c.Costs[domains[from]][domains[to]]
}

// Value implements [Goal].
func (c *RouteCost) Value(p *Problem, pl Placement) float64 {
	domains, sum := c.domains(p), 0.0
	for vm, home := range p.Current {
		sum += c.between(domains, home, pl.Host[vm])
	}
	return sum
}

// Bind implements [GoalBinder].
func (c *RouteCost) Bind(p *Problem) GoalForm {
	domains, most, exact := c.domains(p), 0.0, true
	for _, row := range c.Costs {
		most = max(most, slices.Max(row))
	}
	form := GoalForm{Unit: 1}
	for _, row := range c.Costs {
		if exact {
			form.Unit, exact = unitOfMultiples(most*float64(len(p.VMs)), row...)
		}
	}
	if !exact {
		form.roundsEach(len(p.VMs))
	}
	points := 1 / form.Unit
	return tariff(func(vm VMID, h HostID) int64 {
		return int64(c.between(domains, p.Home(vm), h)*points + 0.5)
	}).addTo(form, p, int64(most*points+0.5))
}

// GroupMoves is the goal that counts the most VMs of any one group that end on another host, so that
// no service bears many of the moves. A VM in no group is a group of its own.
type GroupMoves struct {
	// Groups share no VM.
	Groups [][]VMID
}

// Name implements [Goal].
func (*GroupMoves) Name() string { return "group_moves" }

// Validate implements [Validator].
func (g *GroupMoves) Validate(p *Problem) error {
	if err := p.validateVMList(slices.Concat(g.Groups...)); err != nil {
		return errors.New("its groups must share no VM: " + err.Error())
	}
	return nil
}

// groupOf numbers each VM's group, below the number of groups plus VMs.
func (g *GroupMoves) groupOf(p *Problem) []int32 {
	of := make([]int32, len(p.VMs))
	for vm := range of {
		of[vm] = int32(len(g.Groups) + vm)
	}
	for i, group := range g.Groups {
		for _, vm := range group {
			of[vm] = int32(i)
		}
	}
	return of
}

// Value implements [Goal].
func (g *GroupMoves) Value(p *Problem, pl Placement) float64 {
	moved, most := make([]int, len(g.Groups)+len(p.VMs)), 0
	for vm, group := range g.groupOf(p) {
		if p.leaves(VMID(vm), pl.Host[vm]) {
			moved[group]++
			most = max(most, moved[group])
		}
	}
	return float64(most)
}

// Bind implements [GoalBinder].
func (g *GroupMoves) Bind(p *Problem) GoalForm {
	groupOf := g.groupOf(p)
	write := func(program Program) Sum {
		moved := make([]Sum, len(g.Groups)+len(p.VMs))
		for vm, home := range p.Current {
			if group := &moved[groupOf[vm]]; home != NoHost {
				group.Add(1, Sum{{One, 1}})
				group.Add(-1, slices.Concat(program.At(VMID(vm), home), program.Unplaced(VMID(vm))))
			}
		}
		return program.Max(moved...)
	}
	start := func() Tracker {
		return &groupMovesTracker{
			problem: p, groupOf: groupOf, moved: make([]int32, len(g.Groups)+len(p.VMs)), groupsAt: make([]int32, len(p.VMs)+1),
		}
	}
	return GoalForm{Unit: 1, Track: start, Swing: 1, Linear: &LinearGoal{Write: write}}
}

type groupMovesTracker struct {
	problem *Problem
	groupOf []int32
	// moved is by group. groupsAt counts the groups with each number of moves above 0.
	moved, groupsAt []int32
	most            int32
}

func (t *groupMovesTracker) Delta(vm VMID, from, to HostID) int64 {
	switch was, is := t.problem.leaves(vm, from), t.problem.leaves(vm, to); {
	case was == is || t.moved[t.groupOf[vm]] != t.most:
		return 0
	case is:
		return 1
	case t.groupsAt[t.most] == 1:
		return -1
	}
	return 0
}

func (t *groupMovesTracker) Apply(vm VMID, from, to HostID) {
	was, is := t.problem.leaves(vm, from), t.problem.leaves(vm, to)
	if was == is {
		return
	}
	t.most += int32(t.Delta(vm, from, to))
	moved := &t.moved[t.groupOf[vm]]
	t.groupsAt[*moved]--
	if is {
		*moved++
	} else {
		*moved--
	}
	t.groupsAt[*moved]++
}
