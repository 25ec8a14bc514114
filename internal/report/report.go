// Package report writes a result as one HTML file that needs nothing else.
//
// The figures and tables are in the HTML itself, for viewers that run no scripts. The script adds
// the pictures of the hosts and the plan, and the search.
package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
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
	//go:embed page.html
	markup string
	//go:embed page.css
	styleSheet string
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

	// A browser turns CRLF into LF before it checks a digest, and a checkout may have CRLF.
	style  = strings.ReplaceAll(styleSheet, "\r", "")
	script = strings.ReplaceAll(sharedScript+hostsScript+ganttScript+frontScript+searchScript, "\r", "")

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"text":  printable.Text,
		"whole": render.Whole,
	}).Parse(markup))
)

// view is what page.html is filled with.
type view struct {
	Title, Policy string
	Style         template.CSS
	Script        template.JS
	Summary       summary
	Cautions      cautions
	Fleet         fleetTables
	Services      *serviceTable
	Plan          planTables
	Front         *front
	Ledger        []ledgerPart
	Data          data
}

// Write writes the page.
func Write(w io.Writer, page Page) error {
	f := newFleet(page.Problem, page.Result.Placement)
	out := bufio.NewWriterSize(w, 1<<16)
	err := layout.Execute(out, view{
		Title:    cmp.Or(page.Title, "Placement report"),
		Policy:   "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + digest(style) + "; script-src " + digest(script),
		Style:    template.CSS(style),
		Script:   template.JS(script),
		Summary:  summarise(page, f),
		Cautions: cautionsOf(page),
		Fleet:    f.tables(),
		Services: f.services(),
		Plan:     planOf(page.Problem, page.Result),
		Front:    frontOf(page),
		Ledger:   ledgerOf(page.Ledger),
		Data:     dataOf(page, f),
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// digest is the source by which a Content-Security-Policy allows exactly this inline text.
func digest(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
