package auto

import (
	"context"
	"time"

	"github.com/stowage-solver/stowage/heuristics/mold"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Molds implements [solvers.Molder].
func (Solver) Molds() {}

// placeServices first places the ordinary VMs around the services as they run, once for the goals
// and once with the fewest moves, and then molds the services from both.
func (solver Solver) placeServices(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	p := m.Problem
	spare, ordinary := make([]bool, len(p.VMs)), len(p.VMs)
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			spare[vm], ordinary = p.Home(vm) == problem.NoHost, ordinary-1
		}
	}
	if ordinary == 0 {
		return mold.Improve(ctx, m, [][]problem.HostID{p.Start().Host}, o), nil
	}
	choices := [][]problem.Goal{p.Goals}
	if p.Running() {
		choices = append(choices, []problem.Goal{problem.Moves})
	}
	var starts [][]problem.HostID
	for _, goals := range choices {
		rigid := p.WithoutVMs(spare)
		rigid.Goals = goals
		hosts, err := solver.placeRigid(ctx, rigid, o)
		if err != nil {
			return solvers.Answer{}, err
		}
		for vm := range hosts {
			if spare[vm] {
				hosts[vm] = problem.NoHost
			}
		}
		starts = append(starts, hosts)
	}
	return mold.Improve(ctx, m, starts, o), nil
}

// placeRigid solves a problem without services, in at most a quarter of the time left.
func (solver Solver) placeRigid(ctx context.Context, p *problem.Problem, o solvers.Options) ([]problem.HostID, error) {
	m, err := problem.Compile(p)
	if err != nil {
		return nil, err
	}
	if deadline, timed := ctx.Deadline(); timed && o.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/4)
		defer cancel()
	}
	o.Progress, o.TimeLimit = nil, o.TimeLimit/4
	answer, err := solver.Place(ctx, m, o)
	return answer.Placement.Host, err
}
