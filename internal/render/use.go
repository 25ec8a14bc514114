package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

const (
	barWidth = 10
	// The table of hosts has bars for up to mostBars resources, then percentages for up to
	// mostColumns, and past that only each host's fullest resource.
	mostBars    = 3
	mostColumns = 8
	// fewVMs is the most VMs on any host for which the table names them.
	fewVMs = 6
	// mostCells is the most cells that the table lists.
	mostCells = 64
)

// usage is how full the hosts that are on are.
type usage struct {
	p     *problem.Problem
	on    []problem.HostID
	loads [][]int64
	// cellLoads is by host, cell and resource.
	cellLoads [][][]int64
	vms       []int
}

// share is NaN where the host has none of the resource, and none is asked of it.
func (u usage) share(h problem.HostID, r int) float64 {
	return float64(u.loads[h][r]) / float64(u.p.Hosts[h].Capacity[r])
}

func (u usage) fullest(h problem.HostID) (resource int, share float64) {
	for r := range u.p.Resources {
		if s := u.share(h, r); s > share {
			resource, share = r, s
		}
	}
	return resource, share
}

// use shows how full each host is, or a summary if there are many.
func (pg *page) use(pl problem.Placement) {
	u := usage{p: pg.p, loads: pg.p.Loads(pl), cellLoads: pg.p.CellLoads(pl), vms: make([]int, len(pg.p.Hosts))}
	for _, host := range pl.Host {
		if host != problem.NoHost {
			u.vms[host]++
		}
	}
	for h, on := range pl.On {
		if on || u.vms[h] > 0 {
			u.on = append(u.on, problem.HostID(h))
		}
	}
	cells := u.cellShares()
	switch {
	case len(u.on) == 0:
	case pg.All || len(u.on) <= mostHosts && len(cells) <= mostCells:
		pg.useByHost(u, pl)
	default:
		pg.useByResource(u)
		pg.hostsByFullness(u, cells)
	}
}

func (pg *page) useByHost(u usage, pl problem.Placement) {
	header, align := []string{"HOST", "VMS"}, "lr"
	if resources := pg.p.Resources; len(resources) > mostColumns {
		header = append(header, "FULLEST RESOURCE")
	} else {
		for _, resource := range resources {
			header = append(header, resource.Name)
		}
		if len(resources) > mostBars {
			align += strings.Repeat("r", len(resources))
		}
	}
	var guests map[problem.HostID][]problem.VMID
	named := pg.All || slices.Max(u.vms) <= fewVMs
	if named || pg.p.Divided() {
		guests = map[problem.HostID][]problem.VMID{}
		for vm, host := range pl.Host {
			guests[host] = append(guests[host], problem.VMID(vm))
		}
	}
	rows := [][]string{header}
	for _, h := range u.on {
		name := pg.p.Hosts[h].Name
		if state := pg.p.Hosts[h].State; state != problem.Active {
			name += " (" + state.String() + ")"
		} else if u.vms[h] == 0 && !pg.p.Hosts[h].KeepOn {
			name += " (spare)"
		}
		row := append([]string{name, Whole(u.vms[h])}, u.gauges(h)...)
		if named {
			row = append(row, pg.vmNames(slices.DeleteFunc(slices.Clone(guests[h]), func(vm problem.VMID) bool { return pl.CellsOf(vm) != 0 })))
		}
		rows = append(append(rows, row), pg.cellRows(u, h, pl, guests[h], named)...)
	}
	pg.line()
	pg.table(align, rows)
}

func (u usage) gauges(h problem.HostID) []string {
	resources := u.p.Resources
	if len(resources) > mostColumns {
		r, share := u.fullest(h)
		return []string{gauge(share) + " " + resources[r].Name}
	}
	show := gauge
	if len(resources) > mostBars {
		show = Percent
	}
	cells := make([]string, len(resources))
	for r := range cells {
		cells[r] = show(u.share(h, r))
	}
	return cells
}

func (pg *page) useByResource(u usage) {
	rows := [][]string{{"RESOURCE", "ALL HOSTS ON", "LOWEST", "HIGHEST"}}
	shown := pg.shown(len(pg.p.Resources), mostRows)
	for r, resource := range pg.p.Resources[:shown] {
		var load, capacity float64
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, h := range u.on {
			load += float64(u.loads[h][r])
			capacity += float64(pg.p.Hosts[h].Capacity[r])
			if share := u.share(h, r); !math.IsNaN(share) {
				lowest, highest = min(lowest, share), max(highest, share)
			}
		}
		if lowest > highest {
			lowest, highest = math.NaN(), math.NaN()
		}
		rows = append(rows, []string{resource.Name, gauge(load / capacity), Percent(lowest), Percent(highest)})
	}
	pg.line()
	pg.table("llrr", rows)
	pg.more(len(pg.p.Resources) - shown)
}

// hostsByFullness counts hosts by the use of their fullest resource, and likewise the cells, whose shares are given.
func (pg *page) hostsByFullness(u usage, cells []float64) {
	hosts := make([]float64, len(u.on))
	for i, h := range u.on {
		_, hosts[i] = u.fullest(h)
	}
	pg.histogram("HOSTS", hosts)
	if len(cells) > 0 {
		pg.histogram("CELLS", cells)
	}
	pg.line("--all lists the ", Counted(len(u.on), "host"), " and their VMs.")
}

func (pg *page) histogram(heading string, shares []float64) {
	bands := []struct {
		name  string
		above float64
		count int
	}{
		{name: "over 100%", above: 1}, {name: "95-100%", above: 0.95}, {name: "90-95%", above: 0.9}, {name: "75-90%", above: 0.75},
		{name: "50-75%", above: 0.5}, {name: "25-50%", above: 0.25}, {name: "0-25%", above: -1},
	}
	for _, share := range shares {
		band := 0
		for share <= bands[band].above {
			band++
		}
		bands[band].count++
	}
	rows := [][]string{{"FULLEST RESOURCE", heading}}
	for _, band := range bands {
		if band.count > 0 {
			rows = append(rows, []string{band.name, Whole(band.count), bar(float64(band.count) / float64(len(shares)))})
		}
	}
	pg.line()
	pg.table("lr", rows)
}

func gauge(share float64) string {
	if math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%s %4s", bar(share), Percent(share))
}

func bar(share float64) string {
	filled := int(math.Round(min(share, 1) * barWidth))
	if share > 0 {
		filled = max(filled, 1)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
}
