// Package wbf has the consolidation policies of Vila's thesis (2022), as parts for package loop:
// overload by forecast, WPSP selection and MDG placement.
package wbf

import (
	"context"
	"strings"

	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/forecast"
	"github.com/stowage-solver/stowage/simulate/loop"
)

const (
	// Interval is the steps between the thesis's decisions to migrate, and how far its forecasts look.
	Interval = 6
	// window is the samples that a correlation sees.
	window = 30
)

// Names lists the thesis's policies.
func Names() []string { return []string{"wpsp", "bb-neopro", "wf", "wbf"} }

var forecasters = map[string]forecast.Forecaster{
	"forecast": forecast.Bollinger{Then: forecast.Prophet{}},
	"neopro":   forecast.Bollinger{Then: forecast.NeuralProphet{}},
	"prophet":  forecast.Prophet{},
	"holt":     forecast.HoltWinters{},
}

// Named returns a new policy for one of [Names], or for an OVERLOAD-SELECTION[-PLACEMENT] that has
// at least one part from here: the overloads forecast, neopro, prophet and holt, the selection wpsp,
// or the placement mdg. The former decide every [Interval] steps, and the latter in every step.
func Named(name string) (simulate.Policy, bool) {
	l := &loop.Loop{Label: name, Interval: Interval, Selection: &WPSP{}, Placement: LargestFirst{}}
	switch name {
	case "wpsp":
		l.Overload, l.Placement = &Forecast{Forecaster: forecast.Last{}}, MDG{}
	case "bb-neopro":
		l.Overload, l.Selection = &Forecast{Forecaster: forecasters["neopro"]}, loop.MMT{}
	case "wf":
		l.Overload = &Forecast{Forecaster: forecasters["prophet"]}
	case "wbf":
		l.Overload = &Forecast{Forecaster: forecasters["forecast"]}
	default:
		if l = fromParts(name); l == nil {
			return nil, false
		}
	}
	return Policy(l), true
}

// fromParts returns nil for a name that is unknown, or that package loop knows.
func fromParts(name string) *loop.Loop {
	overload, rest, _ := strings.Cut(name, "-")
	selection, placement, named := strings.Cut(rest, "-")
	if !named {
		placement = "pabfd"
	}
	l := &loop.Loop{
		Label: name, Overload: loop.NamedOverload(overload, false),
		Selection: loop.NamedSelection(selection), Placement: loop.NamedPlacement(placement),
	}
	ours := false
	if forecaster, known := forecasters[overload]; known {
		l.Overload, ours = &Forecast{Forecaster: forecaster}, true
	}
	if selection == "wpsp" {
		l.Selection, ours = &WPSP{}, true
	}
	if placement == "mdg" {
		l.Placement, ours = MDG{}, true
	}
	if !ours || l.Overload == nil || l.Selection == nil || l.Placement == nil {
		return nil
	}
	return l
}

// Policy makes a policy of a loop. If its selection is a [WPSP], that is shown every step's traffic.
func Policy(l *loop.Loop) simulate.Policy {
	if selection, listens := l.Selection.(*WPSP); listens {
		return listening{l, selection}
	}
	return l
}

type listening struct {
	*loop.Loop
	selection *WPSP
}

func (p listening) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	p.selection.record(c.Traffic)
	return p.Loop.Decide(ctx, c)
}
