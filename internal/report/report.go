// Package report writes a result as one HTML file that needs nothing else.
//
// The figures and tables are in the HTML itself, for viewers that run no scripts. The script adds
// the pictures of the hosts and the plan, and the search.
package report

import (
	"cmp"
	_ "embed"
	"io"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Page is what a report shows. Ledger, Headroom and Front may be nil.
type Page struct {
	Title    string
	Problem  *problem.Problem
	Result   *solvers.Result
	Ledger   *export.Ledger
	Headroom *headroom.Report
	// Front lists answers that trade one goal for another. Result is the chosen one of them.
	Front []*solvers.Result
}

var (
	//go:embed page.js
	sharedScript string
	//go:embed hosts.js
	hostsScript string
	//go:embed gantt.js
	ganttScript string
	//go:embed front.js
	frontScript string
	//go:embed search.js
	searchScript string
)

// view is what page.html is filled with.
type view struct {
	frame
	Summary  summary
	Cautions cautions
	Fleet    fleetTables
	Services *serviceTable
	Plan     planTables
	Front    *front
	Ledger   []ledgerPart
	Data     data
}

// Write writes the page.
func Write(w io.Writer, page Page) error {
	f := newFleet(page.Problem, page.Result.Placement)
	return fill(w, "page.html", view{
		frame:    newFrame(cmp.Or(page.Title, "Placement report"), "", sharedScript+hostsScript+ganttScript+frontScript+searchScript),
		Summary:  summarise(page, f),
		Cautions: cautionsOf(page),
		Fleet:    f.tables(),
		Services: f.services(),
		Plan:     planOf(page.Problem, page.Result),
		Front:    frontOf(page),
		Ledger:   ledgerOf(page.Ledger),
		Data:     dataOf(page, f),
	})
}
