package runbook

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// plainIdentifier can be read neither as an option nor as a part of a path.
var plainIdentifier = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`)

// refReader gives the identifiers of hosts and VMs, and keeps the first error.
type refReader struct {
	problem *problem.Problem
	err     error
}

func (r *refReader) vm(vm problem.VMID, key string, form *regexp.Regexp) string {
	return r.read("VM", r.problem.VMs[vm].Name, r.problem.VMs[vm].Ref, key, form)
}

func (r *refReader) host(host problem.HostID, key string) string {
	return r.read("host", r.problem.Hosts[host].Name, r.problem.Hosts[host].Ref, key, plainIdentifier)
}

func (r *refReader) read(what, name string, ref map[string]string, key string, form *regexp.Regexp) string {
	if r.err == nil && !form.MatchString(ref[key]) {
		r.err = fmt.Errorf("%s %q has no valid %q in its ref, which the script needs: add it, or export again", what, name, key)
	}
	return ref[key]
}

// migrations returns the plan's migrations, and notes the new VMs, which a script cannot create.
func (s *script) migrations() ([]plan.Step, error) {
	var moves []plan.Step
	for _, step := range s.steps {
		switch {
		case step.Action == plan.Migrate:
			moves = append(moves, step)
		case step.VM == plan.NoVM:
		case s.problem.Home(step.VM) != problem.NoHost:
			return nil, fmt.Errorf("a script for %s only migrates, but the plan has to %s %q", s.problem.Platform, step.Action, s.problem.VMs[step.VM].Name)
		case step.Action == plan.Start:
			s.comment("%s is new, and is skipped: create it on %s afterwards.", s.problem.VMs[step.VM].Name, s.problem.Hosts[step.To].Name)
		}
	}
	return moves, nil
}

// firstMoves returns each VM's first move, which starts where the export saw it.
func firstMoves(moves []plan.Step) []plan.Step {
	seen := map[problem.VMID]bool{}
	return slices.DeleteFunc(slices.Clone(moves), func(step plan.Step) bool {
		again := seen[step.VM]
		seen[step.VM] = true
		return again
	})
}

// leaving returns the hosts that end up off. One that was added by hand and is not used is none of the platform's.
func (s *script) leaving() []problem.HostID {
	var hosts []problem.HostID
	for h, on := range s.end.On {
		if !on && s.problem.Hosts[h].Ref != nil {
			hosts = append(hosts, problem.HostID(h))
		}
	}
	return hosts
}

// byLastMove groups hosts by the index of the last move to them or, with departures, from them; -1 if there is none.
func byLastMove(hosts []problem.HostID, moves []plan.Step, departures bool) map[int][]problem.HostID {
	count, grouped := map[problem.HostID]int{}, map[int][]problem.HostID{}
	for i, step := range moves {
		if count[step.To] = i + 1; departures {
			count[step.From] = i + 1
		}
	}
	for _, host := range hosts {
		grouped[count[host]-1] = append(grouped[count[host]-1], host)
	}
	return grouped
}

// powerOffLast calls the script's power_off for each host, once nothing else can fail.
func (s *script) powerOffLast(hosts []problem.HostID, identifier func(problem.HostID) string) {
	if len(hosts) > 0 {
		s.comment("These are powered off only with POWER_OFF=yes.")
	}
	for _, host := range hosts {
		s.run("power_off", identifier(host))
	}
}

// shownName is a VM's name as the script may print it, with control characters escaped.
func (s *script) shownName(vm problem.VMID) string {
	quoted := strconv.Quote(s.problem.VMs[vm].Name)
	return quoted[1 : len(quoted)-1]
}

func joinWarning(title, warning string) string { return strings.TrimSuffix(title+": "+warning, ": ") }
