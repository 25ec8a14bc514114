package render

import (
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/solvers"
)

// fleet shows what to keep, buy and retire, if any host is on offer.
func (pg *page) fleet(result *solvers.Result) {
	fleet := resultfile.FleetOf(pg.p, result)
	if fleet == nil {
		return
	}
	rows := [][]string{{"TYPE", "KEEP", "BUY", "RETIRE", "COST"}}
	shown := pg.shown(len(fleet.Types), mostHosts)
	for _, t := range fleet.Types[:shown] {
		rows = append(rows, []string{t.Name, Whole(t.Keep), Whole(t.Buy), Whole(t.Retire), decimal(t.Cost)})
	}
	pg.line()
	pg.table("lrrrr", rows)
	pg.more(len(fleet.Types) - shown)
	text := "Cost: " + decimal(fleet.CostAfter)
	if saving := fleet.Saving(); fleet.CostBefore > 0 {
		change := "saves " + decimal(saving)
		if saving < 0 {
			change = "adds " + decimal(-saving)
		}
		share := 100 * math.Abs(saving) / fleet.CostBefore
		text = fmt.Sprintf("Cost: %s before, %s after, which %s (%.1f%%)", decimal(fleet.CostBefore), decimal(fleet.CostAfter), change, share)
	}
	if !math.IsInf(fleet.Bound, 0) {
		text += "; the bound is " + decimal(fleet.Bound)
	}
	pg.line(text)
}
