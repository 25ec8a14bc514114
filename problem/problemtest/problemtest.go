// Package problemtest checks that the fast forms of a rule or goal agree with its definition.
//
// Solvers trust a rule's Bind, and answers are judged by its Check. If the two differ, good answers
// are missed, or found and then withheld. Each function here takes a seeded random walk of moves,
// swaps and removals over a problem of yours, and returns the first disagreement, with the
// placement that shows it. A handful of hosts and VMs, on which the rule can be both kept and
// broken, finds the most. Gates and budgets, which only plans use, are not checked.
package problemtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// CheckRule checks one rule on the hosts, VMs and current placement of p:
//
//   - Check changes nothing, repeats itself, and names no VM that has no host;
//   - a tracker's Delta changes nothing, and its value is the sum of the amounts that Check finds
//     or, if the rule has a gate, is zero just when Check finds nothing;
//   - the forms forbid exactly the placements, and the moves, that Check does.
//
// A limit that is judged on arrival may forbid more than Check for running VMs, as may a cautious restriction.
func CheckRule(p *problem.Problem, rule problem.Rule, seed uint64) error {
	alone := *p
	alone.Rules, alone.Goals = []problem.Rule{rule}, nil
	if err := Check(&alone, seed); err != nil {
		return fmt.Errorf("rule %s: %w", rule.Name(), err)
	}
	return nil
}

// CheckGoal checks one goal on the hosts, VMs and current placement of p:
//
//   - Value changes nothing, and repeats itself;
//   - a tracker's Delta changes nothing, and the score is Value to within a millionth;
//   - the score is not negative unless it is Signed, nor below Floor once all VMs are placed.
func CheckGoal(p *problem.Problem, goal problem.Goal, seed uint64) error {
	alone := *p
	alone.Rules, alone.Goals = nil, []problem.Goal{goal}
	return Check(&alone, seed)
}

// Check checks all the rules and goals of p together. It ignores capacity, pins and host states.
func Check(p *problem.Problem, seed uint64) error {
	if len(p.Hosts) == 0 || len(p.VMs) == 0 {
		return errors.New("the problem needs a host and a VM, or there is nothing to check")
	}
	free := *p
	free.Hosts, free.VMs = slices.Clone(p.Hosts), slices.Clone(p.VMs)
	for h := range free.Hosts {
		free.Hosts[h].State = problem.Active
	}
	for vm := range free.VMs {
		free.VMs[vm].Pinned = false
	}
	m, err := problem.Compile(&free)
	if err != nil {
		return err
	}
	return walk(m.Incautious(), seed)
}
