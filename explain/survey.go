package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Closure is one cause that closes hosts to a VM. A host may be closed by several.
type Closure struct {
	// Kind is resource, cells, rule, pinned, cordoned, drain or max_moves.
	Kind string `json:"kind"`
	// Name is that of the resource or the rule.
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
	// Hosts are in the problem's order, or for a resource from the least short.
	Hosts []string `json:"hosts"`
	// Short gives what each of Hosts lacks of the resource, in the user's unit.
	Short []float64 `json:"short,omitempty"`
}

// obstacles is all that keeps a unit from one host.
type obstacles struct {
	host problem.HostID
	// short is what the host must gain of each resource, and nil if the unit fits.
	short []int64
	// cramped says that its cells lack room, and scattered that its totals do not.
	cramped, scattered bool
	// cells are those that would do if each gained cellShort. They are none if no such gain is known.
	cells     problem.CellSet
	cellShort []int64
	terms     []term
}

func (o *obstacles) count() int { return len(o.terms) + min(len(o.short), 1) }

// survey returns the obstacles on each of the hosts but the unit's own, or on as many as the work allows.
func (e *Explainer) survey(u problem.Unit, wanted func(problem.HostID) bool, work *int) []obstacles {
	p, s := e.p, e.state
	party, from := s.Members(u), s.Host(u)
	trial := e.answer.Placement.Clone()
	for _, vm := range party {
		if trial.Cells != nil {
			// To a rule, cells only tell whether a VM that is at home has moved.
			trial.Cells[vm] = p.HomeCells(vm)
		}
	}
	var judges []*judge
	for _, rule := range append(e.rules.naming(party), e.rules.foreign...) {
		judges = append(judges, &judge{Explainer: e, rule: rule, party: party, work: work, byDomain: map[domain]bool{}, before: -1})
	}
	var all []obstacles
	for h := range problem.HostID(len(p.Hosts)) {
		if h == from || !wanted(h) {
			continue
		}
		if *work--; *work < 0 {
			break
		}
		o := obstacles{host: h}
		if !s.Fits(u, h) {
			o.short = make([]int64, s.Width())
			for r, quantity := range s.Demand(u) {
				if quantity > 0 {
					o.short[r] = max(quantity-s.Free(h)[r], 0)
				}
			}
			e.cramp(u, &o)
		}
		for _, vm := range party {
			if trial.Host[vm] = h; p.VMs[vm].Pinned && h != p.Home(vm) {
				o.terms = append(o.terms, term{pinTerm, int(vm)})
			}
		}
		if state := p.Hosts[h].State; state == problem.Drain || state == problem.Cordoned && h != s.Home(u) {
			o.terms = append(o.terms, term{stateTerm, int(h)})
		}
		if more := s.Moves(u, h) - s.Moves(u, from) - s.Shifted(u); p.MaxMoves != nil && more > 0 && s.Moved()+more > *p.MaxMoves {
			o.terms = append(o.terms, term{kind: movesTerm})
		}
		trial.On[h] = true
		for _, j := range judges {
			if j.objects(trial, h) {
				o.terms = append(o.terms, term{ruleTerm, j.rule})
			}
		}
		trial.On[h] = e.answer.Placement.On[h]
		all = append(all, o)
	}
	return all
}

// judge asks one rule about the arrival of some VMs on host after host.
type judge struct {
	*Explainer
	rule     int
	party    []problem.VMID
	work     *int
	byDomain map[domain]bool
	// before is the amount by which the answer breaks the rule, or -1 until that is needed.
	before int64
}

// domain stands for the hosts on which a built-in rule judges an arrival alike.
type domain struct {
	value          string
	selected, home bool
}

func (j *judge) objects(trial problem.Placement, h problem.HostID) bool {
	s := &j.rules.shapes[j.rule]
	involved := func(breach problem.Violation) bool { return overlap(breach.VMs, j.party) }
	if s.local {
		var neighbours []problem.VMID
		if !s.solitary {
			neighbours = j.residents[h]
		}
		*j.work -= 4 + len(neighbours)/8
		return slices.ContainsFunc(j.rules.narrowed(j.rule, j.party, neighbours).Check(j.p, trial), involved)
	}
	at := domain{j.p.Hosts[h].Labels[s.per], s.on != nil && s.on.Matches(j.p, h), h == j.p.Home(j.party[0])}
	if objects, known := j.byDomain[at]; known {
		return objects
	}
	if j.before < 0 {
		j.before = total(j.p.Rules[j.rule].Check(j.p, j.answer.Placement))
	}
	*j.work -= j.rules.size(j.rule)
	breaches := j.p.Rules[j.rule].Check(j.p, trial)
	objects := slices.ContainsFunc(breaches, involved) || total(breaches) > j.before
	if s.per != "" && at.value != "" {
		j.byDomain[at] = objects
	}
	return objects
}

func total(breaches []problem.Violation) int64 {
	var sum int64
	for _, breach := range breaches {
		sum += max(breach.Amount, 1)
	}
	return sum
}

// closures groups the obstacles by cause, with those that close most hosts first.
func (e *Explainer) closures(all []obstacles) []Closure {
	var closures []Closure
	index := map[term]int{}
	for _, o := range all {
		for _, t := range o.terms {
			key := t
			if t.kind == stateTerm {
				key.index = int(e.p.Hosts[t.index].State)
			}
			if _, known := index[key]; !known {
				index[key], closures = len(closures), append(closures, e.closureOf(t))
			}
			c := &closures[index[key]]
			c.Hosts = append(c.Hosts, e.p.Hosts[o.host].Name)
		}
	}
	scattered := Closure{Kind: problem.RuleCells}
	for _, o := range all {
		if o.scattered {
			noun := e.p.CellNoun(e.state.DividedResources(o.host)...)
			scattered.Text = "its " + noun + "s: enough is free in all, but not in those that it needs"
			scattered.Hosts = append(scattered.Hosts, e.p.Hosts[o.host].Name)
		}
	}
	if len(scattered.Hosts) > 0 {
		closures = append(closures, scattered)
	}
	for r, resource := range e.p.Resources {
		lacking := slices.DeleteFunc(slices.Clone(all), func(o obstacles) bool { return o.short == nil || o.short[r] == 0 || o.scattered })
		if len(lacking) == 0 {
			continue
		}
		slices.SortStableFunc(lacking, func(a, b obstacles) int { return cmp.Compare(a.short[r], b.short[r]) })
		least, most := amount(resource, lacking[0].short[r]), amount(resource, lacking[len(lacking)-1].short[r])
		c := Closure{Kind: "resource", Name: resource.Name, Text: fmt.Sprintf("%s, short by %s", resource.Name, least)}
		if most != least {
			c.Text += " to " + most
		}
		for _, o := range lacking {
			c.Hosts, c.Short = append(c.Hosts, e.p.Hosts[o.host].Name), append(c.Short, resource.Amount(o.short[r]))
		}
		closures = append(closures, c)
	}
	slices.SortStableFunc(closures, func(a, b Closure) int { return cmp.Compare(len(b.Hosts), len(a.Hosts)) })
	return closures
}

func (e *Explainer) closureOf(t term) Closure {
	switch {
	case t.kind == ruleTerm:
		return Closure{Kind: "rule", Name: e.p.Rules[t.index].Name(), Text: e.rules.ruleName(t.index)}
	case t.kind == pinTerm:
		name := e.p.VMs[t.index].Name
		return Closure{Kind: problem.RulePinned, Text: e.held("the pin of "+name, name)}
	case t.kind == movesTerm:
		return Closure{Kind: problem.RuleMaxMoves, Text: fmt.Sprintf("max_moves of %d", *e.p.MaxMoves)}
	case e.p.Hosts[t.index].State == problem.Drain:
		return Closure{Kind: problem.RuleDrain, Text: "draining"}
	}
	return Closure{Kind: problem.RuleCordoned, Text: "cordoned"}
}
