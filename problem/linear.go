package problem

// Variable is an unknown of a [Program].
type Variable int32

// One is the variable whose value is always 1.
const One Variable = -1

// Term is a multiple of a variable.
type Term struct {
	Variable    Variable
	Coefficient float64
}

// Sum is a linear expression. A variable may appear more than once. The empty sum is 0.
type Sum []Term

// Add adds a multiple of another sum.
func (s *Sum) Add(factor float64, other Sum) {
	for _, term := range other {
		*s = append(*s, Term{term.Variable, factor * term.Coefficient})
	}
}

// Program is a mixed-integer program of a problem, to which rules and goals add their rows.
// It scales the rows and works out their large constants. No method keeps or changes a sum.
//
// The results of Max and Exceeds are bounded only from below, so use them only where a higher value
// cannot help: as a condition, or added to a sum that is limited or minimised.
type Program interface {
	// At is 1 if the VM ends on the host, and otherwise 0.
	At(vm VMID, h HostID) Sum
	// Unplaced is 1 if the VM ends on no host, and otherwise 0.
	Unplaced(vm VMID) Sum
	// Max is the greatest of the sums and 0.
	Max(sums ...Sum) Sum
	// Exceeds is 1 if the sum is above the limit, and otherwise 0.
	Exceeds(sum Sum, limit float64) Sum
	// AtMost requires the sum to keep to the limit whenever all conditions, each 0 or 1, are 1.
	AtMost(sum Sum, limit float64, conditions ...Sum)
	// Abandoned reports that the program grew too large or is no longer wanted. Long loops should ask, and stop.
	Abandoned() bool
}

// HostKind numbers the hosts so that two get the same number only if trading all their VMs cannot
// matter to a rule or goal. Hosts that differ in size or state, or on which VMs start, are told
// apart anyway. Nil says that every host may differ.
type HostKind func(HostID) int

// LinearRule states a tracked rule as rows, which must forbid exactly what its Check does.
type LinearRule struct {
	Write func(Program)
	Kind  HostKind
}

// LinearGoal states the parts Load, Hinges and Track of a [GoalForm] as a sum, in points of score.
type LinearGoal struct {
	Write func(Program) Sum
	Kind  HostKind
}

// Linear states as rows what the rule gave to [Forms.Track]. Only solvers that build a [Program] see it.
func (f *Forms) Linear(rows LinearRule) {
	if f.linear == nil {
		f.linear = map[int][]LinearRule{}
	}
	f.linear[f.rule] = append(f.linear[f.rule], rows)
}

// LinearRules yields the index of each tracked rule with the rows that it stated, which may be none.
func (m *Model) LinearRules(yield func(rule int, rows []LinearRule) bool) {
	last := -1
	for _, tracked := range m.forms.tracked {
		for _, rule := range append([]int{tracked.rule}, tracked.sharers...) {
			if rule != last && !yield(rule, m.forms.linear[rule]) {
				return
			}
			last = rule
		}
	}
}

// Count is how many of the VMs end on any of the hosts.
func Count(program Program, vms []VMID, hosts ...HostID) Sum {
	return countWhere(program, vms, hosts, func(VMID, HostID) bool { return true })
}

// Arrivals is how many of the VMs end on any of the hosts, and are new or have moved.
func Arrivals(program Program, p *Problem, vms []VMID, hosts ...HostID) Sum {
	return countWhere(program, vms, hosts, func(vm VMID, h HostID) bool { return h != p.Home(vm) })
}

func countWhere(program Program, vms []VMID, hosts []HostID, counts func(VMID, HostID) bool) Sum {
	var sum Sum
	for _, vm := range vms {
		if program.Abandoned() {
			return nil
		}
		for _, h := range hosts {
			if counts(vm, h) {
				sum.Add(1, program.At(vm, h))
			}
		}
	}
	return sum
}

// loadOn is what the VMs take of one resource of a host.
func loadOn(program Program, p *Problem, vms []VMID, h HostID, resource int) Sum {
	var sum Sum
	for _, vm := range vms {
		sum.Add(float64(p.VMs[vm].Demand[resource]), program.At(vm, h))
	}
	return sum
}
