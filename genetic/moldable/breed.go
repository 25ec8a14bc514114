package moldable

import (
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/problem"
)

const (
	// hostsTried is how many hosts are drawn in search of room for a new VM.
	hostsTried = 12
	// mostMutations limits the work of one child, so that a run ends promptly.
	mostMutations = 2000
	// slack is the most fitness that a mutation may lose and still be kept.
	slack = 0.03
)

// breeder holds the paper's operators.
type breeder struct {
	*cluster
	seed         *genome
	mutationOnly bool
	// crowded marks the hosts on which a crossover is not performed.
	crowded []bool
}

// Create returns the seed, mutated for all but the first.
func (b *breeder) Create(index int, random *rand.Rand) *genome {
	b.load(b.seed)
	if index > 0 {
		b.mutateMany(random)
	}
	return b.save(b.seed)
}

func (b *breeder) Breed(head, tail *genome, random *rand.Rand) *genome {
	b.load(head)
	if !b.mutationOnly {
		b.cross(head, tail, random.IntN(len(b.services)))
	}
	b.mutateMany(random)
	return b.save(head, tail)
}

func (*breeder) Evaluate(g *genome) genetic.Fitness { return g.fitness }

// cross gives the services from the cut onwards the VMs that they have in tail, except on the hosts
// that this would overload. It then mends their rates. If it cannot, the cluster stays as head.
func (b *breeder) cross(head, tail *genome, cut int) {
	var differing []int
	for j := cut; j < len(b.services); j++ {
		if !b.matches(&b.services[j], tail.rows[j]) {
			differing = append(differing, j)
		}
	}
	breach := b.breach()
	b.load(&genome{rows: slices.Concat(head.rows[:cut], tail.rows[cut:])})
	for _, h := range b.active {
		b.crowded[h] = slices.Min(b.freeOn(h)) < 0
	}
	for _, j := range differing {
		for _, g := range tail.rows[j].genes {
			if b.loose(g.vm) && (b.crowded[g.host] || b.state.InBreach(b.state.UnitOf(g.vm))) {
				b.stop(g.vm)
			}
		}
	}
	for _, j := range differing {
		for _, g := range head.rows[j].genes {
			if b.crowded[g.host] {
				b.restore(g)
			}
		}
	}
	mended := true
	for _, j := range differing {
		s := &b.services[j]
		for i := len(s.running) - 1; i >= 0 && s.lack() > 0; i-- {
			b.grow(s.running[i], s.lack())
		}
		mended = mended && s.served >= s.floor
	}
	if !mended || b.breach() > breach || b.p.MaxMoves != nil && b.moved > *b.p.MaxMoves {
		b.load(head)
	}
}

// restore gives a service back a VM that it had on some host.
func (b *breeder) restore(g gene) {
	s := b.serviceOf[g.vm]
	if b.genes[g.vm].host == g.host {
		b.change(g)
	} else if g.sizedFor != asGiven {
		b.start(s, g.host, g.sizedFor)
	} else {
		b.start(s, g.host, s.Share(b.p.VMs[g.vm].Demand))
	}
}

// mutateMany tries a mutation for each active host, and keeps those that break nothing and lose little fitness.
func (b *breeder) mutateMany(random *rand.Rand) {
	for range min(len(b.active), mostMutations) {
		b.journal = b.journal[:0]
		breach, fitness := b.breach(), b.fitness()
		s := &b.services[random.IntN(len(b.services))]
		served := min(s.served, problem.FullRate)
		b.mutate(s, random)
		if after := b.breach(); s.served < served || after > breach || after == breach && b.fitness() <= fitness-slack*random.Float64() {
			b.undo(0)
		}
	}
}

// mutate shifts some of a service's rate between its VMs.
func (b *breeder) mutate(s *service, random *rand.Rand) {
	switch kind := random.IntN(4); {
	case s.lack() > 0 || len(s.running) == 0:
		b.makeUp(s, random)
	case kind == 0:
		if vm := b.draw(s, random, false); b.loose(vm) {
			b.stop(vm)
			b.makeUp(s, random)
		}
	case kind == 3:
		b.reclaim(b.draw(s, random, false), random)
	case kind == 1:
		if b.startSomewhere(s, problem.FullRate, random) {
			b.shed(s, random)
		}
	default:
		if vm := b.draw(s, random, true); b.headroom(vm) > 0 {
			// Half of the draws take all the room that there is.
			b.grow(vm, 1+random.Int64N(2*b.headroom(vm)))
		}
		b.shed(s, random)
	}
}

// reclaim stops every VM on the host of one, if their services can make up for them elsewhere.
func (b *breeder) reclaim(vm problem.VMID, random *rand.Rand) {
	mark := len(b.journal)
	for _, u := range b.state.Residents(b.genes[vm].host) {
		if vm := b.state.Members(u)[0]; b.serviceOf[vm] == nil || !b.loose(vm) {
			return
		}
	}
	// The order of residents depends on the cluster's history, which a result must not.
	for _, u := range slices.Sorted(slices.Values(b.state.Residents(b.genes[vm].host))) {
		b.stop(b.state.Members(u)[0])
	}
	for _, g := range b.journal[mark:] {
		s := b.serviceOf[g.vm]
		if b.makeUp(s, random); s.lack() > 0 {
			b.startSomewhere(s, s.lack(), random)
		}
		if s.lack() > 0 {
			b.undo(mark)
			return
		}
		b.shed(s, random)
	}
}

// makeUp starts a VM, or grows others, until the service has its rate.
func (b *breeder) makeUp(s *service, random *rand.Rand) {
	if random.IntN(2) == 0 {
		b.startSomewhere(s, s.lack(), random)
	}
	for i, first := 0, random.IntN(max(1, len(s.running))); i < len(s.running) && s.lack() > 0; i++ {
		b.grow(s.running[(first+i)%len(s.running)], s.lack())
	}
}

func (b *breeder) startSomewhere(s *service, share int64, random *rand.Rand) bool {
	for range hostsTried {
		if h := b.active[random.IntN(len(b.active))]; b.state.On(h) && b.start(s, h, share) {
			return true
		}
	}
	return false
}

// shed takes a service's surplus from a few of its VMs.
func (b *breeder) shed(s *service, random *rand.Rand) {
	for range 4 {
		if s.lack() >= 0 {
			return
		}
		vm := b.draw(s, random, false)
		before := s.served
		if b.release(vm); before-s.served > -100*s.lack() {
			return
		}
	}
}

// draw picks a running VM with a chance in proportion to its major resource, or to the inverse.
func (b *breeder) draw(s *service, random *rand.Rand, large bool) problem.VMID {
	weight := func(vm problem.VMID) float64 {
		if large {
			return float64(1 + b.size(vm)[s.major])
		}
		return 1 / float64(1+b.size(vm)[s.major])
	}
	total := 0.0
	for _, vm := range s.running {
		total += weight(vm)
	}
	total *= random.Float64()
	for _, vm := range s.running {
		if total -= weight(vm); total < 0 {
			return vm
		}
	}
	return s.running[0]
}
