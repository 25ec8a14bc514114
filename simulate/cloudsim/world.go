package cloudsim

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// The shares of a migrating VM's CPU that it keeps on its source, and that its target is charged.
const (
	sourceShare = 0.9
	targetShare = 0.1
)

// world is constant between refreshes, which happen at each decision and whenever migrations end.
type world struct {
	simulate.Cluster
	loads []simulate.Load
	hosts []host
	clock float64
	// flights are the migrations under way, the first to end first. A VM may have two.
	flights []simulate.Move
	// These are by VM.
	seconds, bytes, demand, caps []float64
	leaving                      []bool
	// rate is the CPU that is asked for, unserved and taxed now.
	rate work
	totals
	outcome simulate.Outcome
}

type work struct{ asked, unserved, taxed float64 }

type totals struct {
	work
	joules, activeSeconds, shortSeconds float64
}

type host struct {
	capacity float64
	// wanted is the demand that is shared out, and requested the demand against which service is judged.
	wanted, requested, charged float64
	// wasActive says that it was charged something through the last interval.
	wasActive bool
}

func (w *world) draw(h int) float64 {
	return w.Machines[h].Draw(w.hosts[h].charged / w.hosts[h].capacity)
}

// advance refreshes the world at a later time. An active host draws the mean of its power at both ends.
func (w *world) advance(to float64) {
	seconds := to - w.clock
	if w.clock > 0 {
		w.account(seconds)
	}
	drawHalf := func() {
		for h := range w.hosts {
			if w.hosts[h].wasActive && w.clock > 0 {
				w.joules += w.draw(h) * seconds / 2
			}
		}
	}
	drawHalf()
	step := int(to / w.Step)
	for vm, h := range w.Host {
		if h == problem.NoHost {
			continue
		}
		cpu := w.loads[vm].CPU
		from, next := float64(cpu[min(step, len(cpu)-1)]), float64(cpu[min(step+1, len(cpu)-1)])
		if w.demand[vm] = from + (next-from)/w.Step*(to-float64(step)*w.Step); w.demand[vm] == 0 && !w.leaving[vm] {
			w.Host[vm], w.History[vm] = problem.NoHost, nil
		}
	}
	w.share()
	drawHalf()
	w.clock = to
}

// account records the service that the present shares give for a time.
func (w *world) account(seconds float64) {
	w.asked += w.rate.asked * seconds
	w.unserved += w.rate.unserved * seconds
	w.taxed += w.rate.taxed * seconds
	for i := range w.hosts {
		h := &w.hosts[i]
		if h.charged > 0 {
			w.activeSeconds += seconds
			// CloudSim compares without a tolerance, so rounding alone can count against a source.
			if h.charged < h.requested {
				w.shortSeconds += seconds
			}
		} else if h.wasActive {
			w.outcome.Shutdowns++
		}
		h.wasActive = h.charged > 0
	}
}

// share divides each host among its VMs and those on their way to it.
func (w *world) share() {
	for i := range w.hosts {
		h := &w.hosts[i]
		h.wanted, h.requested, h.charged = 0, 0, 0
	}
	for vm, h := range w.Host {
		if h != problem.NoHost {
			w.hosts[h].wanted += w.wanted(problem.VMID(vm), h)
		}
	}
	for _, m := range w.flights {
		w.hosts[m.To].wanted += targetShare * w.wanted(m.VM, m.To)
	}
	w.rate = work{}
	for vm, id := range w.Host {
		if id == problem.NoHost {
			continue
		}
		h, demand, wanted := &w.hosts[id], w.demand[vm], w.wanted(problem.VMID(vm), id)
		given := h.grant(wanted)
		if w.leaving[vm] {
			given = h.grant(wanted * sourceShare)
			h.charged += given / sourceShare
			w.rate.taxed += demand - given
		} else {
			h.charged += given
		}
		h.requested += demand
		w.rate.asked, w.rate.unserved = w.rate.asked+demand, w.rate.unserved+(demand-given)
	}
	for _, m := range w.flights {
		h := &w.hosts[m.To]
		h.charged, h.requested = h.charged+h.grant(targetShare*w.wanted(m.VM, m.To)), h.requested+w.demand[m.VM]
	}
}

// wanted returns a VM's demand, limited to one of a host's cores and to its cap.
func (w *world) wanted(vm problem.VMID, h problem.HostID) float64 {
	wanted := min(w.demand[vm], w.hosts[h].capacity/coresPerHost)
	if w.caps != nil {
		return min(wanted, w.caps[vm])
	}
	return wanted
}

// grant scales a share down to whole MIPS if the host is oversubscribed.
func (h *host) grant(mips float64) float64 {
	if h.wanted <= h.capacity {
		return mips
	}
	return math.Floor(mips * h.capacity / h.wanted)
}
