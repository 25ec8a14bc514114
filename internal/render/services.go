package render

import (
	"strings"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
)

// ServiceTable returns a heading and a row for each service: its VMs and its rate. With compared,
// it also shows those of the current placement. It returns nil if there is no service.
func ServiceTable(p *problem.Problem, pl problem.Placement, compared bool) [][]string {
	after := resultfile.ServicesOf(p, pl)
	if len(after) == 0 {
		return nil
	}
	if !compared {
		rows := [][]string{{"Service", "VMs", "Rate", "Required"}}
		for _, s := range after {
			rows = append(rows, []string{s.Name, Whole(len(s.VMs)), decimal(s.Served), decimal(s.Required)})
		}
		return rows
	}
	rows := [][]string{{"Service", "VMs before", "After", "Rate before", "After", "Required"}}
	for i, was := range resultfile.ServicesOf(p, p.Start()) {
		s := after[i]
		rows = append(rows, []string{
			s.Name, Whole(len(was.VMs)), Whole(len(s.VMs)), decimal(was.Served), decimal(s.Served), decimal(s.Required),
		})
	}
	return rows
}

func (pg *page) services(pl problem.Placement, compared bool) {
	rows := ServiceTable(pg.p, pl, compared)
	if rows == nil {
		return
	}
	for c := range rows[0] {
		rows[0][c] = strings.ToUpper(rows[0][c])
	}
	shown := pg.shown(len(rows)-1, mostRows)
	pg.line()
	pg.table("lrrrrr", rows[:1+shown])
	pg.more(len(rows) - 1 - shown)
}

// serviceVMs lists the host and size of each VM that a service runs.
func (pg *page) serviceVMs(pl problem.Placement) {
	var vms []problem.VMID
	for _, service := range resultfile.ServicesOf(pg.p, pl) {
		vms = append(vms, service.VMs...)
	}
	if len(vms) == 0 {
		return
	}
	rows := make([][]string, pg.shown(len(vms), mostRows))
	for i, vm := range vms[:len(rows)] {
		rows[i] = []string{"", pg.p.VMs[vm].Name, "on " + pg.p.Hosts[pl.Host[vm]].Name, SizeText(pg.p.Resources, pg.p.Demand(pl, vm))}
	}
	pg.section("VMs of services: ", Whole(len(vms)))
	pg.table("", rows)
	pg.more(len(vms) - len(rows))
}

// SizeText writes the quantities above 0, as in "cpu 2, memory 4Gi".
func SizeText(resources []problem.Resource, size []int64) string {
	var parts []string
	for r, resource := range resources {
		if size[r] > 0 {
			parts = append(parts, resource.Name+" "+resource.Format(size[r]))
		}
	}
	return strings.Join(parts, ", ")
}
