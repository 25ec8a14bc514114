package resultfile

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

var actions = []string{
	string(plan.Migrate), string(plan.Evict), string(plan.Start), string(plan.Stop), string(plan.Resize),
	string(plan.PowerOn), string(plan.PowerOff),
}

// plan returns a plan with its steps in the file's order, and their ids.
func (in *reader) plan(n document.Node) (*plan.Plan, []string) {
	var ids []string
	var waits []document.Node
	stated, indexOf, total := &plan.Plan{}, map[string]int{}, make([]int64, len(in.problem.Resources))
	for item := range in.items(in.need(n, in.object(n), "steps")) {
		fields := in.object(item)
		id := in.need(item, fields, "id")
		if !in.is(id, document.Scalar, "a number or text") {
			break
		}
		if _, taken := indexOf[id.Text()]; taken {
			in.fail(id, "two steps have the id %.40s", id.Text())
		}
		indexOf[id.Text()] = len(ids)
		ids, waits = append(ids, id.Text()), append(waits, fields.get("after"))
		stated.Steps = append(stated.Steps, in.step(item, fields, total))
	}
	for i, after := range waits {
		for id := range in.items(after) {
			earlier, known := indexOf[id.Text()]
			if in.is(id, document.Scalar, "a step's id"); !known {
				in.fail(id, "no step has the id %.40s", id.Text())
			}
			stated.Steps[i].After = append(stated.Steps[i].After, earlier)
		}
	}
	return stated, ids
}

// step reads all of a step but its id and what it waits for.
func (in *reader) step(n document.Node, fields object, total []int64) plan.Step {
	named := func(among names, key string) int32 {
		i, _ := in.find(among, in.need(n, fields, key))
		return i
	}
	action := in.need(n, fields, "action")
	step := plan.Step{
		Action: plan.Action(strings.ToLower(action.Text())), VM: plan.NoVM, From: problem.NoHost, To: problem.NoHost, Host: problem.NoHost,
		Start: in.number(fields.get("start")), End: in.number(fields.get("end")), Bytes: in.number(fields.get("bytes")),
		Parking:   fields.get("parking").Text() == "true",
		FromCells: in.cellSet(fields.get("from_cells")), ToCells: in.cellSet(fields.get("to_cells")),
	}
	if !slices.Contains(actions, string(step.Action)) {
		in.fail(action, "unknown action %.40q%s", action.Text(), suggest.Hint(action.Text(), actions))
	}
	if step.Action != plan.PowerOn && step.Action != plan.PowerOff {
		step.VM = problem.VMID(named(in.vms, "vm"))
	}
	switch step.Action {
	case plan.Migrate, plan.Evict:
		step.From, step.To = problem.HostID(named(in.hosts, "from")), problem.HostID(named(in.hosts, "to"))
	case plan.Start:
		step.To = problem.HostID(named(in.hosts, "to"))
	case plan.Stop:
		step.From = problem.HostID(named(in.hosts, "from"))
	default:
		step.Host = problem.HostID(named(in.hosts, "host"))
	}
	if sized := step.Action == plan.Resize || step.Action == plan.Start && given(fields.get("size")); sized && in.err == nil {
		step.Size = in.size(in.need(n, fields, "size"), in.problem.VMs[step.VM].Demand, total)
	}
	return step
}

// need returns a field of the object at n, and fails if it is not given.
func (in *reader) need(n document.Node, fields object, key string) document.Node {
	value := fields.get(key)
	if !given(value) {
		in.fail(n, "%q is missing", key)
	}
	return value
}
