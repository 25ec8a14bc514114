package heuristics

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// offer is a set of hosts that are nearly alike.
type offer struct {
	hosts []problem.HostID
	// cost is that of each, and above 0.
	cost float64
	// kind is shared by the offers that differ only in their pools.
	kind int32
	// size is how many hosts it had before any was taken.
	size int
}

func (o offer) with(hosts []problem.HostID) offer {
	o.hosts, o.size = hosts, len(hosts)
	return o
}

// left returns the share of its hosts that are not yet taken.
func (o offer) left() float64 { return float64(len(o.hosts)) / float64(o.size) }

// offersOf groups hosts, ever more coarsely until the groups are few enough for a linear program.
func offersOf(m *problem.Model, goal int, hosts []problem.HostID, pools []problem.Pool) []offer {
	cost := func(h problem.HostID) float64 {
		if goal < 0 {
			return 1
		}
		form := &m.Goals[goal]
		if form.Usage != nil {
			return float64(form.On[h] + form.Usage[h])
		}
		return float64(form.On[h])
	}
	natives := make([]int, m.Hosts())
	for _, h := range m.Problem.Current {
		if h != problem.NoHost {
			natives[h]++
		}
	}
	hosts = slices.Clone(hosts)
	slices.SortStableFunc(hosts, func(a, b problem.HostID) int { return cmp.Compare(natives[b], natives[a]) })

	const mostOffers = 1000
	var offers []offer
	var key []byte
	for fineness := 100.0; offers == nil || len(offers) > mostOffers; fineness /= 4 {
		offers = []offer{}
		var kinds, table intern.Table
		for _, h := range hosts {
			key = intern.Append(key[:0], int(fineness*math.Log1p(cost(h))), int(m.Problem.Hosts[h].State))
			for _, room := range m.Room(h) {
				key = intern.Append(key, int(fineness*math.Log1p(float64(room))))
			}
			inPools := int64(0)
			if fineness > 1 {
				key, inPools = intern.Append(key, m.CellCount(h)), problem.PoolsOf(pools, h)
			}
			kind, _ := kinds.ID(key)
			id, isNew := table.ID(intern.Append(key[:0], int64(kind), inPools))
			if isNew {
				offers = append(offers, offer{kind: kind})
			}
			offers[id].hosts = append(offers[id].hosts, h)
		}
	}
	for i := range offers {
		offers[i].cost, offers[i].size = cost(offers[i].hosts[0])+1e-9, len(offers[i].hosts)
	}
	return offers
}
