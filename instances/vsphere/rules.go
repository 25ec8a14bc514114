package vsphere

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/overcommit"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

func (im *importer) addRules(ratios []float64) {
	p := im.problem
	for _, c := range im.clusters {
		if len(c.vms) == 0 {
			continue
		}
		within := problem.Selector{Labels: map[string]string{"cluster": c.label}}
		p.Rules = append(p.Rules, problem.Only{Label: "stay in " + c.label, VMs: idsOf(c.vms), On: within})
		im.addAffinities(c)
		im.addProcessorRules(c)
	}
	threads, bytes := make([]int64, len(im.hosts)), make([]int64, len(im.hosts))
	for i, h := range im.hosts {
		threads[i], bytes[i] = h.threads, h.mib*mebibyte
	}
	p.Rules = append(p.Rules, overcommit.FitRules(p, cpu, threads)...)
	if ratios[memory] > 1 {
		p.Rules = append(p.Rules, overcommit.FitRules(p, memory, bytes)...)
	}
	for i, v := range im.vms {
		switch {
		case v.pin != "" && v.host != nil:
			p.VMs[i].Pinned = true
			im.ledger.Name(export.Pinned, v.pin, p.VMs[i].Name)
		case v.pin != "":
			im.ledger.Name(export.Unchecked, v.pin+", and no known host to stay on", p.VMs[i].Name)
		}
	}
}

func idsOf(vms []*vm) []problem.VMID {
	ids := make([]problem.VMID, len(vms))
	for i, v := range vms {
		ids[i] = v.id
	}
	return ids
}

// affinity is a DRS rule between VMs.
type affinity struct {
	name  string
	apart bool
}

// affinities pairs the kinds and names of a VM's rules, and reports whether that accounts for all.
func (v *vm) affinities() (rules []affinity, complete bool) {
	kinds := v.ruleKinds
	if len(slices.Compact(slices.Clone(kinds))) == 1 && len(v.ruleNames) > 0 {
		// With one kind it does not matter whether a comma is within a name or between two.
		kinds = slices.Repeat(kinds[:1], len(v.ruleNames))
	}
	if len(kinds) != len(v.ruleNames) {
		return nil, false
	}
	for i, kind := range kinds {
		if key := table.Key(kind); key == "affinity" || key == "antiaffinity" {
			rules = append(rules, affinity{v.ruleNames[i], key == "antiaffinity"})
		}
	}
	return rules, len(rules) == len(kinds)
}

func (im *importer) addAffinities(c *cluster) {
	const unclear = "VMs in a cluster rule whose kind or other members the export does not show"
	var rules []affinity
	members := map[affinity][]*vm{}
	for _, v := range c.vms {
		own, complete := v.affinities()
		if !complete {
			v.pin = unclear
		}
		for _, rule := range own {
			if members[rule] == nil {
				rules = append(rules, rule)
			}
			members[rule] = append(members[rule], v)
		}
	}
	for _, rule := range rules {
		vms := slices.Compact(members[rule])
		if len(vms) == 1 {
			vms[0].pin = unclear
			continue
		}
		im.ledger.Name(export.Read, "affinity and anti-affinity rules", rule.name)
		// DRS judges only the VMs that are on.
		switch ids := idsOf(slices.DeleteFunc(vms, func(v *vm) bool { return !im.counted(v) })); {
		case len(ids) < 2:
		case rule.apart:
			im.problem.Rules = append(im.problem.Rules, problem.Apart{Label: rule.name, VMs: ids})
		default:
			im.problem.Rules = append(im.problem.Rules, problem.Together{Label: rule.name, VMs: ids})
		}
	}
}

// generations lists each vendor's EVC modes, oldest first.
var generations = [][]string{
	{
		"intel-merom", "intel-penryn", "intel-nehalem", "intel-westmere", "intel-sandybridge", "intel-ivybridge", "intel-haswell",
		"intel-broadwell", "intel-skylake", "intel-cascadelake", "intel-icelake", "intel-sapphirerapids",
	},
	{
		"amd-rev-e", "amd-rev-f", "amd-greyhound-no3dnow", "amd-greyhound", "amd-bulldozer", "amd-piledriver", "amd-steamroller",
		"amd-zen", "amd-zen2", "amd-zen3", "amd-zen4",
	},
}

// processor is an EVC mode or, where the export gives none, a model.
type processor struct{ mode, model string }

func processorOf(mode, model string) processor {
	if mode = evcMode(mode); mode != "" {
		return processor{mode: mode}
	}
	return processor{model: strings.Join(strings.Fields(strings.ToLower(model)), " ")}
}

// offers returns the processor that VMs see on the host.
func (h *host) offers() processor {
	if h.evc != "" {
		return processor{mode: h.evc}
	}
	return h.processor
}

// runs reports whether a running VM that needs the other processor can move onto this one.
func (p processor) runs(needed processor) bool {
	for _, modes := range generations {
		if at := slices.Index(modes, needed.mode); at >= 0 {
			return slices.Contains(modes[at:], p.mode)
		}
	}
	return p == needed
}

// addProcessorRules keeps running VMs off hosts to which vMotion would refuse to take them.
func (im *importer) addProcessorRules(c *cluster) {
	if im.homeless > 0 {
		// Nothing will be migrated, and the host names that do match may do so by chance.
		im.ledger.Notef(export.Unchecked, "whether processors allow vMotion, as this export can only be sized")
		return
	}
	var needs []processor
	needing := map[processor][]*vm{}
	for _, v := range c.vms {
		if v.host == nil || !v.running && !v.suspended {
			continue
		}
		needed := v.host.offers()
		if own := (processor{mode: v.evc}); v.evc != "" && needed.runs(own) {
			needed = own
		}
		if needing[needed] == nil {
			needs = append(needs, needed)
		}
		needing[needed] = append(needing[needed], v)
	}
	for _, needed := range needs {
		if needed == (processor{}) && len(c.hosts) > 1 {
			im.ledger.Notef(export.Unchecked, `whether processors allow vMotion: that takes the vHost column "Max EVC" or "CPU Model"`)
		}
		var able problem.Selector
		for _, h := range c.hosts {
			if h.offers().runs(needed) {
				able.Hosts = append(able.Hosts, h.id)
			}
		}
		if len(able.Hosts) == len(c.hosts) {
			continue
		}
		label := "vMotion needs the same model of processor"
		if slices.Contains(slices.Concat(generations...), needed.mode) {
			label = "vMotion needs " + needed.mode + " or later"
		}
		im.problem.Rules = append(im.problem.Rules, problem.Only{Label: label, VMs: idsOf(needing[needed]), On: able, OnArrival: true})
		im.ledger.Count(export.Assumed,
			"VMs move only to a like or later processor, as no EVC mode evens out their cluster", len(needing[needed]))
	}
}
