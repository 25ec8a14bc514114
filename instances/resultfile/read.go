package resultfile

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/instances/roadef"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// MaxBytes limits the size of a result file.
const MaxBytes = 1 << 30

// Claim is what a result file states. Nothing in it has been checked against the rules.
type Claim struct {
	Placement problem.Placement
	// Goals has the values that the file states, by name.
	Goals map[string]float64
	// Plan is nil if the file has none. Its steps are in the file's order, so one may wait for a
	// later one. StepIDs has the id that the file gives each.
	Plan    *plan.Plan
	StepIDs []string
}

// Read reads a result of the problem from a file, which errors call name. Only the key placement
// is needed, and unknown keys are ignored. A VM that is absent or has a null host is unplaced, unless
// it is listed as stopped or is a service's spare. Without hosts_on, the hosts in use are on. A name that the problem lacks
// is an error, and errors state their place. A VM whose cells the file does not name gets some by [problem.Problem.FillCells].
//
// The file may also be a solution of the ROADEF contest, with the index of each VM's host.
func Read(name string, r io.Reader, p *problem.Problem) (*Claim, error) {
	data, err := readText(name, r)
	if err != nil {
		return nil, err
	}
	if roadef.IsSolution(data) {
		hosts, err := roadef.ReadSolution(name, data, p)
		if err != nil {
			return nil, err
		}
		return &Claim{Placement: p.Place(hosts)}, nil
	}
	root, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	in := &reader{
		problem:   p,
		vms:       indexNames("VM", len(p.VMs), func(vm int) string { return p.VMs[vm].Name }),
		hosts:     indexNames("host", len(p.Hosts), func(h int) string { return p.Hosts[h].Name }),
		resources: indexNames("resource", len(p.Resources), func(r int) string { return p.Resources[r].Name }),
	}
	top := in.object(root)
	if version := top.get("version"); given(version) && in.number(version) != Version {
		in.fail(version, "the result has version %.20s, but this Stowage reads version %d", version.Text(), Version)
	}
	claim := &Claim{Placement: in.placement(top), Goals: map[string]float64{}}
	for _, goal := range in.object(top.get("goals")) {
		if given(goal.Value) {
			claim.Goals[goal.Key.Text()] = in.number(goal.Value)
		}
	}
	if stated := top.get("plan"); given(stated) {
		claim.Plan, claim.StepIDs = in.plan(stated)
		if in.err == nil {
			fillSteps(p, claim.Plan.Steps, claim.Placement)
		}
	}
	if !given(top.get("placement")) && given(top.get("front")) {
		in.fail(root, `this is a whole front: give one of its points, as "stowage front --pick N -o json" prints it`)
	}
	if !given(top.get("placement")) {
		in.fail(root, `there is no "placement": give a result as "stowage solve -o json" prints it`)
	}
	if in.err != nil {
		return nil, in.err
	}
	return claim, nil
}

func readText(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, source.Unreadable(name, err)
	}
	if len(data) > MaxBytes {
		return nil, source.Errorf(name, 0, "the result is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return source.Text(data), nil
}

func parse(name string, data []byte) (document.Node, error) {
	if text := bytes.TrimSpace(data); len(text) > 0 && text[0] != '{' {
		return document.Node{}, source.Errorf(name, 0, `a result must be a JSON object, as "stowage solve -o json" prints it`)
	}
	return document.Parse(name, string(data))
}

// reader gives a document its meaning. Its first error sticks, and later steps do no harm.
type reader struct {
	problem               *problem.Problem
	vms, hosts, resources names
	err                   error
}

func (in *reader) placement(top object) problem.Placement {
	hostOf := slices.Repeat([]problem.HostID{problem.NoHost}, len(in.problem.VMs))
	for _, field := range in.object(top.get("placement")) {
		if vm, known := in.find(in.vms, field.Key); known {
			host, _ := in.find(in.hosts, field.Value)
			hostOf[vm] = problem.HostID(host)
		}
	}
	pl := in.problem.Place(hostOf)
	if given(top.get("hosts_on")) {
		clear(pl.On)
	}
	for name := range in.items(top.get("hosts_on")) {
		if host, known := in.find(in.hosts, name); known {
			pl.On[host] = true
		}
	}
	// Only a spare may be left out in silence: to stop a VM that runs is to delete it.
	maps.DeleteFunc(pl.Stopped, func(vm problem.VMID, _ bool) bool { return in.problem.Home(vm) != problem.NoHost })
	if given(top.get("stopped")) && pl.Stopped == nil {
		pl.Stopped = map[problem.VMID]bool{}
	}
	for name := range in.items(top.get("stopped")) {
		if vm, known := in.find(in.vms, name); known && hostOf[vm] != problem.NoHost {
			in.fail(name, `%.60q is stopped, but "placement" gives it a host`, name.Text())
		} else if known {
			pl.Stopped[problem.VMID(vm)] = true
		}
	}
	if given(top.get("sizes")) {
		pl.Size = map[problem.VMID][]int64{}
	}
	total := make([]int64, len(in.problem.Resources))
	for _, field := range in.object(top.get("sizes")) {
		if vm, known := in.find(in.vms, field.Key); known && given(field.Value) {
			pl.Size[problem.VMID(vm)] = in.size(field.Value, in.problem.VMs[vm].Demand, total)
		}
	}
	return in.withCells(pl, top.get("cells"))
}

// size returns the demand with the quantities that a map names, and adds those to total.
func (in *reader) size(n document.Node, demand, total []int64) []int64 {
	size := slices.Clone(demand)
	for _, field := range in.object(n) {
		r, known := in.find(in.resources, field.Key)
		if !known || !in.is(field.Value, document.Scalar, "a quantity such as 4 or 8Gi") {
			continue
		}
		resource, text := in.problem.Resources[r], field.Value.Text()
		scaled, err := quantity.Of(resource, text)
		if err != nil {
			in.fail(field.Value, "%v", err)
		} else if scaled > problem.MaxTotal-total[r] {
			in.fail(field.Value, "%q makes the total of %s too large to count exactly", text, resource.Name)
		}
		size[r] = scaled
		total[r] += scaled
	}
	return size
}

// given takes null as no statement.
func given(n document.Node) bool { return n.Kind() != document.Absent && n.Kind() != document.Null }

func (in *reader) fail(n document.Node, format string, args ...any) {
	if in.err == nil {
		in.err = n.Errorf(format, args...)
	}
}

// is reports whether a node is of the wanted kind, and fails if it is given as another.
func (in *reader) is(n document.Node, kind document.Kind, wanted string) bool {
	if given(n) && n.Kind() != kind {
		in.fail(n, "expected %s", wanted)
	}
	return in.err == nil && given(n)
}

type object []document.Field

func (in *reader) object(n document.Node) object {
	if !in.is(n, document.Map, "an object") {
		return nil
	}
	return n.Fields(nil)
}

func (o object) get(key string) document.Node {
	for _, field := range o {
		if field.Key.Text() == key {
			return field.Value
		}
	}
	return document.Node{}
}

func (in *reader) items(n document.Node) iter.Seq[document.Node] {
	in.is(n, document.List, "a list")
	return n.Items()
}

// number returns 0 for a node that is not given.
func (in *reader) number(n document.Node) float64 {
	if !in.is(n, document.Scalar, "a number") {
		return 0
	}
	number, err := strconv.ParseFloat(n.Text(), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		in.fail(n, "expected a number, but found %.40q", n.Text())
	}
	return number
}

// names finds hosts, VMs or resources by name.
type names struct {
	kind, wanted string
	all          []string
	index        map[string]int32
}

func indexNames(kind string, count int, nameOf func(int) string) names {
	n := names{kind: kind, wanted: fmt.Sprintf("a %s's name", kind), all: make([]string, count), index: make(map[string]int32, count)}
	for i := range count {
		n.all[i] = nameOf(i)
		n.index[n.all[i]] = int32(i)
	}
	return n
}

// find returns -1 and false for a node that is not given, and fails for an unknown name.
func (in *reader) find(among names, n document.Node) (int32, bool) {
	if !in.is(n, document.Scalar, among.wanted) {
		return -1, false
	}
	i, known := among.index[n.Text()]
	if !known {
		in.fail(n, "the problem has no %s %.60q%s", among.kind, n.Text(), suggest.Hint(n.Text(), among.all))
		return -1, false
	}
	return i, true
}
