package problemfile

import (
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
	// keys are those that it takes beside commonRuleKeys.
	keys []string
	read func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule
}

var (
	commonRuleKeys = []string{"kind", "name", "vms"}
	ruleKeys       = append(slices.Clone(commonRuleKeys), "others", "max", "per", "hosts", "labels")
	flowKeys       = []string{"between", "rate"}
	ruleNames      = []string{"together", "apart", "avoid", "only", "never"}
)

var ruleKinds = map[string]ruleKind{
	"together": {[]string{"per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Together{Label: label, VMs: vms, Per: d.per(o)}
	}},
	"apart": {[]string{"max", "per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Apart{Label: label, VMs: vms, Max: d.whole(o.get("max"), 1, math.MaxInt32), Per: d.per(o)}
	}},
	"avoid": {[]string{"others", "max", "per"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		others := d.vms.list(d, d.need(o, "others"))
		return problem.Avoid{Label: label, VMs: vms, Others: others, Max: d.whole(o.get("max"), 0, math.MaxInt32), Per: d.per(o)}
	}},
	"only": {[]string{"hosts", "labels"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Only{Label: label, VMs: vms, On: d.selector(o)}
	}},
	"never": {[]string{"hosts", "labels"}, func(d *decoder, o *object, label string, vms []problem.VMID) problem.Rule {
		return problem.Never{Label: label, VMs: vms, On: d.selector(o)}
	}},
}

func (d *decoder) readRules(list document.Node) {
	for item := range d.items(list) {
		o := d.object(item, ruleKeys, closed)
		name := ruleNames[d.choice(d.need(&o, "kind"), "kind", ruleNames)]
		kind := ruleKinds[name]
		for _, key := range ruleKeys[len(commonRuleKeys):] {
			if given(o.get(key)) && !slices.Contains(kind.keys, key) {
				d.fail(o.get(key), "a rule of kind %s does not take %s, only vms, name, %s", name, key, strings.Join(kind.keys, ", "))
			}
		}
		vms := d.vms.list(d, d.need(&o, "vms"))
		label := strings.Clone(d.text(o.get("name")))
		if label == "" {
			label = defaultLabel(d.written(o.get("vms")), d.written(o.get("others")))
		}
		d.problem.Rules = append(d.problem.Rules, kind.read(d, &o, label, vms))
	}
}

func defaultLabel(vms, others []string) string {
	if len(others) == 0 {
		return shortList(vms)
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
