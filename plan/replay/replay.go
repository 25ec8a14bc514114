// Package replay proves that a plan is safe, or says why it is not. It shares no code with the planner.
//
// It does not sample runs. A step takes what it needs when it begins and gives back what it frees
// when it ends, so an instant of any run is a set of steps that holds all that its members wait
// for. A failure only stops a run at such a set. The worst instant for a host, a cell or a limit is
// thus a closure of greatest weight, which a minimum cut finds (Picard, "Maximal closure of a graph and
// applications to combinatorial problems", Management Science 22, 1976).
//
// The exception is a rule that has no form but a tracker, or none at all. It is judged after each
// step, in the order of the plan alone; in a large plan its tracker picks the steps worth judging.
// A rule that states a gate needs no such exception, nor do spread and depends, as the plan must leave
// the steps that bear on them only one order.
package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// Fault is one reason not to run a plan.
type Fault struct {
	// Step is the index of the step at fault, or -1 if it is the plan as a whole.
	Step int
	// Message says what is wrong, in the user's names.
	Message string
}

const (
	maxFaults = 100
	noStep    = -1
)

type checker struct {
	p     *problem.Problem
	model *problem.Model
	steps []plan.Step
	end   problem.Placement

	order *order
	// stepsOf lists each VM's steps in the order in which they run.
	stepsOf [][]int
	// sizeBefore is the demand of each step's VM when the step begins.
	sizeBefore         [][]int64
	worst, worstHalved *closures
	// changes is a buffer.
	changes []change
	// gated holds the indices of the rules that state a gate. Their Check judges only the end.
	gated  map[int]bool
	faults []Fault
}

// Check returns the faults, at most 100, of a plan that should lead from the problem's current
// placement to end. With none, the steps' After alone keeps capacity, rules and rates at every instant,
// for any durations, in any order that it allows, and when steps fail and those that wait for them
// are skipped. A breach that is there at the start may persist, but nothing may arrive into it.
//
// The plan may come from anywhere, and nil means no steps. Whether end is itself a good placement
// is for [problem.Check] to say.
func Check(p *problem.Problem, steps *plan.Plan, end problem.Placement) []Fault {
	model, err := problem.Compile(p)
	if err != nil {
		return []Fault{{noStep, err.Error()}}
	}
	c := &checker{p: p, model: model.Incautious(), end: end}
	if steps != nil {
		c.steps = steps.Steps
	}
	// Each of these relies on what those before it have shown.
	for _, stage := range []func(){c.checkEnd, c.checkFields, c.checkCellFields, c.checkOrder, c.checkJourneys, c.checkSafety} {
		if stage(); len(c.faults) > 0 {
			break
		}
	}
	slices.SortStableFunc(c.faults, func(a, b Fault) int { return cmp.Compare(a.Step, b.Step) })
	return c.faults
}

func (c *checker) checkSafety() {
	c.worst = newClosures(c.order)
	c.checkMoves()
	c.checkGates()
	c.checkArrivals()
	c.checkHosts()
	c.checkLimits()
	c.checkBudgets()
	c.checkServices()
	c.checkGatherings()
	c.checkPresences()
	c.checkTrackedRules()
	c.checkTimes()
}

func (c *checker) fault(step int, format string, args ...any) {
	if !c.full() {
		c.faults = append(c.faults, Fault{step, fmt.Sprintf(format, args...)})
	}
}

func (c *checker) full() bool { return len(c.faults) >= maxFaults }

func (c *checker) hostName(host problem.HostID) string {
	if host == problem.NoHost {
		return "no host"
	}
	return c.p.Hosts[host].Name
}

// describe names a step whose fields are in range.
func (c *checker) describe(i int) string {
	step := &c.steps[i]
	from := func() string { return c.seatName(step.From, step.FromCells) }
	to := func() string { return c.seatName(step.To, step.ToCells) }
	switch step.Action {
	case plan.Migrate:
		return fmt.Sprintf("the migration of %s from %s to %s", c.p.VMs[step.VM].Name, from(), to())
	case plan.Evict:
		return fmt.Sprintf("the eviction of %s from %s to %s", c.p.VMs[step.VM].Name, from(), to())
	case plan.Start:
		return fmt.Sprintf("the start of %s on %s", c.p.VMs[step.VM].Name, to())
	case plan.Stop:
		return fmt.Sprintf("the stop of %s on %s", c.p.VMs[step.VM].Name, from())
	case plan.Resize:
		return fmt.Sprintf("the resize of %s on %s", c.p.VMs[step.VM].Name, c.hostName(step.Host))
	}
	return fmt.Sprintf("the %s of %s", step.Action, c.hostName(step.Host))
}

// hostsOf returns where a step's VM is before and after it. It reads only the hosts that the action names.
func hostsOf(step *plan.Step) (from, to problem.HostID) {
	switch step.Action {
	case plan.Migrate, plan.Evict:
		return step.From, step.To
	case plan.Start:
		return problem.NoHost, step.To
	case plan.Stop:
		return step.From, problem.NoHost
	}
	return step.Host, step.Host
}

func isPower(step *plan.Step) bool {
	return step.Action == plan.PowerOn || step.Action == plan.PowerOff
}

func changesHost(step *plan.Step) bool {
	from, to := hostsOf(step)
	return from != to
}

func arrives(step *plan.Step) bool { return step.Action.Transfers() || step.Action == plan.Start }

// setsSize reports whether a step gives its VM a demand. A start need not.
func setsSize(step *plan.Step) bool {
	return step.Action == plan.Resize || step.Action == plan.Start && len(step.Size) > 0
}

// sizeAfter returns the demand of a step's VM once the step has ended.
func (c *checker) sizeAfter(i int) []int64 {
	if setsSize(&c.steps[i]) {
		return c.steps[i].Size
	}
	return c.sizeBefore[i]
}
