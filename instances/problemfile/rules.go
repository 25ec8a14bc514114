package problemfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/problem"
)

// maxFlows limits the pairs of VMs that traffic between groups expands to.
const maxFlows = 20_000_000

// ruleKind is one value of a rule's kind.
type ruleKind struct {
	// keys are those that it takes beside commonRuleKeys. All kinds but transient also take vms.
	keys []string
	read func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule
}

var (
	commonRuleKeys = []string{"kind", "name"}
	ruleKeys       = append(slices.Clone(commonRuleKeys),
		"vms", "others", "max", "per", "hosts", "labels", "on_arrival", "counted", "among", "min_domains", "percent", "min", "resource")
	selectorKeys = []string{"hosts", "labels"}
	flowKeys     = []string{"between", "rate"}
	ruleNames    = []string{
		"together", "apart", "avoid", "only", "never", "budget", "skew", "near", "join", "balanced", "spread", "depends", "transient",
	}
)

var ruleKinds = map[string]ruleKind{
	"together": {[]string{"per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Together{Label: label, VMs: vms, Per: d.per(o)}
	}},
	"apart": {[]string{"max", "per", "on_arrival"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Apart{Label: label, VMs: vms, Max: d.whole(o.get("max"), 1, math.MaxInt32), Per: d.per(o), OnArrival: d.onArrival(o)}
	}},
	"avoid": {[]string{"others", "max", "per", "on_arrival"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		others, most := d.vms.list(d, d.need(o, "others")), d.whole(o.get("max"), 0, math.MaxInt32)
		return problem.Avoid{Label: label, VMs: vms, Others: others, Max: most, Per: d.per(o), OnArrival: d.onArrival(o)}
	}},
	"only": {[]string{"hosts", "labels", "on_arrival"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Only{Label: label, VMs: vms, On: d.selector(o), OnArrival: d.onArrival(o)}
	}},
	"never": {[]string{"hosts", "labels", "on_arrival"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Never{Label: label, VMs: vms, On: d.selector(o), OnArrival: d.onArrival(o)}
	}},
	"budget": {[]string{"max"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Budget{Label: label, VMs: vms, Max: d.whole(d.need(o, "max"), 0, math.MaxInt32)}
	}},
	"skew": {[]string{"counted", "max", "per", "among", "min_domains"}, (*decoder).skew},
	"near": {[]string{"others", "per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Near{Label: label, VMs: vms, Others: d.vms.list(d, d.need(o, "others")), Per: d.per(o)}
	}},
	"join": {nil, func(_ *decoder, _ *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Join{Label: label, VMs: vms}
	}},
	"balanced": {[]string{"percent"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Balanced{Label: label, VMs: vms, Percent: d.whole(o.get("percent"), 1, 100)}
	}},
	"spread": {[]string{"min", "per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		least := d.whole(d.need(o, "min"), 1, math.MaxInt32)
		if least > len(vms) {
			d.fail(o.get("min"), "min is %d, but the rule has only %d VMs to spread", least, len(vms))
		}
		return problem.Spread{Label: label, VMs: vms, Min: least, Per: d.per(o)}
	}},
	"depends": {[]string{"others", "per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Depends{Label: label, VMs: vms, Others: d.vms.list(d, d.need(o, "others")), Per: d.per(o)}
	}},
	"transient": {[]string{"resource"}, func(d *decoder, o *object, label string, _ []problem.VMID) problem.Rule {
		return problem.Transient{Label: cmp.Or(label, d.prose(o.get("resource"))), Resource: d.neededResource(o, "resource")}
	}},
}

func (d *decoder) onArrival(o *object) bool { return d.flag(o.get("on_arrival")) }

func (d *decoder) skew(o *object, label string, vms []problem.VMID) problem.Rule {
	skew := problem.Skew{
		Label: label, VMs: vms, Max: d.whole(o.get("max"), 1, math.MaxInt32), Per: d.per(o),
		MinDomains: d.whole(o.get("min_domains"), 0, math.MaxInt32),
	}
	if counted := o.get("counted"); given(counted) {
		// An empty list counts no VM, but nil counts the rule's own.
		if skew.Counted = d.vms.list(d, counted); skew.Counted == nil {
			skew.Counted = []problem.VMID{}
		}
	}
	if given(o.get("among")) {
		among := d.object(o.get("among"), selectorKeys, closed)
		skew.Among = new(d.selector(&among))
	}
	return skew
}

func (d *decoder) readRules(list document.Node) {
	for item := range d.items(list) {
		o := d.object(item, ruleKeys, closed)
		name := ruleNames[d.choice(d.need(&o, "kind"), "kind", ruleNames)]
		kind, aboutVMs := ruleKinds[name], name != "transient"
		for _, key := range ruleKeys[len(commonRuleKeys):] {
			if given(o.get(key)) && !slices.Contains(kind.keys, key) && (key != "vms" || !aboutVMs) {
				taken := append([]string{"vms", "name"}, kind.keys...)
				if !aboutVMs {
					taken = taken[1:]
				}
				d.fail(o.get(key), "a rule of kind %s does not take %s, only %s", name, key, strings.Join(taken, ", "))
			}
		}
		var vms []problem.VMID
		if aboutVMs {
			vms = d.vms.list(d, d.need(&o, "vms"))
		}
		label := d.prose(o.get("name"))
		if label == "" {
			label = defaultLabel(name, d.written(o.get("vms")), d.written(o.get("others")))
		}
		d.problem.Rules = append(d.problem.Rules, kind.read(d, &o, label, vms))
	}
}

func defaultLabel(kind string, vms, others []string) string {
	switch {
	case len(others) == 0:
		return shortList(vms)
	case kind == "near":
		return shortList(vms) + " with " + shortList(others)
	case kind == "depends":
		return shortList(vms) + " on " + shortList(others)
	}
	return shortList(vms) + " from " + shortList(others)
}

// per reads the label that forms a rule's domains. Unless it is a label, "host" means the default.
func (d *decoder) per(o *object) string {
	if o.get("per").Text() == "host" && d.labelValues["host"] == nil {
		return ""
	}
	return d.labelKey(o.get("per"))
}

func (d *decoder) selector(o *object) problem.Selector {
	hosts, labels := o.get("hosts"), o.get("labels")
	switch {
	case given(hosts) && given(labels):
		d.fail(o.node, "give hosts or labels, not both")
	case given(hosts):
		return problem.Selector{Hosts: d.hosts.list(d, hosts)}
	}
	selector := problem.Selector{Labels: d.labels(labels, false)}
	if len(selector.Labels) == 0 {
		d.fail(o.node, "say which hosts are meant, with hosts or labels")
	}
	return selector
}

// readTraffic gives the rate to each pair of a VM from one end and another VM from the other end.
func (d *decoder) readTraffic(list document.Node) {
	p := d.problem
	for item := range d.items(list) {
		o := d.object(item, flowKeys, closed)
		between, rate := d.need(&o, "between"), d.number(d.need(&o, "rate"))
		ends := slices.Collect(d.items(between))
		if len(ends) != 2 {
			d.fail(between, "expected two VMs or groups, but found %d", len(ends))
			return
		}
		from, to := d.vms.members(d, ends[0]), d.vms.members(d, ends[1])
		if len(from)*len(to) > maxFlows-len(p.Traffic) {
			d.fail(between, "there is traffic between more pairs of VMs than the limit of %d", maxFlows)
			return
		}
		for _, a := range from {
			_, aAtBothEnds := slices.BinarySearch(to, a)
			for _, b := range to {
				if aAtBothEnds && b <= a {
					if _, counted := slices.BinarySearch(from, b); counted {
						continue
					}
				}
				p.Traffic = append(p.Traffic, problem.Flow{A: a, B: b, Rate: rate})
			}
		}
	}
}
