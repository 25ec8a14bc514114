package headroom

import (
	"context"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/internal/standing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// With returns a solver whose answers survive a loss. It packs with the inner solver, switches on
// the spare hosts that this needs, and then looks for a way to the same hosts with fewer moves.
//
// A cluster that cannot survive keeps all its hosts, and the answer's notes say why.
func With(inner solvers.Solver, need Need) solvers.Solver {
	if need == (Need{Per: need.Per}) {
		return inner
	}
	if _, molds := inner.(solvers.Molder); molds {
		return moldingSparing{sparing{inner, need}}
	}
	return sparing{inner, need}
}

type sparing struct {
	solvers.Solver
	need Need
}

// option is an answer with its spares.
type option struct {
	solvers.Answer
	// hopeless says, by name, why each cluster that cannot survive cannot.
	hopeless map[string]string
	// rank orders options, lowest first.
	rank     []float64
	breached bool
	site     *site
}

// contest keeps the best option.
type contest struct {
	sparing
	model   *problem.Model
	options solvers.Options
	best    *option
}

func (s sparing) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	p := m.Problem
	if err := s.need.validate(p); err != nil {
		return solvers.Answer{}, err
	}
	c := &contest{sparing: s, model: m, options: o}
	if len(p.Services()) > 0 {
		return c.placeServices(ctx)
	}
	plain, err := c.solve(ctx, m, 0.55)
	if err == nil {
		err = c.enter(ctx, plain)
	}
	if err != nil {
		return solvers.Answer{}, err
	}
	c.options.Progress = nil
	if level := c.levelled(plain.Placement); level != nil && ctx.Err() == nil {
		c.solveAndEnter(ctx, level)
	}
	c.clearAndEnter(ctx, plain)
	if p.Running() && !slices.Equal(c.best.Placement.On, plain.Placement.On) {
		if ctx.Err() == nil {
			c.solveAndEnter(ctx, keepingOn(p, c.best.Placement.On))
		}
		c.bringHome(ctx)
	}
	if start := p.Start(); p.Running() && slices.Compare(c.rank(start, 0), c.best.rank) < 0 {
		if err := c.enter(ctx, solvers.Answer{Placement: start}); err != nil {
			return solvers.Answer{}, err
		}
	}
	return c.certify(plain.Impossible)
}

// solve gives the inner solver a share of the time left.
func (c *contest) solve(ctx context.Context, m *problem.Model, share float64) (solvers.Answer, error) {
	if deadline, timed := ctx.Deadline(); timed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
		defer cancel()
	}
	return c.Solver.Place(ctx, m, c.options)
}

// solveAndEnter tries a variant of the problem. If that fails, the options so far stand.
func (c *contest) solveAndEnter(ctx context.Context, variant *problem.Problem) {
	m, err := problem.Compile(variant)
	if err != nil {
		return
	}
	if answer, err := c.solve(ctx, m, 0.6); err == nil {
		answer.Placement = placeIn(c.model.Problem, answer.Placement.Host, answer.Placement.Cells)
		_ = c.enter(ctx, answer)
	}
}

func (c *contest) newRecruiter(pl problem.Placement) (*recruiter, error) {
	p := c.model.Problem
	x, err := newSite(p, pl, c.need)
	if err != nil {
		return nil, err
	}
	r := &recruiter{site: x, cost: make([]int64, len(p.Hosts)), natives: make([]int, len(p.Hosts))}
	if g := slices.IndexFunc(c.model.Goals, func(form problem.GoalForm) bool { return form.On != nil }); g >= 0 {
		r.cost = c.model.Goals[g].On
	}
	for _, h := range p.Current {
		if h != problem.NoHost {
			r.natives[h]++
		}
	}
	return r, nil
}

// clearAndEnter tries room in place of some spares, if there are more than the loss itself takes.
func (c *contest) clearAndEnter(ctx context.Context, plain solvers.Answer) {
	p := c.model.Problem
	spares := problem.Hosts.Value(p, c.best.Placement) - problem.Hosts.Value(p, plain.Placement)
	if c.need.Per != "" || int(spares) <= c.need.Spare+1 && len(c.best.hopeless) == 0 || ctx.Err() != nil {
		return
	}
	r, err := c.newRecruiter(plain.Placement)
	if err != nil {
		return
	}
	if plain.Placement = (&clearer{recruiter: r, model: c.model}).clearRoom(ctx); ctx.Err() == nil && c.safe(plain.Placement) {
		_ = c.enter(ctx, plain)
	}
}

func (c *contest) safe(pl problem.Placement) bool {
	_, safe := standing.Safe(c.model, pl)
	return safe
}

// enter adds spares to an answer, and keeps it if it is the best.
func (c *contest) enter(ctx context.Context, answer solvers.Answer) error {
	r, err := c.newRecruiter(answer.Placement)
	if err != nil {
		return err
	}
	x := r.site
	o := &option{Answer: answer, hopeless: map[string]string{}, site: x}
	for _, cluster := range x.clusters {
		if why := r.addSpares(ctx, cluster); why != "" {
			o.hopeless[cluster.name] = why
			o.Notes = append(slices.Clip(o.Notes), "all hosts are kept, as no placement was found that survives "+c.need.String()+": "+why)
		}
	}
	o.Placement.On = x.on
	o.rank = c.rank(o.Placement, len(o.hopeless))
	if o.breached = o.rank[1] > 0; c.best == nil || slices.Compare(o.rank, c.best.rank) < 0 {
		c.best = o
	}
	return nil
}

// rank lists a placement's new breaches, old breaches, VMs unplaced, hopeless clusters, goals and moves.
func (c *contest) rank(pl problem.Placement, hopeless int) []float64 {
	p := c.model.Problem
	verdict, _ := problem.Check(p, pl)
	rank := []float64{float64(len(verdict.NewBreaches())), float64(len(verdict.Violations)), float64(len(verdict.Unplaced)), float64(hopeless)}
	for _, goal := range p.ActiveGoals() {
		// Single precision makes sums that differ only by rounding equal.
		rank = append(rank, float64(float32(goal.Value(p, pl))))
	}
	return append(rank, problem.Moves.Value(p, pl))
}

func keepingOn(p *problem.Problem, on []bool) *problem.Problem {
	q := *p
	q.Hosts = slices.Clone(p.Hosts)
	for h := range q.Hosts {
		q.Hosts[h].KeepOn = on[h]
	}
	return &q
}

// levelled returns a variant in which no domain has more than its share of the hosts, or nil if the
// placement is that level already. Domains that are lost whole need the least spare when equal.
func (c *contest) levelled(pl problem.Placement) *problem.Problem {
	if c.need.Per == "" {
		return nil
	}
	q, changed := *c.model.Problem, false
	q.Hosts = slices.Clone(q.Hosts)
	loads := make([]int, len(q.Hosts))
	for _, h := range pl.Host {
		if h != problem.NoHost {
			loads[h]++
		}
	}
	for _, cluster := range c.best.site.clusters {
		inUse := len(slices.DeleteFunc(slices.Clone(cluster.hosts), func(h problem.HostID) bool { return loads[h] == 0 }))
		left := len(cluster.domains) - c.need.Spare
		for _, hosts := range cluster.domains {
			hosts = slices.Clone(hosts)
			slices.SortStableFunc(hosts, func(a, b problem.HostID) int { return loads[b] - loads[a] })
			for i, h := range hosts {
				if left > 0 && i*left >= inUse && !q.Hosts[h].KeepOn {
					q.Hosts[h].State, changed = problem.Drain, changed || loads[h] > 0
				}
			}
		}
	}
	if !changed {
		return nil
	}
	return &q
}

// bringHome lets some of the VMs stay that left a host which is now an empty spare: half of them,
// or else a quarter. Evicted VMs stay all or none, which the second solve has tried.
func (c *contest) bringHome(ctx context.Context) {
	m, base := c.model, c.best
	for _, one := range []int{2, 4} {
		hosts, cells, seen, changed := slices.Clone(base.Placement.Host), slices.Clone(base.Placement.Cells), 0, false
		for u := range problem.Unit(m.Units()) {
			home, first := m.Home(u), m.Members(u)[0]
			if home == problem.NoHost || !base.Placement.On[home] || len(base.site.s.Residents(home)) > 0 || m.Problem.VMs[first].Evicted {
				continue
			}
			if seen++; seen%one == 0 {
				for _, vm := range m.Members(u) {
					if hosts[vm], changed = home, true; cells != nil {
						cells[vm] = m.Problem.HomeCells(vm)
					}
				}
			}
		}
		if !changed || c.best != base || ctx.Err() != nil {
			return
		}
		if pl := placeIn(m.Problem, hosts, cells); c.safe(pl) {
			_ = c.enter(ctx, solvers.Answer{Placement: pl, Notes: base.Notes[:len(base.Notes)-len(base.hopeless)]})
		}
	}
}
