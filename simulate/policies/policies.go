// Package policies names every policy, and runs several side by side.
package policies

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/auto"
	"github.com/stowage-solver/stowage/simulate/hsdp"
	"github.com/stowage-solver/stowage/simulate/loop"
	"github.com/stowage-solver/stowage/simulate/wbf"
)

// Default is the name of Stowage's own policy.
const Default = "auto"

const lean = "auto-lean"

// The parts of the four-step loop. A name without a placement has PABFD.
var (
	overloads  = []string{"thr", "mad", "iqr", "lr", "lrr", "forecast", "neopro", "prophet", "holt"}
	selections = []string{"mmt", "mu", "mc", "rs", "wpsp"}
	placements = []string{"ff", "mdg"}
)

// Names lists every policy, the default first.
func Names() []string {
	names := slices.Concat([]string{Default, lean, "static"}, wbf.Names(), hsdp.Names())
	for _, overload := range overloads {
		for _, selection := range selections {
			names = append(names, overload+"-"+selection)
			for _, placement := range placements {
				names = append(names, overload+"-"+selection+"-"+placement)
			}
		}
	}
	return names
}

// Help says in a few lines which names there are.
func Help() string {
	list := func(names []string) string { return strings.Join(names, ", ") }
	return fmt.Sprintf(`The policies are %s, auto-lean, static, %s,
%s,
and OVERLOAD-SELECTION[-PLACEMENT], such as lr-mmt, from these parts:
  OVERLOAD   %s
  SELECTION  %s
  PLACEMENT  pabfd (the default), %s`, Default, list(wbf.Names()), list(hsdp.Names()), list(overloads), list(selections), list(placements))
}

// Named returns a new policy, whose name may be in any letter case. With cloudSimQuirks, the
// four-step loop behaves as CloudSim's does, for a run in that model.
func Named(name string, cloudSimQuirks bool) (simulate.Policy, error) {
	lower := strings.ToLower(name)
	if lower == Default || lower == lean {
		return &auto.Policy{Lean: lower == lean}, nil
	}
	if policy, known := wbf.Named(lower); known {
		return policy, nil
	}
	if policy, known := hsdp.Named(lower); known {
		return policy, nil
	}
	if policy, known := loop.Named(lower, cloudSimQuirks); known {
		return policy, nil
	}
	if nearest, found := suggest.Nearest(lower, Names()); found {
		return nil, fmt.Errorf("unknown policy %q: did you mean %q?\n%s", name, nearest, Help())
	}
	return nil, fmt.Errorf("unknown policy %q\n%s", name, Help())
}

// Model is a world in which to replay a scenario, such as [simulate.Run].
type Model func(context.Context, *simulate.Scenario, simulate.Policy) (*simulate.Outcome, error)

// Compare replays one scenario under each policy, on all cores. It returns the outcomes of those that
// finished, in the order given, and the error of the first that did not.
func Compare(ctx context.Context, model Model, s *simulate.Scenario, policies ...simulate.Policy) ([]*simulate.Outcome, error) {
	outcomes, failures := make([]*simulate.Outcome, len(policies)), make([]error, len(policies))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, policy := range policies {
		cores <- struct{}{}
		running.Go(func() {
			defer func() { <-cores }()
			if failures[i] = ctx.Err(); failures[i] == nil {
				outcomes[i], failures[i] = model(ctx, s, policy)
			}
		})
	}
	running.Wait()
	return slices.DeleteFunc(outcomes, func(o *simulate.Outcome) bool { return o == nil }), cmp.Or(failures...)
}
