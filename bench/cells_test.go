package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// BenchmarkGPULists packs each of Alibaba's pod lists, and lists drawn from
// the first with more pods on a part of a card, more on several cards, or on a larger fleet.
func BenchmarkGPULists(b *testing.B) {
	lists := publicFiles(b, "alibaba-gpu", "openb_pod_list_*.csv")
	nodes := public(b, "alibaba-gpu/openb_node_list_all_node.csv")
	for _, list := range lists {
		b.Run(strings.TrimPrefix(stem(list), "openb_pod_list_"), func(b *testing.B) { measureLeftOut(b, load(b, nodes, list)) })
	}
	for _, mix := range []podMix{{"shared", 1, 6, 1, 0.98}, {"multi", 1, 1, 12, 1}, {"light", 1, 1, 1, 0.9}, {"large", 5, 1, 1, 0.98}} {
		b.Run("drawn-"+mix.name, func(b *testing.B) { measureLeftOut(b, mix.draw(load(b, nodes, lists[0]))) })
	}
}

// podMix says how many copies of a fleet to fill, how much likelier a pod on a part of a card and one
// on several is to be drawn, and what share of the cards the pods ask for in sum.
type podMix struct {
	name                  string
	copies, shared, multi int
	load                  float64
}

func (mix podMix) draw(from *problem.Problem) *problem.Problem {
	p, gpu := &problem.Problem{Resources: from.Resources}, from.ResourceNamed("gpu")
	var left, card int64
	for i, host := range slices.Repeat(from.Hosts, mix.copies) {
		host.Name = fmt.Sprint("node-", i)
		p.Hosts, left = append(p.Hosts, host), left+int64(mix.load*float64(host.Capacity[gpu]))
		for _, cell := range host.Cells {
			card = max(card, cell[gpu])
		}
	}
	var urn []problem.VM
	for _, vm := range from.VMs {
		tickets := 1
		if asked := vm.Demand[gpu]; asked > card {
			tickets = mix.multi
		} else if asked > 0 && asked < card {
			tickets = mix.shared
		}
		urn = append(urn, slices.Repeat([]problem.VM{vm}, tickets)...)
	}
	for random := rand.New(rand.NewPCG(1, 2)); left > 0; {
		vm := urn[random.IntN(len(urn))]
		vm.Name = fmt.Sprint("pod-", len(p.VMs))
		p.VMs, left = append(p.VMs, vm), left-vm.Demand[gpu]
	}
	return p
}

func measureLeftOut(b *testing.B, p *problem.Problem) {
	r := measure(b, auto.Solver{}, p, 10*time.Second)
	m, err := problem.Compile(p)
	require.NoError(b, err)
	fewest := exact.NewProver(m).Surplus(b.Context()).Fewest
	for u := range problem.Unit(m.Units()) {
		if m.Homeless(u) != "" {
			fewest += len(m.Members(u))
		}
	}
	b.ReportMetric(float64(len(r.Unplaced)), "left-out")
	b.ReportMetric(float64(fewest), "left-out-bound")
	b.ReportMetric(float64(len(p.VMs)), "VMs")
}

// numaFleet has VMs that fill every core of so many hosts of two NUMA nodes, and a third more hosts.
// If they run, each starts on a random host with room.
func numaFleet(b *testing.B, hosts int, running bool) *problem.Problem {
	const cores, memory = 44, 200
	random := rand.New(rand.NewPCG(7, uint64(hosts)))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h := range hosts + hosts/3 {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", h), Capacity: []int64{2 * cores, 2 * memory}, Cells: [][]int64{{cores, memory}, {cores, memory}},
		})
	}
	add := func(cells int, cpu, ratio int64) {
		demand := []int64{int64(cells) * cpu, int64(cells) * cpu * ratio}
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", len(p.VMs)), Demand: demand, Cells: cells})
	}
	for range hosts {
		wide := []int64{0, 0, 16, 32}[random.IntN(4)]
		if wide > 0 {
			add(2, wide, 4)
		}
		for range 2 {
			for cpu, room := cores-wide, memory-4*wide; cpu > 0; {
				size, ratio := []int64{2, 4, 6, 8, 12, 16, 24}[random.IntN(7)], int64(2)<<random.IntN(3)
				if size <= cpu && size*ratio+2*(cpu-size) <= room {
					add(1, size, ratio)
					cpu, room = cpu-size, room-size*ratio
				}
			}
		}
	}
	if !running {
		return p
	}
	m, err := problem.Compile(p)
	require.NoError(b, err)
	s, order := problem.NewState(m), random.Perm(m.Units())
	slices.SortStableFunc(order, func(u, v int) int { return int(p.VMs[v].Demand[0] - p.VMs[u].Demand[0]) })
	for _, u := range order {
		for _, h := range random.Perm(m.Hosts()) {
			if s.Fits(problem.Unit(u), problem.HostID(h)) {
				s.Move(problem.Unit(u), problem.HostID(h))
				break
			}
		}
	}
	start := s.Snapshot()
	p.Current, p.CurrentCells = start.Host, start.Cells
	return p
}

// BenchmarkNUMA packs, consolidates and balances fleets whose fewest hosts are known.
func BenchmarkNUMA(b *testing.B) {
	for _, hosts := range []int{30, 300, 3000} {
		for _, work := range []string{"pack", "consolidate", "balance"} {
			b.Run(fmt.Sprint(work, "/", hosts), func(b *testing.B) {
				p := numaFleet(b, hosts, work != "pack")
				if work == "balance" {
					p.Goals = []problem.Goal{problem.Balance}
				}
				r := measure(b, auto.Solver{}, p, 2*time.Second)
				require.Empty(b, r.Unplaced)
				b.ReportMetric(problem.Moves.Value(p, r.Placement)/float64(len(p.VMs)), "moved-share")
			})
		}
	}
}

// BenchmarkFragments lowers the fragments of ByteDance's snapshot, and of four copies of it pooled,
// under limits of moves and none.
func BenchmarkFragments(b *testing.B) {
	snapshot := load(b, public(b, "bytedance/cluster-279.json"))
	for _, c := range []struct{ copies, moves int }{{1, 50}, {1, 100}, {1, len(snapshot.VMs)}, {4, 200}, {4, 400}} {
		b.Run(fmt.Sprintf("copies=%d/max-moves=%d", c.copies, c.moves), func(b *testing.B) {
			p := pooledCopies(snapshot, c.copies)
			p.MaxMoves = &c.moves
			r := measure(b, auto.Solver{}, p, 5*time.Second)
			b.ReportMetric(p.Goals[0].Value(p, p.Start()), "before")
			b.ReportMetric(r.Goals[1].Value, "moves")
		})
	}
}

// pooledCopies repeats a problem's hosts and running VMs. Its rules bind only the first copy.
func pooledCopies(from *problem.Problem, copies int) *problem.Problem {
	p := *from
	p.Hosts, p.VMs = slices.Repeat(from.Hosts, copies), slices.Repeat(from.VMs, copies)
	p.Current, p.CurrentCells = slices.Repeat(from.Current, copies), slices.Repeat(from.CurrentCells, copies)
	for h := range p.Hosts {
		p.Hosts[h].Name = fmt.Sprint("host-", h)
	}
	for vm := range p.VMs {
		p.VMs[vm].Name = fmt.Sprint("vm-", vm)
		p.Current[vm] += problem.HostID(vm / len(from.VMs) * len(from.Hosts))
	}
	return &p
}
