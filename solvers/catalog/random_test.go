package catalog_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/catalog"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

var (
	seeds       = flag.Uint64("seeds", 240, "how many random problems to solve")
	firstSeed   = flag.Uint64("first-seed", 1000, "the number of the first random problem")
	solverNames = flag.String("solvers", "", "the solvers to try, with commas between (default all)")
	work        = flag.Int64("work", 100_000, "the work of each stage of auto and search, or 0 for their default")
	highsEvery  = flag.Uint64("highs-every", 5, "give the solvers that need HiGHS only one problem in so many")
)

// onceWrong has the seeds on which some solver has been at fault.
var onceWrong = []uint64{
	solvertest.ServiceSeeds + 1042, solvertest.ServiceSeeds + 1084, // The bounds of a partial answer assumed a complete one.
	3787, solvertest.ArrivalSeeds + 2948, // A floor of bnb outlived the values of the earlier goals that it assumed.
	3689,                             // VMs that start together, in a group that does not, may part.
	solvertest.CellSeeds + 12322,     // A VM beside a pinned one may change its cells.
	solvertest.FragmentSeeds + 26484, // In a sum, fragments weigh less once a VM is left out.
	solvertest.TenantSeeds + 43165,   // One move of a group broke a rule until another ended.
}

// tally counts how a solver has fared.
type tally struct {
	catalog.Entry
	statuses         map[solvers.Status]int
	refusals, faults int
	spent            time.Duration
}

// chosenSolvers leaves out those that need HiGHS where there is none, except in CI or if they are named.
func chosenSolvers(t *testing.T) (tallies []*tally) {
	_, noHiGHS := exec.LookPath("highs")
	add := func(entry catalog.Entry) {
		switch entry.Solver.(type) {
		case auto.Solver:
			entry.Solver = auto.Solver{Work: *work}
		case search.Solver:
			entry.Solver = search.Solver{Work: *work}
		}
		tallies = append(tallies, &tally{Entry: entry, statuses: map[solvers.Status]int{}})
	}
	for _, entry := range catalog.All() {
		switch {
		case *solverNames != "":
			if strings.Contains(","+*solverNames+",", ","+entry.Solver.Name()+",") {
				add(entry)
			}
		case entry.NeedsHiGHS() && noHiGHS != nil && os.Getenv("CI") != "true":
			t.Logf("%s is left out: %v", entry.Solver.Name(), noHiGHS)
		default:
			add(entry)
		}
	}
	if *solverNames != "" {
		require.Len(t, tallies, strings.Count(*solverNames, ",")+1, "-solvers has a name that is not in the catalog")
	}
	return tallies
}

// verify turns a panic into a fault, so that a long run names its seed and goes on.
func (c *tally) verify(ctx context.Context, trial *solvertest.Trial) (err error) {
	began := time.Now()
	defer func() {
		c.spent += time.Since(began)
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			c.faults++
		}
	}()
	r, err := trial.Verify(ctx, c.Solver)
	switch {
	case err != nil:
	case r == nil:
		c.refusals++
	default:
		c.statuses[r.Status]++
	}
	return err
}

// The long run is: go test ./solvers/catalog -v -timeout 0 -run TestRandomProblems -seeds 100000 -first-seed 0 -highs-every 1
func TestRandomProblems(t *testing.T) {
	require.NotZero(t, *highsEvery)
	tallies := chosenSolvers(t)
	for n := *firstSeed; n < *firstSeed+*seeds; n++ {
		seed := solvertest.MixedSeed(n)
		trial := solvertest.NewTrial(seed)
		for _, c := range tallies {
			if c.NeedsHiGHS() && n%*highsEvery != 0 {
				continue
			}
			if err := c.verify(t.Context(), trial); err != nil {
				t.Errorf("%s on problem %d (seed %d): %v", c.Solver.Name(), n, seed, err)
			}
		}
	}
	table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "solver\toptimal\tfeasible\tpartial\tinfeasible\trefused\tfaults\ttime\t")
	for _, c := range tallies {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%v\t\n", c.Solver.Name(), c.statuses[solvers.Optimal], c.statuses[solvers.Feasible],
			c.statuses[solvers.Partial], c.statuses[solvers.Infeasible], c.refusals, c.faults, c.spent.Round(time.Millisecond))
		if !c.NeedsHiGHS() && *seeds >= 200 {
			assert.NotEmpty(t, c.statuses, "%s answers nothing", c.Solver.Name())
		}
	}
	require.NoError(t, table.Flush())
}

func TestSeedsThatWereOnceWrong(t *testing.T) {
	tallies := chosenSolvers(t)
	for _, seed := range onceWrong {
		trial := solvertest.NewTrial(seed)
		for _, c := range tallies {
			assert.NoError(t, c.verify(t.Context(), trial), "%s on seed %d", c.Solver.Name(), seed)
		}
	}
}
