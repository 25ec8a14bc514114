package roadef_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// contest is an instance in the contest's own terms, judged by its rules with nothing of the problem package.
type contest struct {
	transient, loadWeight      []int
	neighborhood, location     []int
	capacity, safety, moveCost [][]int
	spread                     []int
	needs                      [][]int
	service, processCost       []int
	requirement                [][]int
	// balances have two resources, a target and a weight. weights are of process, service and machine moves.
	balances [][]int
	weights  []int
}

func draw(random *rand.Rand, count, below int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = random.IntN(below)
	}
	return numbers
}

// randomContest gives the machines a few kinds of row and of column in the matrix of move costs.
func randomContest(random *rand.Rand, machines, processes int) contest {
	const resources, kinds = 3, 3
	services := processes * 2 / 3
	c := contest{
		transient: draw(random, resources, 2), loadWeight: draw(random, resources, 4),
		neighborhood: draw(random, machines, 2), location: draw(random, machines, 3),
		service: draw(random, processes, services), processCost: draw(random, processes, 9), weights: draw(random, 3, 5),
	}
	rowKind, columnKind, costs := draw(random, machines, kinds), draw(random, machines, kinds), draw(random, kinds*kinds, 4)
	for m := range machines {
		c.capacity = append(c.capacity, []int{15 + random.IntN(20), 15 + random.IntN(20), 15 + random.IntN(20)})
		c.safety, c.moveCost = append(c.safety, draw(random, resources, 15)), append(c.moveCost, make([]int, machines))
		for to := range machines {
			c.moveCost[m][to] = costs[rowKind[m]*kinds+columnKind[to]]
		}
	}
	for range processes {
		c.requirement = append(c.requirement, draw(random, resources, 12))
	}
	sizes := make([]int, services)
	for _, s := range c.service {
		sizes[s]++
	}
	for _, size := range sizes {
		c.spread, c.needs = append(c.spread, random.IntN(size+1)), append(c.needs, draw(random, random.IntN(4)/3, services))
	}
	for range random.IntN(3) {
		c.balances = append(c.balances, append(draw(random, 2, resources), draw(random, 2, 4)...))
	}
	return c
}

func line(parts ...[]int) string {
	return strings.Trim(fmt.Sprint(slices.Concat(parts...)), "[]") + "\n"
}

func (c contest) model() string {
	var text strings.Builder
	section := func(count int, row func(i int) string) {
		fmt.Fprintln(&text, count)
		for i := range count {
			text.WriteString(row(i))
		}
	}
	section(len(c.transient), func(r int) string { return line([]int{c.transient[r], c.loadWeight[r]}) })
	section(len(c.location), func(m int) string {
		return line([]int{c.neighborhood[m], c.location[m]}, c.capacity[m], c.safety[m], c.moveCost[m])
	})
	section(len(c.spread), func(s int) string { return line([]int{c.spread[s], len(c.needs[s])}, c.needs[s]) })
	section(len(c.service), func(p int) string { return line(c.service[p:p+1], c.requirement[p], c.processCost[p:p+1]) })
	section(len(c.balances), func(b int) string { return line(c.balances[b]) })
	return text.String() + line(c.weights)
}

// use sums a resource over the processes that are on a machine in any of the assignments.
func (c contest) use(m, r int, assignments ...[]int) (sum int) {
	for p := range c.service {
		if slices.ContainsFunc(assignments, func(a []int) bool { return a[p] == m }) {
			sum += c.requirement[p][r]
		}
	}
	return sum
}

func (c contest) feasible(start, end []int) bool {
	for m := range c.location {
		for r, capacity := range c.capacity[m] {
			if c.use(m, r, end) > capacity || c.transient[r] == 1 && c.use(m, r, start, end) > capacity {
				return false
			}
		}
	}
	onMachine, inNeighborhood, inLocation, locations := map[[2]int]bool{}, map[[2]int]bool{}, map[[2]int]bool{}, map[int]int{}
	for p, s := range c.service {
		m := end[p]
		if onMachine[[2]int{s, m}] {
			return false
		}
		if !inLocation[[2]int{s, c.location[m]}] {
			locations[s]++
		}
		onMachine[[2]int{s, m}], inNeighborhood[[2]int{s, c.neighborhood[m]}], inLocation[[2]int{s, c.location[m]}] = true, true, true
	}
	for p, s := range c.service {
		lacking := func(needed int) bool { return !inNeighborhood[[2]int{needed, c.neighborhood[end[p]]}] }
		if locations[s] < c.spread[s] || slices.ContainsFunc(c.needs[s], lacking) {
			return false
		}
	}
	return true
}

func (c contest) cost(start, end []int) (cost int) {
	for m := range c.location {
		for r, weight := range c.loadWeight {
			cost += weight * max(0, c.use(m, r, end)-c.safety[m][r])
		}
		free := func(r int) int { return c.capacity[m][r] - c.use(m, r, end) }
		for _, b := range c.balances {
			cost += b[3] * max(0, b[2]*free(b[0])-free(b[1]))
		}
	}
	moved := make([]int, len(c.spread))
	for p, s := range c.service {
		if cost += c.weights[2] * c.moveCost[start[p]][end[p]]; start[p] != end[p] {
			cost += c.weights[0] * c.processCost[p]
			moved[s]++
		}
	}
	return cost + c.weights[1]*slices.Max(moved)
}
