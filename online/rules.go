package online

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Rule makes a rule over groups of VMs. The cluster calls it whenever it needs the rule, with a
// function that returns a group's VMs, so it must ask for the same groups each time. Any
// [problem.Rule] will do that selects hosts by label and not by index, except a [problem.Service], and
// [problem.Spread] and [problem.Depends], which count on VMs that have yet to come.
type Rule func(group func(name string) []problem.VMID) problem.Rule

// Apart lets at most so many VMs of a group share a host, or a domain of the label per.
func Apart(name string, most int, per string) Rule {
	return func(group func(string) []problem.VMID) problem.Rule {
		return problem.Apart{Label: name, VMs: group(name), Max: most, Per: per}
	}
}

// Together keeps a group on one host, or in one domain of the label per.
func Together(name, per string) Rule {
	return func(group func(string) []problem.VMID) problem.Rule {
		return problem.Together{Label: name, VMs: group(name), Per: per}
	}
}

// Avoid keeps two groups from sharing a host.
func Avoid(name, other string) Rule {
	return func(group func(string) []problem.VMID) problem.Rule {
		return problem.Avoid{Label: name + ", " + other, VMs: group(name), Others: group(other)}
	}
}

// Only keeps a group on the hosts that have all the labels.
func Only(name string, labels map[string]string) Rule {
	return func(group func(string) []problem.VMID) problem.Rule {
		return problem.Only{Label: name, VMs: group(name), On: problem.Selector{Labels: labels}}
	}
}

type namedRule struct {
	name   string
	make   Rule
	groups []string
}

// AddRule adds a rule under a name of your choice. VMs that already break it stay. Add first the
// hosts whose labels it names.
func (c *Cluster) AddRule(name string, rule Rule) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ruleNames[name] {
		return fmt.Errorf("rule %q %w", name, ErrExists)
	}
	if rule == nil {
		return fmt.Errorf("rule %q is nil", name)
	}
	added := namedRule{name: name, make: rule}
	made := rule(func(group string) []problem.VMID {
		added.groups = append(added.groups, group)
		return nil
	})
	switch made.(type) {
	case nil:
		return fmt.Errorf("rule %q is nil", name)
	case problem.Service, *problem.Service:
		return fmt.Errorf("rule %q is a service, but a cluster places VMs of given sizes: use Apart", name)
	case problem.Spread, *problem.Spread:
		return fmt.Errorf("rule %q is a spread, which a VM yet to come could always mend: use Apart or problem.Skew", name)
	case problem.Depends, *problem.Depends:
		return fmt.Errorf("rule %q is a dependency, which a VM yet to come could always mend: use problem.Near", name)
	}
	if validator, ok := made.(problem.Validator); ok {
		if err := validator.Validate(&problem.Problem{Resources: c.resources, Hosts: c.hosts}); err != nil {
			return fmt.Errorf("rule %q: %w", name, err)
		}
	}
	c.ruleNames[name] = true
	c.setRules(append(c.rules, added))
	return nil
}

// RemoveRule removes the rule that was added under a name.
func (c *Cluster) RemoveRule(name string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := slices.IndexFunc(c.rules, func(r namedRule) bool { return r.name == name })
	if i < 0 {
		return fmt.Errorf("rule %q %w", name, ErrUnknown)
	}
	delete(c.ruleNames, name)
	c.setRules(slices.Delete(c.rules, i, i+1))
	return nil
}

func (c *Cluster) setRules(rules []namedRule) { c.rules, c.state, c.regrouping = rules, nil, true }
