package search

// These were chosen on generated instances and on public ones outside the reported sample.
const (
	// A weight that rises is multiplied by weightGrowth, and gains weightStep of its base.
	weightGrowth, weightStep = 1.6, 0.3
	// fadeEvery is the number of rises, for each open host, after which all weights fade.
	fadeEvery = 5
	// A unit that has moved rests for restMin steps, and up to restSpan more.
	restMin, restSpan = 2, 3
	// kickEvery is the number of steps without progress after which a unit is forced past the rules.
	kickEvery = 1000

	// A step looks at all open hosts if they are at most scanAll, and otherwise at scanSome.
	scanAll, scanSome = 300, 32
	// quickStep is the work after which a step on a crowded host takes the best that it has.
	quickStep = 4000
	// insertScan is the number of hosts that a unit from the pool looks at.
	insertScan = 100
	// pairShare of the steps also exchange pairs, on hosts with at most pairLimit units.
	// In a small fleet single units offer too few exchanges, so at pairHosts all steps do.
	pairShare, pairLimit, pairHosts = 0.15, 12, 30

	// fullMovePrice is what a migration counts in a repair, in mean units of overload. The price
	// falls as repairs fail, since the goals before moves come first.
	fullMovePrice = 3
	// briskEffort is the effort past which closing a host matters more than a short plan.
	briskEffort = 64
	// rivalWeight is how much harder a unit is to place if it has a rival for each host.
	rivalWeight = 20

	// workPerUnit is the work that a first try at repair gets for each unit that it must place.
	// Each failure multiplies it by up to budgetGrowth.
	workPerUnit, budgetGrowth = 30_000, 2
)
