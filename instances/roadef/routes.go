package roadef

import (
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// routes is the matrix of the costs of moves between machines, with each distinct row held once.
type routes struct {
	rows     [][]int32
	rowOf    []int32
	distinct intern.Table
	key      []byte
}

// add appends the row of the next machine.
func (r *routes) add(row []int32) {
	r.key = intern.Append(r.key[:0], row...)
	id, isNew := r.distinct.ID(r.key)
	if isNew {
		r.rows = append(r.rows, slices.Clone(row))
	}
	r.rowOf = append(r.rowOf, id)
}

// goal states the matrix over domains of machines that have equal rows and equal columns, and labels
// the hosts with them.
func (r *routes) goal(hosts []problem.Host) *problem.RouteCost {
	var domains intern.Table
	var firsts []int
	domainOf := make([]int32, len(hosts))
	for h := range hosts {
		r.key = intern.Append(r.key[:0], r.rowOf[h])
		for _, row := range r.rows {
			r.key = intern.Append(r.key, row[h])
		}
		var isNew bool
		if domainOf[h], isNew = domains.ID(r.key); isNew {
			firsts = append(firsts, h)
		}
	}
	goal := &problem.RouteCost{Per: routeLabel}
	for domain, from := range firsts {
		costs := make([]float64, len(firsts))
		for i, to := range firsts {
			costs[i] = float64(r.rows[r.rowOf[from]][to])
		}
		goal.Domains, goal.Costs = append(goal.Domains, "d"+strconv.Itoa(domain)), append(goal.Costs, costs)
	}
	for h, domain := range domainOf {
		hosts[h].Labels[routeLabel] = goal.Domains[domain]
	}
	return goal
}
