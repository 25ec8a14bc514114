package problem

// skewCounter is both the tracker and the gate of a [Skew]. Its value sums, over the domains that a VM
// has arrived in, by how much each holds more than the fewest plus the greatest skew.
type skewCounter struct {
	*skewShape
	// counted and arrived are keyed by domain.
	counted, arrived tally
	// levels is by the number of counted VMs that a domain holds.
	levels []skewLevel
	fewest int
	// over is the number of domains that add to the value.
	over, value int64
}

// skewLevel counts the domains that hold some number of VMs, and those of them that a VM has arrived in.
type skewLevel struct{ domains, entered int32 }

func (shape *skewShape) start() *skewCounter {
	return &skewCounter{skewShape: shape, levels: []skewLevel{{domains: int32(shape.domains)}}}
}

func (c *skewCounter) add(vm VMID, h HostID, sign int32) {
	if h == NoHost || !c.hosts.Has(h) {
		return
	}
	role, domain := c.roles[vm], c.per.of[h]
	held, arrived := c.counted.count(domain), c.arrived.count(domain)
	c.charge(int(held), arrived > 0, -1)
	if role.counted {
		c.counted, held = c.counted.add(domain, sign), held+sign
	}
	if role.judged && h != c.problem.Home(vm) {
		c.arrived, arrived = c.arrived.add(domain, sign), arrived+sign
	}
	c.charge(int(held), arrived > 0, 1)

	switch {
	case c.domains == 0:
	case int(held) < c.fewest:
		c.over += c.enteredAt(c.fewest + c.most)
		c.value += c.over
		c.fewest--
	case c.levels[c.fewest].domains == 0:
		c.fewest++
		c.value -= c.over
		c.over -= c.enteredAt(c.fewest + c.most)
	}
}

// charge counts a domain in, or with a sign of -1 out.
func (c *skewCounter) charge(held int, entered bool, sign int32) {
	if held == len(c.levels) {
		c.levels = append(c.levels, skewLevel{})
	}
	c.levels[held].domains += sign
	if !entered {
		return
	}
	c.levels[held].entered += sign
	if excess := held - c.fewest - c.most; excess > 0 {
		c.over += int64(sign)
		c.value += int64(sign) * int64(excess)
	}
}

func (c *skewCounter) enteredAt(held int) int64 {
	if held >= len(c.levels) {
		return 0
	}
	return int64(c.levels[held].entered)
}

func (c *skewCounter) Apply(vm VMID, from, to HostID) {
	c.add(vm, from, -1)
	c.add(vm, to, 1)
}

func (c *skewCounter) Delta(vm VMID, from, to HostID) int64 {
	before := c.value
	c.Apply(vm, from, to)
	after := c.value
	c.Apply(vm, to, from)
	return after - before
}

func (c *skewCounter) Admits(vm VMID, from, to HostID) bool {
	if !c.roles[vm].judged {
		return true
	}
	c.add(vm, from, -1)
	defer c.add(vm, from, 1)
	return c.hosts.Has(to) && c.admitsTo(vm, c.per.of[to])
}

func (c *skewCounter) admitsTo(vm VMID, domain int32) bool {
	held := int(c.counted.count(domain))
	if c.roles[vm].counted {
		held++
	}
	return held-c.fewest <= c.most
}
