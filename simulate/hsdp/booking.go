package hsdp

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate/forecast"
)

const (
	// busy is the share of its CPU above which a host that is booked by use sheds VMs.
	busy = 0.9
	// leastUse is the share of its size that even an idle VM is expected to use, as idle VMs wake.
	leastUse = 0.05
	// day is the season of the forecasts in seconds, and hour how far back a lender's peak is sought.
	day, hour = 86400, 3600
)

// recent returns a VM's samples of the last so many seconds.
func (m *manager) recent(vm problem.VMID, seconds float64) []float32 {
	history := m.History[vm]
	return history[len(history)-int(min(float64(len(history)), max(1, seconds/m.Step))):]
}

func (m *manager) recentMean(vm problem.VMID, seconds float64) float64 {
	samples, sum := m.recent(vm, seconds), 0.0
	for _, sample := range samples {
		sum += float64(sample)
	}
	return sum / float64(max(len(samples), 1))
}

// mark tells CSVP whether a VM is critical in CPU. One without a past keeps the problem's mark.
func (m *manager) mark(vm problem.VMID) {
	if len(m.History[vm]) > 0 {
		critical := make([]bool, m.wanted.Width())
		copy(critical, m.Problem.VMs[vm].Critical)
		critical[m.CPU] = m.recentMean(vm, hour) >= threshold*m.Size(vm)
		m.wanted.Problem.VMs[vm].Critical = critical
	}
}

func (m *manager) book(vm problem.VMID, cpu float64) {
	u, h, demand := problem.Unit(vm), m.hostOf(vm), m.wanted.Problem.VMs[vm].Demand
	if demand[m.CPU] != int64(cpu) {
		demand[m.CPU] = int64(cpu)
		m.wanted.Move(u, problem.NoHost)
		m.wanted.Occupy(u, demand, 1)
		m.wanted.Move(u, h)
	}
}

func (m *manager) booking(vm problem.VMID) float64 {
	return float64(m.wanted.Demand(problem.Unit(vm))[m.CPU])
}

// bookSizes books the size of each VM that is not booked by use. If the sizes add up to more than the
// fleet has, all shrink alike.
func (m *manager) bookSizes() {
	var sizes, capacity float64
	for _, vm := range m.present {
		sizes += m.Size(vm)
	}
	for _, h := range m.byEfficiency {
		capacity += m.Capacity(h)
	}
	share := min(1, capacity/max(sizes, 1))
	for _, vm := range m.present {
		if !m.config.ByUse || m.forecasts[vm] == nil {
			m.book(vm, share*m.Size(vm))
		}
	}
}

// bookUse books what leaves a load at the threshold, up to the VM's size or the load if that is more.
func (m *manager) bookUse(vm problem.VMID, load float64) {
	m.book(vm, min(load/threshold, max(m.Size(vm), min(load, m.caps[vm]))))
}

// predict forecasts each VM that has a past, for so many steps.
func (m *manager) predict(ctx context.Context, steps int) {
	// Samples of CPU are noisy, so level and trend follow them slowly.
	model := forecast.HoltWinters{Period: int(day / m.Step), Alpha: 0.3, Beta: 0.01}
	var history []float64
	for _, vm := range m.present {
		if len(m.History[vm]) == 0 || ctx.Err() != nil {
			continue
		}
		// The first sample is given twice, or the noise between two would be taken for a trend.
		history = append(history[:0], float64(m.recent(vm, 3*day)[0]))
		for _, sample := range m.recent(vm, 3*day) {
			history = append(history, float64(sample))
		}
		m.forecasts[vm] = model.Forecast(history, steps)
		for step, load := range m.forecasts[vm] {
			m.forecasts[vm][step] = max(load, 0)
		}
		if m.config.ByUse {
			m.bookUse(vm, max(slices.Max(m.forecasts[vm]), m.recentMean(vm, hour), m.recentMean(vm, day), leastUse*m.Size(vm)))
		}
	}
}

// relieve moves VMs off each host that is busy, the most loaded first, until it is back at the
// threshold. It is ours: hosts in the thesis are never overcommitted.
func (m *manager) relieve(ctx context.Context) {
	served := func(vm problem.VMID) float64 {
		if len(m.History[vm]) == 0 {
			return 0
		}
		return min(m.Demand(vm), m.caps[vm])
	}
	hosts, loads := m.hostsOnFirst(), make([]float64, len(m.Machines))
	for _, vm := range m.present {
		if h := m.hostOf(vm); h != problem.NoHost {
			loads[h] += served(vm)
		}
	}
	for _, h := range hosts {
		if loads[h] <= busy*m.Capacity(h) || ctx.Err() != nil {
			continue
		}
		vms := residents(m.wanted, h)
		sortDescending(vms, served)
		for _, vm := range vms {
			if served(vm) > threshold*m.booking(vm) {
				m.bookUse(vm, served(vm))
			}
		}
		for _, vm := range vms {
			shed := served(vm) > 0 && loads[h] > threshold*m.Capacity(h) && len(m.wanted.Residents(h)) > 1
			if shed && m.firstFit([]problem.VMID{vm}, hosts, h) {
				loads[h] -= served(vm)
				m.part(vm)
				m.enqueue(vm)
			}
		}
	}
}
