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
	// So it does once the price of moves has fallen to briskThrift of what it was.
	briskEffort, briskThrift = 64, 0.3
	// thriftEffort is the effort from which each failure to close one of many hosts halves that price.
	thriftEffort = 16
	// rivalWeight is how much harder a unit is to place if it has a rival for each host.
	rivalWeight = 20

	// workPerUnit is the work that a first try at repair gets for each unit that it must place.
	// Each failure multiplies it by up to budgetGrowth.
	workPerUnit, budgetGrowth = 30_000, 2

	// From leastForWindows units on, hosts close in windows, at first of firstWindow hosts in use and
	// with windowWork for each unit.
	leastForWindows, firstWindow = 15_000, 400
	windowWork                   = int64(8000)
	// With no time limit, the first round has at most mostRoundWork, and each later one half as much.
	// The stage that follows has mostStageWork.
	mostRoundWork, mostStageWork = int64(4_000_000_000), 2_000_000_000
)

// These set tempering. They were chosen on the five hardest public ROADEF instances.
const (
	// The temperature falls from hotShare to mildShare of a mean unit's score by the progress coldFrom.
	hotShare, mildShare, coldFrom = 0.18, 0.003, 0.88
	// At a firmness of 1, a mean unit's excess in every resource costs a mean unit's score. The least
	// that a host charges rises through a run from firstFirmness to lastFirmness.
	firstFirmness, lastFirmness, mostFirmness = 0.25, 3.0, 1e4
	// Prices rise or fade by these factors in each of so many reviews of a run. From the progress
	// sternFrom they only rise, and ever faster.
	priceRise, priceFade, reviews, sternFrom = 1.012, 0.993, 6000, 0.7
	// The least price is multiplied by up to sternGrowth, for as long as something is broken from then on.
	sternGrowth = 1000
	// tollShare is the share of a mean unit that any excess is charged for on top.
	tollShare = 0.07
	// Rules get a price, of at least leastRuleShare of a mean unit's score, if they refuse the share
	// refusalsToStrain of all moves and the run has leastToStrain work for each unit.
	leastRuleShare, refusalsToStrain, leastToStrain = 0.05, 0.5, 200_000

	// handSize is a power of two. A near swap is with one of the nearCards on either side.
	handSize, nearCards, triesPerHand = 1024, 72, 16 * handSize
	triesPerLook, workPerTry          = 128, 60
	// Of 256 cards, so many are suspects and residents of costly hosts. The rest come from the deck.
	dealSuspects, dealCostly = 5, 13
	// Of 256 tries, so many are near swaps, any swaps and moves. The rest go home or to a costly host.
	drawNear, drawAny, drawMove = 90, 50, 77
)
