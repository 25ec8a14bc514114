package problemfile

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

var (
	serviceKeys  = []string{"name", "rate", "min", "max", "per_rate", "table", "max_vms"}
	tableRowKeys = []string{"size", "rate"}
)

// serviceRow is a service whose sizes wait for the scales of the resources.
type serviceRow struct {
	problem.Service
	fields     object
	tableSizes []document.Node
}

// readServices reads all of each service but its sizes and VMs.
func (d *decoder) readServices(list document.Node) {
	d.serviceIndex = map[string]int{}
	for item := range d.items(list) {
		o := d.object(item, serviceKeys, closed)
		row := serviceRow{fields: o}
		row.Label, row.Rate = strings.Clone(d.name(d.need(&o, "name"))), d.rate(&o)
		if _, taken := d.serviceIndex[row.Label]; taken {
			d.fail(o.get("name"), "duplicate name %q: another service has it", row.Label)
		}
		switch table := o.get("table"); {
		case given(table) == given(o.get("per_rate")):
			d.fail(item, "service %.60q needs either per_rate (what one unit of rate takes) or table (measured rates), and not both", row.Label)
		case !given(table):
			d.need(&o, "min")
			d.need(&o, "max")
		default:
			d.readTable(&row, table)
		}
		d.survey(o.get("min"), false)
		d.survey(o.get("max"), false)
		for _, field := range d.mapFields(o.get("per_rate"), "a map such as {cpu: 0.01, memory: 4Mi}") {
			d.surveyUnit(field)
		}
		d.serviceIndex[row.Label], d.services = len(d.services), append(d.services, row)
	}
}

func (d *decoder) readTable(row *serviceRow, table document.Node) {
	for item := range d.items(table) {
		o := d.object(item, tableRowKeys, closed)
		row.Table, row.tableSizes = append(row.Table, problem.SizedRate{Rate: d.rate(&o)}), append(row.tableSizes, d.need(&o, "size"))
		d.survey(o.get("size"), false)
	}
	if len(row.Table) == 0 {
		d.fail(table, "the table is empty: give rows such as {size: {cpu: 2}, rate: 100}")
	}
}

func (d *decoder) rate(o *object) float64 {
	rate := d.number(d.need(o, "rate"))
	if rate == 0 {
		d.fail(o.get("rate"), "a rate must be above 0")
	}
	return rate
}

// settleServices gives each service its sizes and VMs, and makes it a rule.
func (d *decoder) settleServices() {
	for i := 0; i < len(d.services) && d.err == nil; i++ {
		d.settleRange(&d.services[i])
	}
	if d.joinServices(); d.err != nil || len(d.services) == 0 {
		return
	}
	rooms := d.sampleRooms()
	for i := 0; i < len(d.services) && d.err == nil; i++ {
		row := &d.services[i]
		d.addSpares(row, d.spareCount(row, rooms))
		d.nameService(row)
		d.problem.Rules = append(d.problem.Rules, row.Service)
	}
}

// settleRange reads a service's model and range. What max leaves out is as large as min and the table need.
func (d *decoder) settleRange(row *serviceRow) {
	o, resources := &row.fields, d.problem.Resources
	unused := make([]int64, len(resources))
	least, most := slices.Repeat([]int64{math.MaxInt64}, len(resources)), make([]int64, len(resources))
	for i, size := range row.tableSizes {
		row.Table[i].Size = d.vector(size, 0, unused)
		for r, amount := range row.Table[i].Size {
			least[r], most[r] = min(least[r], amount), max(most[r], amount)
		}
	}
	if given(o.get("min")) {
		least = d.vector(o.get("min"), 0, unused)
	}
	for r := range most {
		most[r] = max(most[r], least[r])
	}
	stated, capped := d.vector(o.get("max"), 0, unused), make([]bool, len(resources))
	for _, field := range d.mapFields(o.get("max"), "a map") {
		r := d.sizes.index[field.Key.Text()]
		if stated[r] < most[r] {
			d.fail(field.Value, "the max of %s is below the service's min, or a size in its table", resources[r].Name)
		}
		most[r], capped[r] = stated[r], stated[r] > 0
	}
	row.Min, row.Max = least, most
	if given(o.get("per_rate")) {
		row.Per = make([]float64, len(resources))
	}
	for _, field := range d.mapFields(o.get("per_rate"), "a map") {
		r := d.sizes.index[field.Key.Text()]
		if row.Per[r] = d.perRate(field.Value, resources[r].Scale); row.Per[r] > 0 && !capped[r] {
			d.fail(field.Key, "the rate takes %s, so max must give some%s", resources[r].Name, hintAmong(resources, r, capped))
		}
	}
	if err := row.Validate(d.problem); err != nil {
		d.fail(o.node, "service %.60q: %v", row.Label, err)
	}
}

// hintAmong suggests one of the marked resources in place of resource r.
func hintAmong(resources []problem.Resource, r int, marked []bool) string {
	names := map[string]bool{}
	for other, resource := range resources {
		if marked[other] {
			names[resource.Name] = true
		}
	}
	return hint(resources[r].Name, names)
}

// perRate returns a quantity in scaled units. It is never summed, so a plain number keeps all its digits.
func (d *decoder) perRate(n document.Node, scale int64) float64 {
	q := d.quantity(n)
	if d.err != nil {
		return 0
	}
	exact, plain := new(big.Rat).SetString(strings.TrimSuffix(n.Text(), "B"))
	if !plain || !q.Rounded {
		exact = new(big.Rat).Add(big.NewRat(q.Whole, 1), big.NewRat(int64(q.Nanos), quantity.FinestScale))
	}
	per, _ := exact.Mul(exact, big.NewRat(scale, 1)).Float64()
	return per
}

// joinServices adds the file's VMs to the services that they name.
func (d *decoder) joinServices() {
	p, next := d.problem, problem.VMID(0)
	for _, vms := range d.sizes.vms {
		first := next
		if next += problem.VMID(vms.count); !given(vms.service) {
			continue
		}
		name := d.name(vms.service)
		i, known := d.serviceIndex[name]
		if !known {
			d.fail(vms.service, "unknown service %.60q%s", name, hint(name, d.serviceIndex))
		}
		for vm := first; vm < next && d.err == nil; vm++ {
			row := &d.services[i]
			row.VMs = append(row.VMs, vm)
			if p.Home(vm) != problem.NoHost {
				continue
			}
			if vm == first && given(vms.demand) && !slices.Equal(p.VMs[vm].Demand, row.Min) {
				d.note(vms.demand, "this demand is not used: the answer sizes a new VM of the service %s", name)
			}
			p.VMs[vm].Demand = row.Min
		}
	}
}

// nameService lets a service's name stand for its VMs. It may take over the name of a count of its own VMs.
func (d *decoder) nameService(row *serviceRow) {
	if counted := d.vms.groups[row.Label]; len(counted) > 0 && slices.Contains(row.VMs, counted[0]) {
		delete(d.vms.groups, row.Label)
	}
	d.vms.claim(d, row.fields.get("name"), row.Label)
	d.vms.groups[row.Label] = row.VMs
}
