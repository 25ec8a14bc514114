package problemfile

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// maxSpares limits the VMs that reading adds, as a few bytes can ask for any number.
const maxSpares = 500_000

// sampleRooms returns what evenly spaced hosts offer, so that reading does not take services times hosts.
func (d *decoder) sampleRooms() [][]int64 {
	const most = 256
	p := d.problem
	rooms := make([][]int64, min(len(p.Hosts), most))
	for i := range rooms {
		for r := range p.Resources {
			rooms[i] = append(rooms[i], p.Hosts[i*len(p.Hosts)/len(rooms)].Room(r))
		}
	}
	return rooms
}

// rateIn returns what one VM could serve with all of a room.
func (row *serviceRow) rateIn(room []int64) float64 {
	if !problem.Fits(row.Min, room) {
		return 0
	}
	return row.RateOf(room)
}

// fewestOnHosts estimates how many VMs serve the rate if each has one of the best hosts to itself.
func (d *decoder) fewestOnHosts(row *serviceRow, rooms [][]int64) (fewest float64) {
	rates := make([]float64, len(rooms))
	for i, room := range rooms {
		rates[i] = row.rateIn(room)
	}
	slices.Sort(rates)
	left := row.Rate
	for _, rate := range slices.Backward(rates) {
		if left <= 0 || rate == 0 {
			break
		}
		vms := min(math.Ceil(left/rate), float64(len(d.problem.Hosts))/float64(len(rooms)))
		fewest, left = fewest+vms, left-vms*rate
	}
	return math.Ceil(fewest)
}

// fewestOnTypes returns how many VMs serve the rate on the host type that serves it most cheaply.
func (d *decoder) fewestOnTypes(row *serviceRow) (fewest float64) {
	cheapest := math.Inf(1)
	for _, t := range d.types {
		if rate := row.rateIn(t.Capacity); rate > 0 && t.Price/rate < cheapest {
			cheapest, fewest = t.Price/rate, math.Ceil(row.Rate/rate)
		}
	}
	return fewest
}

// spareCount returns how many new VMs to add to a service. By default a solver may split the rate
// three times finer than it must. No two share a host, so more than there are hosts are of no use.
func (d *decoder) spareCount(row *serviceRow, rooms [][]int64) int {
	const finer, extra = 3, 8
	useful := max(len(d.problem.Hosts), 1)
	if len(d.types) > 0 {
		useful = source.MaxVMs
	}
	limit := row.fields.get("max_vms")
	if !given(limit) {
		fewest := d.fewestOnHosts(row, rooms) + d.fewestOnTypes(row)
		return int(min(finer*fewest+extra, float64(useful)))
	}
	most := d.whole(limit, 1, source.MaxVMs)
	if most < len(row.VMs) {
		d.fail(limit, "max_vms is %d, but %d VMs name the service %s", most, len(row.VMs), row.Label)
	}
	return min(most-len(row.VMs), useful)
}

func (d *decoder) addSpares(row *serviceRow, count int) {
	p := d.problem
	d.nameBytes += count * len(row.Label)
	total := len(p.VMs) + count
	if d.spares += count; d.spares > maxSpares {
		d.fail(row.fields.node, "with the %d of %.60q, there are more spare VMs than the limit of %d: give a lower max_vms",
			count, row.Label, maxSpares)
	} else if total > source.MaxVMs || (total+len(p.Hosts))*len(p.Resources) > source.MaxEntries || d.nameBytes > source.MaxNameBytes {
		d.fail(row.fields.node, "the spare VMs of %.60q take the problem past its limits on VMs: give a lower max_vms", row.Label)
	}
	for i := 0; count > 0 && d.err == nil; i++ {
		name := source.Numbered(row.Label, i)
		_, isVM := d.vms.single[name]
		_, isGroup := d.vms.groups[name]
		if _, isService := d.serviceIndex[name]; isVM || isGroup || isService {
			continue
		}
		vm := problem.VMID(len(p.VMs))
		d.vms.single[name], row.VMs = vm, append(row.VMs, vm)
		p.VMs = append(p.VMs, problem.VM{Name: name, Demand: row.Min, MoveCost: 1})
		if p.Current != nil {
			p.Current = append(p.Current, problem.NoHost)
		}
		count--
	}
}
