package mip

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// mostWeight keeps a weighted objective where solvers' tolerances cannot blur its last goal.
const mostWeight = 1 << 20

// WriteMPS writes the assignment model of a problem in free MPS format. Its solutions place every VM
// and break nothing; whether a safe plan reaches them is not part of it. It leaves out placements
// that differ from another only by trading equal hosts, and hosts that no best answer needs.
//
// It minimises all the goals if whole weights can keep their order, and otherwise the first. Comments
// say which, and name the VMs and hosts. It refuses what [Solver] refuses, and does not need HiGHS.
func WriteMPS(w io.Writer, p *problem.Problem) error { return export(w, p, "* ", (*program).writeMPS) }

// WriteLP is like [WriteMPS], in CPLEX's LP format.
func WriteLP(w io.Writer, p *problem.Problem) error { return export(w, p, `\ `, (*program).writeLP) }

func export(w io.Writer, p *problem.Problem, comment string, write func(*program, io.Writer) error) error {
	if services := p.Services(); len(services) > 0 {
		return fmt.Errorf("%w: the assignment model has VMs of fixed sizes, so it cannot hold the service %s", solvers.ErrInvalid, services[0].Label)
	}
	m, err := problem.Compile(p)
	if err != nil {
		return err
	}
	if err := refuseNonlinear(m); err != nil {
		return err
	}
	known, err := heuristicStart(context.Background(), m)
	if err != nil {
		return err
	}
	a := newAssignment(context.Background(), m.Incautious(), known, scope{})
	if err := a.failure(); err != nil {
		return err
	}
	lines := append(a.minimiseInOrder(), a.legend()...)
	if err := a.failure(); err != nil {
		return err
	}
	if _, err := io.WriteString(w, comment+strings.Join(lines, "\n"+comment)+"\n"); err != nil {
		return err
	}
	return write(&a.program, w)
}

// minimiseInOrder sets the objective, and describes it.
func (a *assignment) minimiseInOrder() []string {
	goals := a.model.Problem.ActiveGoals()
	var total, first problem.Sum
	var lines []string
	weight := 1.0
	for g, goal := range slices.Backward(goals) {
		first = a.score(g)
		sum := tidy(first)
		if len(sum.terms) == 0 {
			continue
		}
		step := a.step(sum.terms)
		if step == 0 {
			weight = mostWeight + 1
			continue
		}
		total.Add(weight/step, first)
		lines = slices.Insert(lines, 0, fmt.Sprintf("  %.12g times %s", weight/step/a.model.Goals[g].Unit, commentText(goal.Name())))
		weight *= (a.highest(sum, 1)+a.highest(sum, -1))/step + 1
	}
	if weight > mostWeight || len(lines) < 2 && len(tidy(first).terms) > 0 {
		total, lines = nil, []string{"  1 times " + commentText(goals[0].Name())}
		total.Add(a.model.Goals[0].Unit, first)
	}
	sum := tidy(total)
	a.setObjective(sum.terms, sum.constant)
	return slices.Insert(lines, 0, "Stowage's assignment model. It minimises the sum of:")
}

func (a *assignment) legend() []string {
	p := a.model.Problem
	lines := []string{"A variable that ends in uU_hH is 1 if the VMs uU are on the host hH, and one in on_hH if that host is on."}
	for _, h := range a.hosts {
		lines = append(lines, fmt.Sprintf("h%d %s", h, commentText(p.Hosts[h].Name)))
	}
	for vm := range p.VMs {
		lines = append(lines, fmt.Sprintf("u%d %s", a.model.UnitOf(problem.VMID(vm)), commentText(p.VMs[vm].Name)))
	}
	return lines
}

// commentText quotes a name in ASCII, cut to fit the shortest line that readers allow.
func commentText(name string) string {
	const longest = 230
	quoted := fmt.Sprintf("%+q", name)
	if len(quoted) > longest {
		return quoted[:longest] + "..."
	}
	return quoted
}
