package loop

import (
	"strings"

	"github.com/stowage-solver/stowage/simulate"
)

// Named returns a new policy for a name of the form OVERLOAD-SELECTION[-PLACEMENT], such as lr-mmt or
// thr-mc-ff, or for "static", which places by first fit and never migrates. The placement is PABFD
// unless it is named. See [Loop.CloudSimQuirks] and [LR.Unweighted] for the quirks.
func Named(name string, cloudSimQuirks bool) (simulate.Policy, bool) {
	l := &Loop{Label: name, CloudSimQuirks: cloudSimQuirks}
	if name == "static" {
		l.Placement = FirstFit{}
		return l, true
	}
	overload, rest, _ := strings.Cut(name, "-")
	selection, placement, named := strings.Cut(rest, "-")
	if !named {
		placement = "pabfd"
	}
	l.Overload, l.Selection, l.Placement = NamedOverload(overload, cloudSimQuirks), NamedSelection(selection), NamedPlacement(placement)
	if l.Overload == nil || l.Selection == nil || l.Placement == nil {
		return nil, false
	}
	return l, true
}

// NamedOverload returns thr, mad, iqr, lr or lrr with the parameter that is usual in the literature, or nil.
func NamedOverload(name string, cloudSimQuirks bool) Overload {
	return map[string]Overload{
		"thr": THR(0.8), "mad": MAD(2.5), "iqr": IQR(1.5),
		"lr":  LR{Safety: 1.2, Unweighted: cloudSimQuirks},
		"lrr": LR{Safety: 1.2, Unweighted: cloudSimQuirks, Robust: !cloudSimQuirks},
	}[name]
}

// NamedSelection returns mmt, mu, mc or rs, or nil.
func NamedSelection(name string) Selection {
	return map[string]Selection{"mmt": MMT{}, "mu": MU{}, "mc": MC{}, "rs": &RS{Seed: 1}}[name]
}

// NamedPlacement returns pabfd or ff, or nil.
func NamedPlacement(name string) Placement {
	return map[string]Placement{"pabfd": PABFD{}, "ff": FirstFit{}}[name]
}
