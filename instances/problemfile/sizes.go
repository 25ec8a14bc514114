package problemfile

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// sizes reads capacities and demands in two passes, since the resources and their scales are
// known only once all have been seen.
type sizes struct {
	hosts, types []hostRow
	vms          []vmRow

	index  map[string]int
	usages []usage

	distinct intern.Table
	vectors  [][]int64
	vector   []int64
	key      []byte
	// cellEntries counts the quantities of all hosts' cells.
	cellEntries int
}

type hostRow struct {
	capacity, overhead, soft document.Node
	cells                    []document.Node
	count                    int
}

type vmRow struct {
	node, demand document.Node
	count        int
	*vmDetails
}

// vmDetails is what few VMs state. Those that state none of it share noDetails.
type vmDetails struct {
	whenOn, critical, history, service document.Node
	// cells are those that the VMs are in now.
	cells problem.CellSet
}

var noDetails vmDetails

// usage is how a file writes one resource. Each node is the first of its sort.
type usage struct {
	key     document.Node
	offered bool
	// byUnit has a quantity above 0 for each family of suffix. Of bare ones, it takes only tiny ones.
	byUnit  [quantity.Bits + 1]document.Node
	rounded document.Node
}

var storageName = regexp.MustCompile(`(?i)mem|^ram|disk|storage`)

func (d *decoder) quantity(n document.Node) quantity.Quantity {
	if !d.is(n, document.Scalar, "a quantity such as 4, 0.5 or 32Gi") {
		return quantity.Quantity{}
	}
	q, err := quantity.Parse(n.Text())
	if err != nil {
		d.fail(n, "%v", err)
	}
	return q
}

// survey is the first pass over one map of sizes. A capacity offers its resources.
func (d *decoder) survey(n document.Node, offers bool) {
	for _, field := range d.mapFields(n, "a map such as {cpu: 4, memory: 16Gi}") {
		r, q := d.surveyUnit(field)
		resource, u := &d.problem.Resources[r], &d.sizes.usages[r]
		resource.Scale, u.offered = max(resource.Scale, q.Scale()), u.offered || offers
		if q.Rounded && !given(u.rounded) {
			u.rounded = field.Value
		}
	}
}

// surveyHost is the first pass over the sizes of a host or a host type.
func (d *decoder) surveyHost(o *object, count int) hostRow {
	row := hostRow{capacity: o.get("capacity"), overhead: o.get("overhead"), soft: o.get("soft_capacity"), count: count}
	d.survey(row.capacity, true)
	if row.cells = d.surveyCells(o.get("cells")); len(row.cells) == 0 {
		d.need(o, "capacity")
	}
	d.survey(row.overhead, false)
	d.survey(row.soft, false)
	return row
}

// surveyUnit records the resource of one quantity, and the unit in which it is written.
func (d *decoder) surveyUnit(field document.Field) (r int, q quantity.Quantity) {
	s, p := &d.sizes, d.problem
	if s.index == nil {
		s.index = map[string]int{}
	}
	r, known := s.index[field.Key.Text()]
	if !known {
		r, s.index[field.Key.Text()] = len(s.index), len(s.index)
		p.Resources = append(p.Resources, problem.Resource{Name: strings.Clone(d.name(field.Key)), Scale: 1})
		s.usages = append(s.usages, usage{key: field.Key})
	}
	if r >= source.MaxResources {
		d.fail(field.Key, "there are more resources than the limit of %d", source.MaxResources)
	}
	if field.Value.Kind() == document.Null {
		d.fail(field.Key, "%.60q has no quantity: write name: quantity, with a space after the colon and a point for decimals", field.Key.Text())
	}
	q = d.quantity(field.Value)
	p.Resources[r].Bytes = p.Resources[r].Bytes || q.Bytes()
	if u := &s.usages[r]; !given(u.byUnit[q.Unit]) && q.Float() > 0 && (q.Unit != quantity.Bare || q.Whole < quantity.TinyBytes) {
		u.byUnit[q.Unit] = field.Value
	}
	return r, q
}

// judgeUnits refuses units of one resource that contradict each other, and notes doubtful ones.
func (d *decoder) judgeUnits(resource *problem.Resource, u *usage) {
	if given(u.byUnit[quantity.Decimal]) && storageName.MatchString(resource.Name) {
		resource.Bytes = true
	}
	if given(u.rounded) {
		d.note(u.rounded, "quantities of %s are rounded to 9 decimal places", resource.Name)
	}
	if !resource.Bytes {
		return
	}
	if n := u.byUnit[quantity.Milli]; given(n) {
		d.fail(n, "%q is ambiguous: m means thousandths, but %s is in bytes elsewhere; write Mi or M", n.Text(), resource.Name)
	}
	if n := u.byUnit[quantity.Bits]; given(n) {
		d.fail(n, "%q is in bits, but %s is in bytes elsewhere: use one of the two", n.Text(), resource.Name)
	}
	if n := u.byUnit[quantity.Bare]; given(n) {
		d.note(n, "%[1]s is read as %[1]s bytes, as %[2]s has units elsewhere; did you mean %[1]sGi or %[1]sMi?", n.Text(), resource.Name)
	}
	if n, binary := u.byUnit[quantity.DecimalBytes], u.byUnit[quantity.BinaryBytes]; given(n) && given(binary) {
		d.note(n, "%s counts in powers of 1000, but %s on line %d in powers of 1024", n.Text(), binary.Text(), binary.Line())
	}
}

// mostDecimals is the decimal places of [quantity.FinestScale].
const mostDecimals = 9

// readDecimals makes resources finer than their quantities need.
func (d *decoder) readDecimals(n document.Node) {
	for _, field := range d.mapFields(n, "a map such as {cpu: 3}") {
		r, known := d.resource(field.Key)
		if !known {
			return
		}
		resource := &d.problem.Resources[r]
		resource.Scale = max(resource.Scale, int64(math.Pow10(d.whole(field.Value, 0, mostDecimals))))
	}
}

// resource returns the index of a resource that some capacity or demand names.
func (d *decoder) resource(n document.Node) (r int, known bool) {
	name := d.name(n)
	if r, known = d.sizes.index[name]; !known {
		d.fail(n, "unknown resource %.60q%s", name, hint(name, d.sizes.index))
	}
	return r, known
}

// settleSizes is the second pass, which gives each host and VM its quantities.
func (d *decoder) settleSizes() {
	s, p := &d.sizes, d.problem
	var offered []string
	for r := 0; r < len(p.Resources) && d.err == nil; r++ {
		name, u := p.Resources[r].Name, &s.usages[r]
		d.judgeUnits(&p.Resources[r], u)
		if u.offered {
			offered = append(offered, name)
		} else {
			d.note(u.key, "no host has any %s%s", name, suggest.Hint(name, offered))
		}
		if (r+1)*(len(p.Hosts)+len(p.VMs)) > source.MaxEntries {
			d.fail(u.key, "hosts and VMs times resources come to more than the limit of %d", source.MaxEntries)
		}
	}
	if d.err != nil {
		return
	}
	s.vector = make([]int64, len(p.Resources))
	hosts, total := p.Hosts, make([]int64, len(p.Resources))
	for _, row := range s.hosts {
		sized := d.hostSizes(row, total)
		for h := range row.count {
			host := &hosts[h]
			host.Capacity, host.Overhead, host.SoftCapacity, host.Cells = sized.Capacity, sized.Overhead, sized.SoftCapacity, sized.Cells
		}
		hosts = hosts[row.count:]
	}
	for i, row := range s.types {
		t, sized := &d.types[i], d.hostSizes(row, total)
		t.Capacity, t.Overhead, t.SoftCapacity, t.Cells = sized.Capacity, sized.Overhead, sized.SoftCapacity, sized.Cells
	}
	vms := p.VMs
	clear(total)
	for _, row := range s.vms {
		demand, whenOn := d.vector(row.demand, row.count, total), d.vector(row.whenOn, 0, total)
		if demand == nil { // A service sizes its new VMs.
			demand = make([]int64, len(total))
		}
		critical := d.critical(row, demand)
		for vm := range row.count {
			vms[vm].Demand, vms[vm].DemandWhenOn, vms[vm].Critical = demand, whenOn, critical
		}
		vms = vms[row.count:]
	}
}

// hostSizes returns a host that has only the row's sizes.
func (d *decoder) hostSizes(row hostRow, total []int64) (host problem.Host) {
	cells, sum := d.cellVectors(row)
	host.Cells, host.Capacity = cells, d.vectorOver(sum, row.capacity, row.count, total)
	if host.Overhead = d.vector(row.overhead, 0, total); d.err != nil {
		return host
	}
	for r := range host.Overhead {
		if host.Overhead[r] > host.Capacity[r] {
			d.fail(row.overhead, "the overhead of %s is more than its capacity", d.problem.Resources[r].Name)
		}
	}
	if mismatch := cellMismatch(d.problem.Resources, &host); mismatch != "" {
		d.fail(row.capacity, "%s: leave it out of capacity, or make them agree", mismatch)
	}
	if given(row.soft) {
		host.SoftCapacity = d.vectorOver(host.Capacity, row.soft, 0, total)
	}
	return host
}

// mostShared is the number of distinct vectors from which looking for equal ones costs more than it saves.
const mostShared = 1 << 14

// vector returns a quantity for each resource, and adds count times that to total. Equal vectors
// may share a slice.
func (d *decoder) vector(n document.Node, count int, total []int64) []int64 {
	return d.vectorOver(nil, n, count, total)
}

// vectorOver is like vector, but takes from base the quantities that the map leaves out.
func (d *decoder) vectorOver(base []int64, n document.Node, count int, total []int64) []int64 {
	if !given(n) {
		return base
	}
	s := &d.sizes
	clear(s.vector)
	copy(s.vector, base)
	for _, field := range d.mapFields(n, "a map") {
		r := s.index[field.Key.Text()]
		scaled, fits := d.quantity(field.Value).Scaled(d.problem.Resources[r].Scale)
		if !fits || count > 0 && scaled > (problem.MaxTotal-total[r])/int64(count) {
			d.fail(field.Value, "%q makes the total of %s too large to count exactly: use a larger unit or fewer decimals",
				field.Value.Text(), field.Key.Text())
		}
		s.vector[r] = scaled
		total[r] += scaled * int64(count)
	}
	if len(s.vectors) == mostShared {
		return slices.Clip(slices.Clone(s.vector))
	}
	s.key = intern.Append(s.key[:0], s.vector...)
	id, isNew := s.distinct.ID(s.key)
	if isNew {
		s.vectors = append(s.vectors, slices.Clip(slices.Clone(s.vector)))
	}
	return s.vectors[id]
}
