package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func BenchmarkConsolidate(b *testing.B) {
	for _, family := range []string{"running", "running-full"} {
		for _, hosts := range []int{20, 200, 2000} {
			b.Run(fmt.Sprint(family, "/", hosts), func(b *testing.B) {
				p := running(b, family, hosts)
				r := measure(b, auto.Solver{}, p, 4*time.Second)
				residents := make([]int, hosts)
				for _, h := range p.Current {
					residents[h]++
				}
				slices.Sort(residents)
				mustMove := 0
				for _, count := range residents[:hosts-int(hostsOn(p, r))] {
					mustMove += count
				}
				b.ReportMetric(hostsOn(p, r)-volumeBound(p), "over-volume")
				b.ReportMetric(float64(r.Plan.Moves())/float64(mustMove), "moves/emptiest")
				b.ReportMetric(r.Plan.Seconds()/shortestPlan(p, r.Plan), "length/floor")
			})
		}
	}
}

// shortestPlan is the busiest host's work at its limit of migrations, or the longest migration.
func shortestPlan(p *problem.Problem, steps *plan.Plan) float64 {
	work, longest := make([]float64, len(p.Hosts)), 0.0
	for _, step := range steps.Steps {
		if step.Action == plan.Migrate {
			work[step.From] += step.End - step.Start
			work[step.To] += step.End - step.Start
			longest = max(longest, step.End-step.Start)
		}
	}
	return max(longest, slices.Max(work)/float64(p.Migration.WithDefaults().PerHost))
}

func BenchmarkBalance(b *testing.B) {
	p := running(b, "running-full", 200)
	p.Goals = []problem.Goal{problem.Balance}
	r := measure(b, auto.Solver{}, p, 4*time.Second)
	mean := 0.0
	for resource := range p.Resources {
		var used int64
		for _, vm := range p.VMs {
			used += vm.Demand[resource]
		}
		mean = max(mean, float64(used)/float64(p.Hosts[0].Capacity[resource]*int64(len(p.Hosts))))
	}
	b.ReportMetric(100*(r.Goals[0].Value-mean), "points-over-mean")
	b.ReportMetric(float64(r.Plan.Moves()), "moves")
}

// BenchmarkFewestMoves counts the clusters of 8 VMs on 4 hosts on which the default solver matches
// brute force, which ignores whether a placement can be reached.
func BenchmarkFewestMoves(b *testing.B) {
	const cases = 100
	matched := 0
	for b.Loop() {
		matched = 0
		for seed := range uint64(cases) {
			p := smallCluster(seed)
			r, err := solvers.Solve(b.Context(), auto.Solver{}, p, solvers.Options{})
			require.NoError(b, err)
			if _, best := solvertest.BruteForce(p); solvertest.RankOf(p, r.Placement).Compare(best) == 0 {
				matched++
			}
		}
	}
	b.ReportMetric(100*float64(matched)/cases, "optimal-%")
}

func smallCluster(seed uint64) *problem.Problem {
	random := rand.New(rand.NewPCG(seed, 9))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h := range 4 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{16, 64}})
	}
	for vm := range 8 {
		cpus := int64(1) << random.IntN(4)
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: []int64{cpus, cpus << (1 + random.IntN(3))}})
		p.Current = append(p.Current, problem.HostID(random.IntN(4)))
	}
	p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1}}}
	return p
}

func measurePlan(b *testing.B, p *problem.Problem, to problem.Placement, how plan.Chooser) *plan.Plan {
	var steps *plan.Plan
	for b.Loop() {
		m, err := problem.Compile(p)
		require.NoError(b, err)
		steps, err = plan.Make(b.Context(), m, to, plan.Options{Replicas: how})
		require.NoError(b, err)
	}
	b.ReportMetric(steps.Seconds(), "plan-seconds")
	b.ReportMetric(float64(steps.Moves()), "moves")
	return steps
}

// BenchmarkPlanAlone plans a consolidation of 5,000 hosts, in which further VMs swap hosts until 30,000 move.
func BenchmarkPlanAlone(b *testing.B) {
	p := running(b, "running", 5000)
	r, err := solvers.Solve(b.Context(), auto.Solver{}, p, solvers.Options{TimeLimit: 4 * time.Second})
	require.NoError(b, err)
	m, err := problem.Compile(p)
	require.NoError(b, err)
	s, random := problem.NewState(m), rand.New(rand.NewPCG(1, 1))
	for vm, h := range r.Placement.Host {
		s.Move(m.UnitOf(problem.VMID(vm)), h)
	}
	for s.Moved() < 30_000 {
		u, v := problem.Unit(random.IntN(m.Units())), problem.Unit(random.IntN(m.Units()))
		if here, there := s.Host(u), s.Host(v); slices.Equal(m.Demand(u), m.Demand(v)) && !m.Social(u) && !m.Social(v) && s.AdmitsSwap(u, v) {
			s.Move(u, there)
			s.Move(v, here)
		}
	}
	steps := measurePlan(b, p, m.Placement(s.Assignment()), plan.Auto)
	b.ReportMetric(steps.Seconds()/shortestPlan(p, steps), "length/floor")
}

// virtualClusters is the set-up of He and others: 4 clusters with at most one VM a node, nodes
// 47-100% full, and migrations of 10 to 32 s. The target empties as many nodes as it can.
func virtualClusters(b *testing.B, nodes int, seed uint64) (*problem.Problem, problem.Placement) {
	random := rand.New(rand.NewPCG(seed, 4))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Migration: problem.Migration{PerHost: 1}}
	clusters := make([][]problem.VMID, 4)
	for h := range nodes {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("node-", h), Capacity: []int64{100, 100}})
		members := random.Perm(4)[:1+random.IntN(3)]
		for _, c := range members {
			share := func() int64 { return (70 + random.Int64N(30)) / int64(len(members)) * (2 + random.Int64N(2)) / 3 }
			clusters[c] = append(clusters[c], problem.VMID(len(p.VMs)))
			p.Current = append(p.Current, problem.HostID(h))
			p.VMs = append(p.VMs, problem.VM{
				Name: fmt.Sprint("vc", c, "-", h), Demand: []int64{share(), share()},
				MoveSeconds: float64(10 + random.IntN(23)), DrainSeconds: float64(random.IntN(5)), Replaceable: true,
			})
		}
	}
	for _, vms := range clusters {
		p.Rules = append(p.Rules, problem.Apart{VMs: vms})
	}
	r, err := solvers.Solve(b.Context(), auto.Solver{}, p, solvers.Options{Threads: 1})
	require.NoError(b, err)
	return p, r.Placement
}

func BenchmarkReplicas(b *testing.B) {
	p, to := virtualClusters(b, 200, 1)
	for _, how := range []plan.Chooser{plan.Auto, plan.Heuristic, plan.OnlyMigrate} {
		b.Run(fmt.Sprint("200-nodes/", how), func(b *testing.B) { measurePlan(b, p, to, how) })
	}
	b.Run("against-enumeration", func(b *testing.B) {
		var cases, equal, heuristicLoss float64
		for b.Loop() {
			for seed := range uint64(60) {
				p, to := virtualClusters(b, 10+int(seed)/3, seed)
				if problem.Moves.Value(p, to) > 14 {
					continue
				}
				m, err := problem.Compile(p)
				require.NoError(b, err)
				seconds := func(how plan.Chooser) float64 {
					steps, err := plan.Make(b.Context(), m, to, plan.Options{Replicas: how})
					require.NoError(b, err)
					return steps.Seconds()
				}
				best := seconds(plan.Enumerate)
				cases, heuristicLoss = cases+1, heuristicLoss+seconds(plan.Heuristic)-best
				if math.Abs(seconds(plan.Auto)-best) < 1e-9 {
					equal++
				}
			}
		}
		b.ReportMetric(cases, "cases")
		b.ReportMetric(100*equal/cases, "equal-%")
		b.ReportMetric(heuristicLoss/cases, "heuristic-loss-s")
	})
}
