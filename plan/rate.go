package plan

import "github.com/stowage-solver/stowage/problem"

// service is a [problem.Service] with the ledger of what it serves beyond what it must.
type service struct {
	problem.Service
	ledger int32
}

// addServices adds a ledger for each service. One that starts short of its rate must keep what it has.
func (b *books) addServices(from problem.Placement) {
	p := b.model.Problem
	for index, rule := range p.Rules {
		rule, is := rule.(problem.Service)
		if !is {
			continue
		}
		if b.serviceOf == nil {
			b.serviceOf = make([]*service, len(p.VMs))
		}
		s := &service{rule, int32(len(b.ledgers))}
		for _, vm := range s.VMs {
			b.serviceOf[vm] = s
		}
		surplus := max(0, s.Served(p, from)-problem.FullRate)
		b.ledgers = append(b.ledgers, ledger{start: level{free: surplus}, service: s, rule: index})
	}
}

// serving appends what a VM serves at one size beyond what it serves at a smaller one, or at nil.
func (b *books) serving(claims []claim, vm problem.VMID, size, beyond []int64) []claim {
	if b.serviceOf == nil || b.serviceOf[vm] == nil {
		return claims
	}
	s := b.serviceOf[vm]
	share := s.Share(size)
	if beyond != nil {
		share -= s.Share(beyond)
	}
	if share == 0 {
		return claims
	}
	return append(claims, claim{s.ledger, level{free: share}})
}

// crowded reports whether a ledger is a service's, with too many takers to look at after each deposit.
func (b *books) crowded(id int32) bool {
	const mostTakers = 64
	return b.ledgers[id].service != nil && len(b.ledgers[id].takers) > mostTakers
}

// smaller returns the size that has the less of each resource.
func smaller(a, b []int64) []int64 {
	size := make([]int64, len(a))
	for r := range size {
		size[r] = min(a[r], b[r])
	}
	return size
}
