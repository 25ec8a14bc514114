package problem

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/intern"
)

// cellModel is the part of a [Model] that only a divided problem has.
type cellModel struct {
	// divisions is by host. Hosts with equal cells share one, and that of an undivided host is empty.
	divisions []*division
	// cellStart is where each host's cells begin in a list by host, cell and resource.
	cellStart []int
	// needs is by VM.
	needs []need
}

func newCellModel(p *Problem) cellModel {
	if !p.Divided() {
		return cellModel{}
	}
	c := cellModel{cellStart: []int{0}, needs: make([]need, len(p.VMs))}
	var kinds intern.Table
	var key []byte
	distinct := []*division{{}}
	kinds.ID(nil)
	for h := range p.Hosts {
		key = key[:0]
		for _, cell := range p.Hosts[h].Cells {
			for _, quantity := range cell {
				key = binary.AppendVarint(key, quantity)
			}
		}
		id, isNew := kinds.ID(key)
		if isNew {
			distinct = append(distinct, newDivision(&p.Hosts[h]))
			distinct[id].id = int(id)
		}
		c.divisions = append(c.divisions, distinct[id])
		c.cellStart = append(c.cellStart, c.cellStart[h]+len(distinct[id].room))
	}
	width := len(p.Resources)
	shares := make([]int64, len(p.VMs)*width)
	for vm := range p.VMs {
		c.needs[vm] = needIn(shares[vm*width:][:width], p.VMs[vm].Demand, p.VMs[vm].Cells)
	}
	return c
}

// Divided reports whether some host has cells.
func (m *Model) Divided() bool { return m.divisions != nil }

// CellCount returns how many cells a host has.
func (m *Model) CellCount(h HostID) int {
	if m.divisions == nil {
		return 0
	}
	return m.divisions[h].cells
}

// Division returns a number that hosts share only if their cells are equal. It is 0 for a host with
// none.
func (m *Model) Division(h HostID) int {
	if m.divisions == nil {
		return 0
	}
	return m.divisions[h].id
}

// DividedResources lists the resources that belong to a host's cells.
func (m *Model) DividedResources(h HostID) []int {
	if m.divisions == nil {
		return nil
	}
	return m.divisions[h].resources
}

// CellNeed returns what a VM of a divided problem takes from each of its cells, of the resources that
// its host divides, and how many cells those are.
func (m *Model) CellNeed(vm VMID) (share []int64, cells int) {
	return m.needs[vm].share, m.needs[vm].cells
}

func (m *Model) appendLodgers(lodgers []lodger, u Unit) []lodger {
	for _, vm := range m.Members(u) {
		lodgers = append(lodgers, lodger{need: m.needs[vm], vm: vm})
	}
	return lodgers
}

// Holds reports whether a unit may fit on a host that is otherwise empty. A no is certain.
func (m *Model) Holds(u Unit, h HostID) bool {
	return Fits(m.Demand(u), m.Room(h)) && m.CellsHold(u, h)
}

// CellsHold is Holds for the host's cells alone.
func (m *Model) CellsHold(u Unit, h HostID) bool {
	if m.CellCount(h) == 0 {
		return true
	}
	d, members := m.divisions[h], m.Members(u)
	for _, vm := range members {
		if !d.fits(d.room, m.needs[vm]) {
			return false
		}
	}
	return len(members) == 1 || d.pack(slices.Clone(d.room), m.appendLodgers(nil, u)) != unpackable
}

// compareNeeds orders two units of as many VMs by what they ask of cells.
func (m *Model) compareNeeds(u, v Unit) int {
	if m.needs == nil {
		return 0
	}
	return slices.CompareFunc(m.Members(u), m.Members(v), func(a, b VMID) int {
		return cmp.Or(cmp.Compare(m.needs[a].cells, m.needs[b].cells), slices.Compare(m.needs[a].share, m.needs[b].share))
	})
}

// cellRefusal says why a unit has no room in the cells of a host, of which so much is free in all
// and in each cell. The host is the subject.
func (m *Model) cellRefusal(u Unit, h HostID, total, free []int64) string {
	d, p := m.divisions[h], m.Problem
	for _, vm := range m.Members(u) {
		n := m.needs[vm]
		if d.fits(free, n) {
			continue
		}
		noun := m.cellNoun(h)
		if n.cells > d.cells {
			return fmt.Sprintf("has %d of the %d %ss that %s spreads over", d.cells, n.cells, noun, p.VMs[vm].Name)
		}
		have, want := m.listDivided(d, n.share, total), m.listDivided(d, n.share, n.share)
		if asked := d.askedOf(n.share); len(asked) == 1 {
			want = p.Resources[asked[0]].Format(n.share[asked[0]])
		}
		if n.cells == 1 {
			return fmt.Sprintf("has %s free, but no %s has %s", have, noun, want)
		}
		return fmt.Sprintf("has %s free, but no %d %ss have %s each", have, n.cells, noun, want)
	}
	return fmt.Sprintf("has no room in its %ss for all of %s", m.cellNoun(h), p.ListVMs(m.Members(u)))
}

// askedOf lists the divided resources that a share has some of.
func (d *division) askedOf(share []int64) []int {
	return slices.DeleteFunc(slices.Clone(d.resources), func(r int) bool { return share[r] == 0 })
}

// listDivided words the quantities of the divided resources that a share has some of.
func (m *Model) listDivided(d *division, share, quantities []int64) string {
	var amounts []string
	for _, r := range d.askedOf(share) {
		amounts = append(amounts, m.Problem.Resources[r].Format(quantities[r])+" "+m.Problem.Resources[r].Name)
	}
	return strings.Join(amounts, " and ")
}

func (m *Model) cellNoun(h HostID) string { return m.Problem.CellNoun(m.divisions[h].resources...) }

// CellNoun returns the word for cells that hold the given resources: "card" if all are a GPU's, and
// otherwise "cell".
func (p *Problem) CellNoun(resources ...int) string {
	if slices.ContainsFunc(resources, func(r int) bool { return !strings.Contains(strings.ToLower(p.Resources[r].Name), "gpu") }) {
		return "cell"
	}
	return "card"
}

// tooLargeForCells says why a unit has no room in the cells of an empty host whose totals would do,
// nor in those of any other that the noun stands for.
func (m *Model) tooLargeForCells(u Unit, h HostID, noun string) string {
	d, cell := m.divisions[h], m.cellNoun(h)
	if len(m.Members(u)) > 1 {
		return fmt.Sprintf("is one of %s, which must share a host; no %s has room for them in its %ss",
			m.Problem.ListVMs(m.Members(u)), noun, cell)
	}
	n := m.needs[m.Members(u)[0]]
	where := "one " + cell
	if n.cells > 1 {
		where = fmt.Sprintf("each of %d %ss", n.cells, cell)
	}
	return fmt.Sprintf("needs %s in %s; no %s that is large enough has that", m.listDivided(d, n.share, n.share), where, noun)
}
