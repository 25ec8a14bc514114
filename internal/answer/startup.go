package answer

import (
	"context"
	"fmt"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

func switchedOff(p *problem.Problem) (count int) {
	for vm := range p.VMs {
		if p.VMs[vm].DemandWhenOn != nil {
			count++
		}
	}
	return count
}

// sizeStartup finds how many hosts it would take to start, from the result, the VMs that are switched
// off, with the same headroom.
// It returns nil if there are none, or if the user has interrupted.
func sizeStartup(
	ctx context.Context, p *problem.Problem, result *solvers.Result, need headroom.Need, o solvers.Options,
) (*resultfile.Startup, error) {
	startup := &resultfile.Startup{VMs: switchedOff(p)}
	if startup.VMs == 0 || ctx.Err() != nil {
		return nil, nil
	}
	allOn, err := override.Settings{CountPoweredOff: true}.Apply(p)
	if err != nil {
		return nil, err
	}
	allOn.Current, allOn.Goals, allOn.MaxMoves = result.Placement.Host, []problem.Goal{problem.Hosts}, nil
	allOn.NoPlan = "it is only sized"
	verdict, err := problem.Check(allOn, result.Placement)
	if err != nil {
		return nil, invalid{fmt.Errorf("with every VM switched on: %w", err)}
	}
	end, breaches := result.Placement, verdict.Violations
	startup.Fits = noWorse(breaches, result.Violations)
	if startup.Fits && need.Spare > 0 {
		report, err := Headroom(ctx, allOn, end, need, o.TimeLimit/4)
		if err != nil {
			return nil, err
		}
		startup.Fits, o.TimeLimit = report.Verdict == headroom.Survives, o.TimeLimit-o.TimeLimit/4
	}
	if !startup.Fits {
		sized, err := solvers.Solve(ctx, headroom.With(catalog.All()[0].Solver, need), allOn, o)
		if err != nil || ctx.Err() != nil {
			return nil, err
		}
		end, startup.Fits = sized.Placement, noWorse(sized.Violations, result.Violations)
	}
	if startup.Fits {
		startup.Hosts = int(problem.Hosts.Value(allOn, end))
	}
	return startup, nil
}

// noWorse reports whether each breach is one of those before, and no larger.
func noWorse(breaches, before []problem.Violation) bool {
	type place struct{ rule, where string }
	largest := make(map[place]problem.Violation, len(before))
	for _, was := range before {
		if at := (place{was.Rule, was.Where}); was.Amount >= largest[at].Amount {
			largest[at] = was
		}
	}
	for _, breach := range breaches {
		if was, old := largest[place{breach.Rule, breach.Where}]; !old || was.Amount < breach.Amount {
			return false
		}
	}
	return true
}
