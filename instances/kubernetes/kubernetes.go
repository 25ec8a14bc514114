// Package kubernetes reads what kubectl exports of a cluster: nodes become hosts, and pods become
// VMs with the rules that the scheduler and the eviction API apply to them.
package kubernetes

import (
	"errors"
	"regexp"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

const exportCommand = "kubectl get nodes,pods,pdb,pv,pvc,ns,csinodes -A -o json"

// The refusals that [export.Options.Allow] lifts.
const (
	allowUnmanaged = "unmanaged"
	allowLocalData = "local-data"
	allowAnnotated = "annotated"
	allowBudget    = "budget"
	allowNotReady  = "not-ready"
	allowTolerant  = "tolerates-cordon"
	allowUnsized   = "unsized"
	allowPartial   = "partial"
)

// Allowances lists the kinds of refusal that [export.Options.Allow] can lift.
func Allowances() []string {
	return []string{allowUnmanaged, allowLocalData, allowAnnotated, allowBudget, allowNotReady, allowTolerant, allowUnsized, allowPartial}
}

var (
	firstKey = regexp.MustCompile(`^(?:[\s\[{-]|#.*\n)*"?(?:apiVersion|kind|[iI]tems|metadata|selfLink|resourceVersion)"?\s*:`)
	apiKey   = regexp.MustCompile(`\b(?:apiVersion|resourceVersion|[sS]pec|allocatable)"?\s*:`)
)

// Recognize reports whether any of the files holds Kubernetes objects.
func Recognize(files []source.File) bool { return slices.ContainsFunc(files, holdsObjects) }

func holdsObjects(f source.File) bool { return firstKey.Match(f.Head) && apiKey.Match(f.Head) }

// Read turns the files of one export into a problem, and accounts for every object in them.
func Read(files []source.File, o export.Options) (*problem.Problem, *export.Ledger, error) {
	return ReadPriced(files, o, nil)
}

// ReadPriced is [Read] with a catalogue, if not nil, that prices the nodes and offers new ones.
func ReadPriced(files []source.File, o export.Options, catalogue *offer.Catalogue) (*problem.Problem, *export.Ledger, error) {
	ledger := &export.Ledger{}
	c, err := load(files, ledger)
	if err != nil {
		return nil, nil, err
	}
	m := &model{cluster: c, options: o, catalogue: catalogue, ledger: ledger, problem: &problem.Problem{Platform: export.Kubernetes}}
	if err := m.build(); err != nil {
		if _, placed := errors.AsType[*source.Error](err); placed {
			return nil, nil, err
		}
		return nil, nil, source.Errorf(c.file, 0, "%v", err)
	}
	return m.problem, ledger, nil
}
