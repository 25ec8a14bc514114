package replay

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// division numbers the domains of a label, and counts the VMs of one rule in them.
type division struct {
	of []int32
	// members and anchors are by domain. They are all 0 between rules.
	members, anchors []int32
	// bare counts the domains that have a member and no anchor.
	bare int
	// absentMembers and absentAnchors count those with no host.
	absentMembers, absentAnchors int
}

type divisionKey struct {
	label           string
	unlabelledShare bool
}

func newDivision(p *problem.Problem, key divisionKey) *division {
	d := &division{of: make([]int32, len(p.Hosts)), members: make([]int32, len(p.Hosts)), anchors: make([]int32, len(p.Hosts))}
	// A domain has the number of its first host.
	first := map[string]int32{}
	for h := range p.Hosts {
		value := p.Hosts[h].Labels[key.label]
		if _, known := first[value]; !known || key.label == "" || value == "" && !key.unlabelledShare {
			first[value] = int32(h)
		}
		d.of[h] = first[value]
	}
	return d
}

// count adds a member or an anchor to a host's domain, or with a sign of -1 takes one away.
func (d *division) count(host problem.HostID, anchor bool, sign int) {
	counts, absent := d.members, &d.absentMembers
	if anchor {
		counts, absent = d.anchors, &d.absentAnchors
	}
	if host == problem.NoHost {
		*absent += sign
		return
	}
	domain := d.of[host]
	if d.isBare(domain) {
		d.bare--
	}
	if counts[domain] += int32(sign); d.isBare(domain) {
		d.bare++
	}
}

func (d *division) isBare(domain int32) bool { return d.members[domain] > 0 && d.anchors[domain] == 0 }

// presence is a rule that minds only which domains hold some of its VMs.
type presence struct {
	problem.Rule
	members, anchors []problem.VMID
	// lack returns by how much the rule is broken, if that is above 0.
	lack func(*division) int
}

func (c *checker) checkPresences() {
	var now problem.Placement
	divisions := map[divisionKey]*division{}
	check := func(key divisionKey, rule presence) {
		if now.Host == nil {
			now = c.p.Start()
		}
		if divisions[key] == nil {
			divisions[key] = newDivision(c.p, key)
		}
		c.checkPresence(rule, divisions[key], now)
	}
	for _, rule := range c.p.Rules {
		switch rule := rule.(type) {
		case problem.Spread:
			// One that asks for a domain each is a limit.
			if 1 < rule.Min && rule.Min < len(rule.VMs) {
				lack := func(d *division) int { return rule.Min - d.bare - d.absentMembers }
				check(divisionKey{rule.Per, true}, presence{rule, rule.VMs, nil, lack})
			}
		case problem.Depends:
			if len(rule.VMs) > 0 && !slices.Equal(rule.VMs, rule.Others) {
				lack := func(d *division) int { return d.bare - d.absentAnchors }
				check(divisionKey{rule.Per, false}, presence{rule, rule.VMs, rule.Others, lack})
			}
		}
	}
}

// crossing is a step by which a member or an anchor enters or leaves a domain.
type crossing struct {
	rank   int
	anchor bool
}

func (c *checker) appendCrossings(crossings []crossing, d *division, vms []problem.VMID, anchor bool) []crossing {
	for _, vm := range vms {
		for _, i := range c.stepsOf[vm] {
			if from, to := hostsOf(&c.steps[i]); from == problem.NoHost || to == problem.NoHost || d.of[from] != d.of[to] {
				crossings = append(crossings, crossing{c.order.rank[i], anchor})
			}
		}
	}
	return crossings
}

// checkPresence makes sure that the steps by which a rule's VMs change domain have one order only, and
// that none leaves it more broken than at the start. It leaves now, which is the start, as it was.
func (c *checker) checkPresence(rule presence, d *division, now problem.Placement) {
	crossings := c.appendCrossings(c.appendCrossings(nil, d, rule.members, false), d, rule.anchors, true)
	if len(crossings) == 0 || c.full() {
		return
	}
	slices.SortFunc(crossings, func(a, b crossing) int { return a.rank - b.rank })
	countAll := func(sign int) {
		for _, vm := range rule.members {
			d.count(now.Host[vm], false, sign)
		}
		for _, vm := range rule.anchors {
			d.count(now.Host[vm], true, sign)
		}
	}
	countAll(1)
	allowed, last := max(0, rule.lack(d)), noStep
	for rest := crossings; len(rest) > 0; {
		i := c.order.sorted[rest[0].rank]
		if last != noStep && !c.order.before(last, i) {
			c.fault(i, "%s does not wait for %s, but under %s VMs change domain one at a time", c.describe(i), c.describe(last), rule.Name())
			break
		}
		from, to := hostsOf(&c.steps[i])
		// A VM may be both a member and an anchor.
		for ; len(rest) > 0 && rest[0].rank == c.order.rank[i]; rest = rest[1:] {
			d.count(from, rest[0].anchor, -1)
			d.count(to, rest[0].anchor, 1)
		}
		if now.Host[c.steps[i].VM], last = to, i; rule.lack(d) > allowed {
			c.fault(i, "%s breaks %s: %s", c.describe(i), rule.Name(), rule.Check(c.p, now)[0].Message)
			break
		}
	}
	countAll(-1)
	for _, crossed := range crossings {
		vm := c.steps[c.order.sorted[crossed.rank]].VM
		now.Host[vm] = c.p.Home(vm)
	}
}
