package problemfile

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

// WriteYAML writes a problem with every host and VM listed. It writes nothing if the problem is
// invalid, or has a rule or goal that is not built in.
func WriteYAML(w io.Writer, p *problem.Problem) error { return write(w, p, false) }

// WriteJSON is like [WriteYAML], but writes JSON.
func WriteJSON(w io.Writer, p *problem.Problem) error { return write(w, p, true) }

type writer struct {
	emitter
	problem   *problem.Problem
	serviceOf map[problem.VMID]string
	groups    *groups
	moveCosts bool
}

func write(out io.Writer, p *problem.Problem, json bool) error {
	if err := writable(p); err != nil {
		return err
	}
	rules, err := describeRules(p)
	if err != nil {
		return err
	}
	serviceOf, err := serviceNames(p)
	if err != nil {
		return err
	}
	groups := groupLists(p, rules)

	w := writer{emitter{out: bufio.NewWriterSize(out, 64<<10), json: json, fresh: true}, p, serviceOf, groups, statesMoveCosts(p)}
	w.either("", "{\n  ")
	w.key("version").number(version)
	if p.Platform != "" {
		w.section("platform").text(p.Platform)
	}
	if p.NoPlan != "" {
		w.section("no_plan").text(p.NoPlan)
	}
	w.rows("hosts", "[]", len(p.Hosts), w.host)
	w.rows("vms", "[]", len(p.VMs), w.vm)
	if services := p.Services(); len(services) > 0 {
		w.rows("services", "[]", len(services), func(i int) { w.service(services[i]) })
	}
	if len(groups.lists) > 0 {
		w.rows("groups", "{}", len(groups.lists), func(i int) { w.key(groups.names[i]).texts(vmNames(p, groups.lists[i])) })
	}
	if len(rules) > 0 {
		w.rows("rules", "[]", len(rules), func(i int) { w.rule(rules[i]) })
	}
	if len(p.Traffic) > 0 {
		w.rows("traffic", "[]", len(p.Traffic), w.flow)
	}
	w.settings()
	w.either("\n", "\n}\n")
	return w.out.Flush()
}

func writable(p *problem.Problem) error {
	if err := p.Validate(); err != nil {
		return err
	}
	for _, resource := range p.Resources {
		if quantity.FinestScale%max(resource.Scale, 1) != 0 {
			return fmt.Errorf("a problem file cannot hold %s exactly, as its scale is %d", resource.Name, resource.Scale)
		}
	}
	for h := range p.Hosts {
		if mismatch := cellMismatch(p.Resources, &p.Hosts[h]); mismatch != "" {
			return fmt.Errorf("a problem file cannot hold the host %s, as %s", p.Hosts[h].Name, mismatch)
		}
	}
	return writableGoals(p)
}

// sizes leaves out zeros, except in the first row, which fixes the order of the resources.
func (w *writer) sizes(key string, quantities []int64, first bool) {
	w.key(key)
	w.quantities(func(r int) bool { return first || quantities[r] != 0 }, quantities)
}

func (w *writer) quantities(listed func(r int) bool, quantities []int64) {
	w.open("{")
	for r, resource := range w.problem.Resources {
		if listed(r) {
			w.key(resource.Name).quantity(quantity.Format(quantities[r], max(resource.Scale, 1), resource.Bytes))
		}
	}
	w.close("}")
}

// textMap writes nothing for an empty map.
func (w *writer) textMap(key string, texts map[string]string) {
	if len(texts) == 0 {
		return
	}
	w.key(key).open("{")
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		w.key(name).text(texts[name])
	}
	w.close("}")
}

func (w *writer) flag(key string, set bool) {
	if set {
		w.key(key).raw("true")
	}
}

func (w *writer) unlessZero(key string, number float64) {
	if number != 0 {
		w.key(key).number(number)
	}
}

func (w *writer) host(h int) {
	host := &w.problem.Hosts[h]
	w.open("{")
	w.key("name").text(host.Name)
	w.sizes("capacity", host.Capacity, h == 0)
	if host.Overhead != nil {
		w.sizes("overhead", host.Overhead, false)
	}
	if soft := host.SoftCapacity; soft != nil {
		w.key("soft_capacity")
		w.quantities(func(r int) bool { return soft[r] != host.Capacity[r] }, soft)
	}
	w.cells(host.Cells)
	w.textMap("labels", host.Labels)
	if host.Cost != 1 {
		w.key("cost").number(host.Cost)
	}
	if host.Power != (problem.Power{}) {
		w.key("power").open("{")
		w.key("idle").number(host.Power.Idle)
		w.key("peak").number(host.Power.Peak)
		w.close("}")
	}
	if host.State != problem.Active {
		w.key("state").text(host.State.String())
	}
	w.flag("keep_on", host.KeepOn)
	if host.Offer != "" {
		w.key("offer").text(host.Offer)
	}
	w.textMap("ref", host.Ref)
	w.close("}")
}

func (w *writer) vm(i int) {
	p := w.problem
	vm := &p.VMs[i]
	w.open("{")
	w.key("name").text(vm.Name)
	home, service := p.Home(problem.VMID(i)), w.serviceOf[problem.VMID(i)]
	if service != "" {
		w.key("service").text(service)
	}
	if first := i == 0 && len(p.Hosts) == 0; first || service == "" || home != problem.NoHost {
		w.sizes("demand", vm.Demand, first)
	}
	if home != problem.NoHost {
		w.key("host").text(p.Hosts[home].Name)
	}
	w.cellsOfVM(problem.VMID(i))
	w.flag("pinned", vm.Pinned)
	if w.moveCosts && vm.MoveCost != 1 {
		w.key("move_cost").number(vm.MoveCost)
	}
	w.unlessZero("move_seconds", vm.MoveSeconds)
	w.dirtyRate(vm.DirtyRate)
	w.unlessZero("drain_seconds", vm.DrainSeconds)
	w.flag("replaceable", vm.Replaceable)
	w.flag("evicted", vm.Evicted)
	if vm.DemandWhenOn != nil {
		w.sizes("demand_when_on", vm.DemandWhenOn, false)
	}
	w.critical(vm.Critical)
	if vm.Warning != "" {
		w.key("warning").text(vm.Warning)
	}
	w.textMap("ref", vm.Ref)
	w.close("}")
}

func (w *writer) flow(i int) {
	flow := w.problem.Traffic[i]
	w.open("{")
	w.key("between").texts(vmNames(w.problem, []problem.VMID{flow.A, flow.B}))
	w.key("rate").number(flow.Rate)
	w.close("}")
}

// decimals states the scales that the quantities alone would not show.
func (w *writer) decimals() {
	p, stated := w.problem, false
	for r, resource := range p.Resources {
		places := int(math.Round(math.Log10(float64(max(resource.Scale, 1)))))
		shows := func(quantities []int64) bool { return quantities != nil && quantities[r]%10 != 0 }
		if places == 0 || int64(math.Pow10(places)) != resource.Scale ||
			len(w.serviceOf) == 0 && slices.ContainsFunc(p.VMs, func(vm problem.VM) bool { return shows(vm.Demand) }) ||
			slices.ContainsFunc(p.Hosts, func(host problem.Host) bool { return shows(host.Capacity) }) {
			continue
		}
		if !stated {
			w.section("decimals").open("{")
			stated = true
		}
		w.key(resource.Name).number(float64(places))
	}
	if stated {
		w.close("}")
	}
}

func (w *writer) settings() {
	p := w.problem
	w.decimals()
	if len(p.Topology) > 0 {
		w.section("topology").texts(p.Topology)
	}
	w.goals()
	if p.MaxMoves != nil {
		w.section("max_moves").number(float64(*p.MaxMoves))
	}
	w.migration(p.Migration)
}
