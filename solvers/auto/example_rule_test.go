package auto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/problem/problemtest"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// fleet has six small new VMs, which would all fit on any of its four hosts.
func fleet() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i := range 4 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{16}})
	}
	for i := range 6 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{2}})
	}
	return p
}

func solve(s solvers.Solver, p *problem.Problem) *solvers.Result {
	result, err := solvers.Solve(context.Background(), s, p, solvers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// seats lets no host hold more than so many VMs.
type seats struct{ most int }

func (seats) Name() string { return "seats" }

func (s seats) Check(p *problem.Problem, pl problem.Placement) (found []problem.Violation) {
	seated := make([][]problem.VMID, len(p.Hosts))
	for vm, h := range pl.Host {
		if h != problem.NoHost {
			seated[h] = append(seated[h], problem.VMID(vm))
		}
	}
	for h, vms := range seated {
		if name, over := p.Hosts[h].Name, len(vms)-s.most; over > 0 {
			found = append(found, problem.Violation{Where: name, VMs: vms, Amount: int64(over), Message: name + " has too few seats"})
		}
	}
	return found
}

func Example_customRule() {
	p := fleet()
	p.Rules = []problem.Rule{seats{most: 2}}
	result := solve(auto.Solver{}, p)
	fmt.Println(result.Status, result.Goals[0].Value, "hosts")
	// Output: optimal 3 hosts
}

// limitedSeats states the rule as a limit, which bounds understand too.
type limitedSeats struct{ seats }

func (s limitedSeats) Bind(f *problem.Forms) {
	all := make([]problem.VMID, len(f.Problem().VMs))
	for vm := range all {
		all[vm] = problem.VMID(vm)
	}
	f.Limit(problem.Limit{If: all, Of: all, Max: s.most, Per: f.Domains("", problem.UnlabelledAlone)})
}

func Example_customRuleWithAForm() {
	p := fleet()
	p.Rules = []problem.Rule{limitedSeats{seats{most: 2}}}
	result := solve(auto.Solver{}, p)
	fmt.Println(result.Status, result.Goals[0].Value, "hosts")
	// Output: optimal 3 hosts
}

// trackedSeats follows the rule move by move.
type trackedSeats struct{ seats }

func (s trackedSeats) Bind(f *problem.Forms) {
	hosts := len(f.Problem().Hosts)
	f.Track(nil, func() problem.Tracker { return &seatTracker{most: s.most, taken: make([]int, hosts)} })
}

type seatTracker struct {
	most  int
	taken []int
}

func (t *seatTracker) Delta(_ problem.VMID, from, to problem.HostID) (delta int64) {
	if from != problem.NoHost && t.taken[from] > t.most {
		delta--
	}
	if to != problem.NoHost && t.taken[to] >= t.most {
		delta++
	}
	return delta
}

func (t *seatTracker) Apply(_ problem.VMID, from, to problem.HostID) {
	if from != problem.NoHost {
		t.taken[from]--
	}
	if to != problem.NoHost {
		t.taken[to]++
	}
}

func Example_checkARule() {
	for _, rule := range []problem.Rule{limitedSeats{seats{most: 2}}, trackedSeats{seats{most: 2}}} {
		fmt.Println(problemtest.CheckRule(fleet(), rule, 1))
	}
	// Output:
	// <nil>
	// <nil>
}
