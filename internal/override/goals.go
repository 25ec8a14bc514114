package override

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

// GoalNames lists the goals that Settings can state in any problem.
func GoalNames() []string {
	var names []string
	for _, goal := range problem.BuiltinGoals() {
		names = append(names, goal.Name())
	}
	return append(names, "fragments", "overuse", "imbalance")
}

// goalParser reads goals as a command line states them:
//
//	goal = [NAME "="] term {"+" term}
//	term = [WEIGHT "*"] KIND {":" PARAMETER}
type goalParser struct {
	problem *problem.Problem
	// own are the goals that the problem came with. A bare name prefers them, and then their terms.
	own []problem.Goal
}

func setGoals(p *problem.Problem, own []problem.Goal, texts []string) error {
	p.Goals = nil
	for _, text := range texts {
		goal, err := goalParser{p, own}.goal(text)
		if err != nil {
			return err
		}
		if len(named(p.Goals, goal.Name())) > 0 {
			if !slices.Contains(problem.BuiltinGoals(), goal) {
				return fmt.Errorf("%s is given twice: name one of them, as in second=%s", goal.Name(), text)
			}
			return fmt.Errorf("%s is given twice", goal.Name())
		}
		if validator, demanding := goal.(problem.Validator); demanding {
			if err := validator.Validate(p); err != nil {
				return fmt.Errorf("%s: %w", goal.Name(), err)
			}
		}
		p.Goals = append(p.Goals, goal)
	}
	return nil
}

func named(goals []problem.Goal, name string) []problem.Goal {
	return slices.DeleteFunc(slices.Clone(goals), func(goal problem.Goal) bool { return !strings.EqualFold(goal.Name(), name) })
}

func (g goalParser) goal(text string) (problem.Goal, error) {
	if own := named(g.own, text); len(own) > 0 {
		return own[0], nil
	}
	sum := &problem.Weighted{}
	if name, terms, found := strings.Cut(text, "="); found && !strings.Contains(name, ":") {
		sum.Label, text = strings.TrimSpace(name), terms
		if err := problemfile.CheckSumName(sum.Label); err != nil {
			return nil, fmt.Errorf("%w; parameters follow a colon, as in fragments:cpu=16", err)
		}
	} else if !strings.ContainsAny(text, "+*") {
		return g.term(text)
	}
	for term := range strings.SplitSeq(text, "+") {
		weight := 1.0
		if number, rest, weighted := strings.Cut(term, "*"); weighted {
			var err error
			if weight, err = strconv.ParseFloat(strings.TrimSpace(number), 64); err != nil {
				return nil, fmt.Errorf("%q is no weight: write a sum as 10*hosts+moves", number)
			}
			term = rest
		}
		goal, err := g.term(term)
		if err != nil {
			return nil, err
		}
		for _, part := range termsOf(goal) {
			sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: part.Goal, Weight: weight * part.Weight})
		}
	}
	return sum, nil
}

// termsOf takes a goal that is no sum as a sum of one.
func termsOf(goal problem.Goal) []problem.WeightedGoal {
	if sum, isSum := goal.(*problem.Weighted); isSum {
		return sum.Terms
	}
	return []problem.WeightedGoal{{Goal: goal, Weight: 1}}
}

func (g goalParser) term(text string) (problem.Goal, error) {
	parts := strings.Split(text, ":")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	kind, parameters := strings.ToLower(parts[0]), parts[1:]
	if own := g.ownNamed(kind); len(own) == 1 && len(parameters) == 0 {
		return own[0], nil
	}
	goal, plain := problem.GoalNamed(kind)
	switch {
	case plain && len(parameters) == 0:
		return goal, nil
	case plain:
		return nil, fmt.Errorf("%s takes no parameters", kind)
	case kind == "fragments":
		return g.fragments(parameters)
	case kind == "overuse":
		return g.overuse(parameters)
	case kind == "imbalance":
		return g.imbalance(parameters)
	case kind == "weighted":
		return nil, errors.New("write a sum as 10*hosts+moves")
	case slices.Contains(problemfile.GoalKinds(), kind):
		return nil, fmt.Errorf("%s can be named, without parameters, only if the problem file has one such goal", kind)
	case kind == "":
		return nil, errors.New("a term is missing: write a sum as 10*hosts+moves")
	case strings.Contains(kind, " "):
		return nil, fmt.Errorf("unknown goal %q: put a comma between goals, and + between the terms of a sum (%%2B in a URL)", parts[0])
	}
	known := GoalNames()
	for _, goal := range g.own {
		if !slices.Contains(known, goal.Name()) {
			known = append(known, goal.Name())
		}
	}
	return nil, Unknown("goal", parts[0], known)
}

func (g goalParser) ownNamed(name string) []problem.Goal {
	if own := named(g.own, name); len(own) > 0 {
		return own
	}
	var terms []problem.Goal
	for _, goal := range g.own {
		for _, term := range termsOf(goal) {
			terms = append(terms, term.Goal)
		}
	}
	return named(terms, name)
}

func (g goalParser) fragments(parameters []string) (problem.Goal, error) {
	if len(parameters) == 0 {
		return nil, errors.New("fragments needs the shape of the VMs that should fit, as in fragments:cpu=16:memory=32Gi")
	}
	goal, seen := &problem.Fragments{Shape: make([]int64, len(g.problem.Resources))}, map[string]bool{}
	for _, parameter := range parameters {
		key, value, found := strings.Cut(parameter, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		var err error
		switch folded := strings.ToLower(key); {
		case !found:
			err = fmt.Errorf("write %q as a resource and its quantity, such as cpu=16", parameter)
		case seen[folded]:
			err = fmt.Errorf("%s is given twice", key)
		case folded == "of":
			goal.Of = value
		case folded == "cells":
			if goal.Cells, err = strconv.Atoi(value); err != nil || goal.Cells < 1 {
				err = fmt.Errorf("cells must be a whole number from 1 to %d", problem.MaxCells)
			}
		default:
			var r int
			if r, err = resourceNamed(g.problem, key); err == nil {
				goal.Shape[r], err = quantity.Of(g.problem.Resources[r], value)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("fragments: %w", err)
		}
		seen[strings.ToLower(key)] = true
	}
	return goal, nil
}

func (g goalParser) overuse(parameters []string) (problem.Goal, error) {
	if len(parameters) != 1 {
		return nil, fmt.Errorf("overuse needs one resource, as in overuse:%s", g.problem.Resources[0].Name)
	}
	r, err := resourceNamed(g.problem, parameters[0])
	return problem.Overuse{Resource: r}, err
}

func (g goalParser) imbalance(parameters []string) (problem.Goal, error) {
	if len(parameters) != 3 {
		return nil, errors.New("imbalance needs two resources and their ratio, as in imbalance:cpu:memory:4Gi")
	}
	var goal problem.Imbalance
	var err error
	if goal.Resource, err = resourceNamed(g.problem, parameters[0]); err != nil {
		return nil, err
	}
	if goal.Other, err = resourceNamed(g.problem, parameters[1]); err != nil {
		return nil, err
	}
	goal.Ratio, err = quantity.Ratio(g.problem.Resources[goal.Resource], g.problem.Resources[goal.Other], parameters[2])
	return goal, err
}
