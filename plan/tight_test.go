package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// tightTarget has three VMs on each host, and no spare ones. The target stops those on some of the
// hosts, and resizes the others so that their hosts are 99% full. The start has the same rates, as
// far as they fit, spread unevenly over all the hosts.
func tightTarget(hosts, services, emptied int) (*problem.Problem, problem.Placement) {
	const capacity, perHost = 10_000, 3
	dice := rand.New(rand.NewPCG(uint64(hosts), uint64(services)))
	members, load := make([][]replica, services), make([]int64, hosts)
	for h := range problem.HostID(hosts) {
		a, b := 2000+dice.Int64N(2000), 2000+dice.Int64N(2000)
		for i, s := range dice.Perm(services)[:perHost] {
			r := replica{s, h, h, 1, []int64{a, b, capacity*99/100 - a - b}[i]}
			if int(h) < emptied {
				r.to, r.size = nowhere, 0
			}
			members[s], load[h] = append(members[s], r), load[h]+1
		}
	}
	var replicas []replica
	numbered := 0
	for _, list := range members {
		rate := -int64(len(list))
		for i := range list {
			rate, list[i].service = rate+list[i].size, numbered
		}
		// The rate is dealt out at random, as far as the hosts hold it.
		for tries := 0; rate > 0 && tries < 100*len(list); tries++ {
			r := &list[dice.IntN(len(list))]
			part := min(rate, 4000, capacity*99/100-load[r.from])
			r.was, load[r.from], rate = r.was+part, load[r.from]+part, rate-part
		}
		if slices.ContainsFunc(list, func(r replica) bool { return r.size > 0 }) {
			replicas, numbered = append(replicas, list...), numbered+1
		}
	}
	p, end := servicesOf(slices.Repeat([]int64{capacity}, hosts), replicas...)
	for _, s := range p.Services() {
		s.Max[0] = capacity
	}
	return p, end
}

func TestTightTargetsAreReached(t *testing.T) {
	for _, services := range []int{3, 30, 150} {
		for _, emptied := range []int{0, 4, 40} {
			t.Run(fmt.Sprint(services, " services, ", emptied, " hosts emptied"), func(t *testing.T) {
				p, end := tightTarget(200, services, emptied)
				_, err := provenPlan(t, p, end)
				require.NoError(t, err)
			})
		}
	}
}

func BenchmarkTightTarget(b *testing.B) {
	for _, c := range []struct{ services, emptied int }{{3, 1000}, {750, 1000}, {4000, 1000}, {3, 0}, {750, 0}, {4000, 0}} {
		p, end := tightTarget(5000, c.services, c.emptied)
		name := fmt.Sprintf("services=%d/emptied=%d", c.services, c.emptied)
		m, err := problem.Compile(p)
		require.NoError(b, err)
		b.Run(name+"/reachable", func(b *testing.B) {
			for b.Loop() {
				_, err := plan.Reachable(m, end)
				require.NoError(b, err)
			}
		})
		b.Run(name+"/make_and_replay", func(b *testing.B) {
			for b.Loop() {
				steps, err := plan.Make(b.Context(), m, end, plan.Options{})
				require.NoError(b, err)
				require.Empty(b, replay.Check(p, steps, end))
				b.ReportMetric(float64(len(steps.Steps)), "steps")
				b.ReportMetric(steps.Seconds(), "plan-s")
			}
		})
	}
}
