package plan

import "github.com/stowage-solver/stowage/problem"

// ration is a [problem.Ration], whose ledgers are by host from the first on. A target that keeps it
// leaves them nothing to order, unless a VM parks.
type ration struct {
	resource int
	first    int32
}

func (b *books) addRations() {
	for r := range b.model.Rations {
		b.rations = append(b.rations, ration{r.Resource, int32(len(b.ledgers))})
		for h, most := range r.Most {
			b.ledgers = append(b.ledgers, ledger{start: level{free: most}, host: problem.HostID(h), resource: r.Resource, rule: -1})
		}
	}
}

// rationed appends what a VM takes of a host's rations, which is nothing on its own.
func (b *books) rationed(claims []claim, vm problem.VMID, h problem.HostID) []claim {
	p := b.model.Problem
	for _, r := range b.rations {
		if quantity := p.VMs[vm].Demand[r.resource]; quantity > 0 && h != p.Home(vm) {
			claims = append(claims, claim{r.first + int32(h), level{free: quantity}})
		}
	}
	return claims
}
