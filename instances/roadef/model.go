package roadef

import (
	"math"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// The labels of a machine.
const (
	locationLabel     = "location"
	neighborhoodLabel = "neighborhood"
	// routeLabel is shared by the machines that it costs the same to move from, and to.
	routeLabel = "route"
)

// goalName is not "cost", which is the built-in goal of the hosts' prices.
const goalName = "total"

// model reads a model file into a problem, which then lacks only its current placement.
type model struct {
	*numbers
	problem  *problem.Problem
	terms    []problem.WeightedGoal
	routes   routes
	services []service
}

type service struct {
	processes []problem.VMID
	spread    int
	needs     []int
}

// parseModel returns a model whose err says whether the file is one.
func parseModel(name string, data []byte) *model {
	m := &model{numbers: newNumbers(name, data), problem: &problem.Problem{
		NoPlan: "the ROADEF contest judges only the final assignment, and gives moves no order",
	}}
	m.readResources()
	m.readMachines()
	m.readServices()
	m.readProcesses()
	m.readBalances()
	m.within("", -1)
	processMove, serviceMove := m.next("the weight of process moves"), m.next("the weight of service moves")
	machineMove := m.next("the weight of machine moves")
	if m.err == nil && m.more() {
		m.fail("the model goes on after its three last weights")
	}
	if m.err != nil {
		return m
	}
	m.addTerm(problem.MoveCost, processMove)
	m.addTerm(&problem.GroupMoves{Groups: m.addServiceRules()}, serviceMove)
	m.addTerm(m.routes.goal(m.problem.Hosts), machineMove)
	if len(m.terms) == 0 {
		m.terms = []problem.WeightedGoal{{Goal: problem.MoveCost}}
	}
	m.problem.Goals = []problem.Goal{&problem.Weighted{Label: goalName, Terms: m.terms}}
	return m
}

func (m *model) addTerm(goal problem.Goal, weight int64) {
	if weight > 0 {
		m.terms = append(m.terms, problem.WeightedGoal{Goal: goal, Weight: float64(weight)})
	}
}

func (m *model) readResources() {
	p := m.problem
	count, _ := m.count("resources", source.MaxResources, 2)
	if count == 0 {
		m.fail("the number of resources must be 1 or more")
	}
	for r := 0; r < count && m.err == nil; r++ {
		m.within("resource", r)
		name := "r" + strconv.Itoa(r)
		p.Resources = append(p.Resources, problem.Resource{Name: name, Scale: 1})
		if m.upTo(1, "the transient flag") == 1 {
			p.Rules = append(p.Rules, problem.Transient{Label: name, Resource: r})
		}
		m.addTerm(problem.Overuse{Resource: r}, m.next("the weight"))
	}
}

func (m *model) readMachines() {
	p := m.problem
	count, room := m.count("machines", source.MaxHosts, 1)
	if count == 0 {
		m.fail("the number of machines must be 1 or more")
	}
	row := make([]int32, 0, room)
	for h := 0; h < count && m.err == nil; h++ {
		m.within("machine", h)
		host := problem.Host{Name: "m" + strconv.Itoa(h), Cost: 1, Labels: map[string]string{}}
		host.Labels[neighborhoodLabel] = "n" + strconv.FormatInt(m.next("the neighborhood"), 10)
		host.Labels[locationLabel] = "l" + strconv.FormatInt(m.next("the location"), 10)
		host.Capacity, host.SoftCapacity = m.quantities("a capacity"), m.quantities("a safety capacity")
		for row = row[:0]; len(row) < count && m.err == nil; {
			row = append(row, int32(m.next("a move cost")))
		}
		m.routes.add(row)
		p.Hosts = append(p.Hosts, host)
	}
}

func (m *model) quantities(what string) []int64 {
	quantities := make([]int64, len(m.problem.Resources))
	for r := range quantities {
		quantities[r] = m.next(what)
	}
	return quantities
}

func (m *model) readServices() {
	count, room := m.count("services", source.MaxVMs, 2)
	m.services = make([]service, 0, room)
	for s := 0; s < count && m.err == nil; s++ {
		m.within("service", s)
		read := service{spread: m.upTo(math.MaxInt32, "the spread")}
		for left := m.next("the number of dependencies"); left > 0 && m.err == nil; left-- {
			read.needs = append(read.needs, m.upTo(count-1, "a dependency"))
		}
		slices.Sort(read.needs)
		read.needs = slices.Compact(read.needs)
		m.services = append(m.services, read)
	}
}

func (m *model) readProcesses() {
	p := m.problem
	count, room := m.count("processes", source.MaxVMs, len(p.Resources)+2)
	if count > 0 && len(m.services) == 0 {
		m.fail("the model has processes, but no service")
	}
	p.VMs = make([]problem.VM, 0, room)
	for vm := 0; vm < count && m.err == nil; vm++ {
		m.within("process", vm)
		s := &m.services[m.upTo(len(m.services)-1, "the service")]
		s.processes = append(s.processes, problem.VMID(vm))
		demand := m.quantities("a requirement")
		p.VMs = append(p.VMs, problem.VM{Name: "p" + strconv.Itoa(vm), Demand: demand, MoveCost: float64(m.next("the move cost"))})
	}
}

func (m *model) readBalances() {
	count, _ := m.count("balance costs", source.MaxResources, 4)
	last := len(m.problem.Resources) - 1
	for b := 0; b < count && m.err == nil; b++ {
		m.within("balance cost", b)
		first, second := m.upTo(last, "the first resource"), m.upTo(last, "the second resource")
		target := m.next("the target")
		m.addTerm(problem.Imbalance{Resource: first, Other: second, Ratio: float64(target)}, m.next("the weight"))
	}
}

// addServiceRules returns the processes of each service that has several.
func (m *model) addServiceRules() (groups [][]problem.VMID) {
	p := m.problem
	for i, s := range m.services {
		if len(s.processes) == 0 {
			continue
		}
		label := "s" + strconv.Itoa(i)
		if len(s.processes) > 1 {
			groups = append(groups, s.processes)
			p.Rules = append(p.Rules, problem.Apart{Label: label, VMs: s.processes})
		}
		if s.spread > 1 {
			p.Rules = append(p.Rules, problem.Spread{Label: label, VMs: s.processes, Min: s.spread, Per: locationLabel})
		}
		for _, needed := range s.needs {
			if needed != i {
				p.Rules = append(p.Rules, problem.Depends{
					Label: label + " on s" + strconv.Itoa(needed), VMs: s.processes, Others: m.services[needed].processes, Per: neighborhoodLabel,
				})
			}
		}
	}
	return groups
}
