package problem

// peakAsTracker states [Balance] as a tracker, so that it can be one term of a sum.
func peakAsTracker(p *Problem) GoalForm {
	return GoalForm{Unit: 1.0 / FullShare, Rounding: 1.0 / FullShare, Track: func() Tracker {
		t := &peakTracker{
			problem: p, taken: make([]int64, len(p.Hosts)*len(p.Resources)), residents: make([]int, len(p.Hosts)),
			tree: make([]int64, 2*len(p.Hosts)+2),
		}
		// A tracker starts at 0, so the overhead of the hosts that are kept on counts from the first move.
		for h := range HostID(len(p.Hosts)) {
			t.refresh(h)
		}
		return t
	}}
}

type peakTracker struct {
	problem *Problem
	// taken is by host and then resource.
	taken     []int64
	residents []int
	// tree is a tournament of the hosts' peak shares. Node 1 is the winner, and the hosts are the leaves.
	tree  []int64
	value int64
}

func (t *peakTracker) refresh(h HostID) {
	host, node := &t.problem.Hosts[h], len(t.problem.Hosts)+int(h)
	t.tree[node] = 0
	for r, capacity := range host.Capacity {
		if t.residents[h] > 0 || host.KeepOn {
			t.tree[node] = max(t.tree[node], Share(capacity-host.Room(r)+t.taken[int(h)*len(host.Capacity)+r], capacity))
		}
	}
	for node /= 2; node > 0; node /= 2 {
		t.tree[node] = max(t.tree[2*node], t.tree[2*node+1])
	}
}

func (t *peakTracker) count(vm VMID, h HostID, sign int) {
	if h == NoHost {
		return
	}
	demand := t.problem.VMs[vm].Demand
	for r, quantity := range demand {
		t.taken[int(h)*len(demand)+r] += int64(sign) * quantity
	}
	t.residents[h] += sign
	t.refresh(h)
}

func (t *peakTracker) Apply(vm VMID, from, to HostID) {
	t.count(vm, from, -1)
	t.count(vm, to, 1)
	t.value = t.tree[1]
}

func (t *peakTracker) Delta(vm VMID, from, to HostID) int64 {
	before := t.value
	t.Apply(vm, from, to)
	after := t.value
	t.Apply(vm, to, from)
	t.value = before
	return after - before
}
