package report_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
)

// preview is the text that a viewer without scripts shows.
func preview(t *testing.T, page report.Page) string {
	text := regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>|<[^>]*>`).ReplaceAllString(html(t, page), " ")
	return strings.Join(strings.Fields(text), " ")
}

func TestFiguresNeedNoScript(t *testing.T) {
	text := preview(t, solved(t, small()))
	for _, want := range []string{
		"3 VMs on 1 host, down from 3", "Lower bound 1, gap 0%", "1,200 → 400 saves 800 (67%)", "390 W → 190 W saves 200 W (51%)",
		"Freed 2 beta , gamma", "migrate web-1 beta -&gt; alpha", "was not checked",
	} {
		assert.Contains(t, text, want)
	}
}

func TestAnswersWithoutSteps(t *testing.T) {
	for want, change := range map[string]func(*problem.Problem){
		"Plan Nothing to do.":       func(p *problem.Problem) { p.Current = []problem.HostID{0, 0, 0} },
		"no VM runs yet":            func(p *problem.Problem) { p.Current, p.VMs[0].Pinned = nil, false },
		"No plan: a host is absent": func(p *problem.Problem) { p.NoPlan, p.Current[1] = "a host is absent", problem.NoHost },
	} {
		p := small()
		change(p)
		text := preview(t, solved(t, p))
		assert.Contains(t, text, want)
		assert.NotContains(t, text, "saves", want)
	}
}

func TestOnlyBoughtOffersShow(t *testing.T) {
	page := solved(t, small())
	page.Problem.Hosts = append(page.Problem.Hosts,
		problem.Host{Name: "wanted-1", Offer: "wanted", Capacity: []int64{10}},
		problem.Host{Name: "declined-1", Offer: "declined", Capacity: []int64{10}})
	page.Result.Placement.On = append(page.Result.Placement.On, true, false)
	assert.Contains(t, preview(t, page), "To buy 1 wanted-1")
	assert.Contains(t, preview(t, page), "Cost (none stated for 1 host)")
	assert.NotContains(t, html(t, page), "declined")
}

func TestDefaultPricesAreNoSaving(t *testing.T) {
	p := small()
	for h := range p.Hosts {
		p.Hosts[h].Cost = 1
	}
	assert.NotContains(t, preview(t, solved(t, p)), "Cost")
}

func TestFrontMarksTheChosenAnswer(t *testing.T) {
	assert.Contains(t, preview(t, tradeOff(t)), "2 (chosen) 2 1 30s")
}

func TestNamesAreEscaped(t *testing.T) {
	page := hostile(t)
	text := html(t, page)
	assert.NotContains(t, text, "<img")
	assert.NotContains(t, text, "\u202e")
	assert.Equal(t, 2, strings.Count(text, "</script>"))
	assert.Contains(t, preview(t, page), page.Result.Unplaced[0].Reason[:8])
}

func TestWriterErrorIsReturned(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	assert.ErrorIs(t, report.Write(writer, solved(t, small())), io.ErrClosedPipe)
}

func BenchmarkWrite(b *testing.B) {
	page, size := large(5000), 0
	for b.Loop() {
		size = len(html(b, page))
	}
	b.ReportMetric(float64(size)/1e6, "MB")
}
