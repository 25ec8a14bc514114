package resultfile

import (
	"math"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// placedCells writes the cells of each VM that takes some, if any host has cells.
func (d *stream) placedCells(p *problem.Problem, pl problem.Placement) {
	if !p.Divided() {
		return
	}
	d.key("cells").block('{', '}', func() {
		for vm, cells := range pl.Cells {
			if pl.Host[vm] != problem.NoHost {
				d.cells(p.VMs[vm].Name, cells)
			}
		}
	})
}

// cells writes nothing for an empty set.
func (d *stream) cells(key string, cells problem.CellSet) {
	if cells == 0 {
		return
	}
	d.key(key).oneLine('[', ']', func() {
		for cell := range cells.All() {
			d.item().number(float64(cell))
		}
	})
}

func (in *reader) cellSet(n document.Node) (set problem.CellSet) {
	for item := range in.items(n) {
		switch cell := in.number(item); {
		case !given(item) || cell < 0 || cell >= problem.MaxCells || cell != math.Trunc(cell):
			in.fail(item, "expected a cell's number, from 0 to %d, but found %.40q", problem.MaxCells-1, item.Text())
		case set.Has(int(cell)):
			in.fail(item, "cell %d is listed twice", int(cell))
		default:
			set |= problem.CellsOf(int(cell))
		}
	}
	return set
}

// withCells gives each VM the cells that the file names, right or wrong, and finds room for the others.
func (in *reader) withCells(pl problem.Placement, n document.Node) problem.Placement {
	pl.Cells = nil
	var named []int32
	for _, field := range in.object(n) {
		vm, known := in.find(in.vms, field.Key)
		if !known || !given(field.Value) {
			continue
		}
		if pl.Cells == nil {
			pl.Cells = make([]problem.CellSet, len(pl.Host))
		}
		if pl.Cells[vm], named = in.cellSet(field.Value), append(named, vm); pl.Cells[vm] != 0 && pl.Host[vm] == problem.NoHost {
			in.fail(field.Key, `%.60q has cells, but "placement" gives it no host`, field.Key.Text())
		}
	}
	filled := in.problem.FillCells(pl)
	for _, vm := range named {
		filled.Cells[vm] = pl.Cells[vm]
	}
	return filled
}

// fillSteps gives a step that names no cells those that its VM has at the start or at the end, if it is on that host then.
func fillSteps(p *problem.Problem, steps []plan.Step, end problem.Placement) {
	for i := range steps {
		step := &steps[i]
		if step.VM == plan.NoVM {
			continue
		}
		if step.FromCells == 0 && step.From == p.Home(step.VM) {
			step.FromCells = p.HomeCells(step.VM)
		}
		if step.ToCells == 0 && step.To == end.Host[step.VM] {
			step.ToCells = end.CellsOf(step.VM)
		}
	}
}
