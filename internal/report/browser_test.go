package report_test

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
)

var pictures = flag.String("pictures", "", "a folder for each page's screenshots, light and dark, and its PDF")

func startChromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs chromium on PATH")
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

// tab is a report that is open in the browser.
type tab struct {
	t   *testing.T
	ctx context.Context

	mutex sync.Mutex
	// events are the requests, console messages and exceptions so far.
	events []string
}

// open loads a page. When the test ends, it must have asked for nothing else and logged nothing.
func open(t *testing.T, browser context.Context, page report.Page) *tab {
	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(html(t, page)), 0o600))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String()
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	tb := &tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, tb.record))
	tb.do(chromedp.EmulateViewport(1160, 900), chromedp.Navigate(address))
	t.Logf("loaded in %.0f ms", evaluate[float64](tb, "performance.now()"))
	if *pictures != "" {
		tb.photograph(filepath.Join(*pictures, filepath.Base(t.Name())))
	}
	t.Cleanup(func() { assert.Equal(t, []string{address}, tb.recorded()) })
	return tb
}

func (tb *tab) record(event any) {
	tb.mutex.Lock()
	defer tb.mutex.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		tb.events = append(tb.events, event.Request.URL)
	case *log.EventEntryAdded:
		tb.events = append(tb.events, event.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		tb.events = append(tb.events, fmt.Sprint("console.", event.Type))
	case *runtime.EventExceptionThrown:
		tb.events = append(tb.events, event.ExceptionDetails.Exception.Description)
	}
}

func (tb *tab) recorded() []string {
	tb.mutex.Lock()
	defer tb.mutex.Unlock()
	return tb.events
}

func (tb *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	require.NoError(tb.t, chromedp.Do(tb.ctx, steps...))
}

func evaluate[T any](tb *tab, expression string) T {
	value, err := chromedp.Run(tb.ctx, chromedp.Evaluate[T](expression))
	require.NoError(tb.t, err)
	return value
}

func (tb *tab) count(selector string) int {
	return evaluate[int](tb, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func (tb *tab) found() string {
	return evaluate[string](tb, `document.getElementById("found").innerText`)
}

func (tb *tab) search(query string) string {
	evaluate[bool](tb, `{ const box = document.getElementById("search"); box.value = ""; box.focus(); true }`)
	tb.do(chromedp.KeyEvent(query))
	return tb.found()
}

// click presses the mouse just inside the top left corner of the first match.
func (tb *tab) click(selector string) {
	corner := evaluate[[2]float64](tb, fmt.Sprintf("{ const box = document.querySelector(%q).getBoundingClientRect(); [box.x, box.y] }", selector))
	tb.do(chromedp.MouseClickXY(corner[0]+8, corner[1]+8))
}

func (tb *tab) emulate(media, scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(tb.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features})
	require.NoError(tb.t, err)
}

func (tb *tab) photograph(stem string) {
	save := func(suffix string, capture chromedp.Action[[]byte]) {
		picture, err := chromedp.Run(tb.ctx, capture)
		require.NoError(tb.t, err)
		require.NoError(tb.t, os.WriteFile(stem+suffix, picture, 0o644))
	}
	for _, scheme := range []string{"dark", "light"} {
		tb.emulate("", scheme)
		save("-"+scheme+".png", chromedp.FullScreenshot(100))
	}
	save(".pdf", chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
}

func TestInChromium(t *testing.T) {
	browser := startChromium(t)

	t.Run("small", func(t *testing.T) {
		tb := open(t, browser, solved(t, small()))
		assert.Contains(t, tb.search("WEB-1"), "Moves from beta to alpha")
		assert.Contains(t, tb.found(), "migrate web-1 beta → alpha (at 0s, takes 30s")
		tb.click("#found button")
		assert.Contains(t, tb.found(), "beta host, freed\nBefore: cpu 30%. After: off.\nLeave: web-1")
		assert.Contains(t, tb.search("absent"), "No VM or host")

		tb.click("#fleet svg")
		assert.Contains(t, tb.found(), "alpha host, in use\nBefore: cpu 30%. After: cpu 90%.")
	})

	t.Run("cells", func(t *testing.T) {
		tb := open(t, browser, shifted())
		assert.Contains(t, tb.search("web-1"), "Moves from alpha[1] to alpha[0]")
		assert.Contains(t, tb.found(), "migrate web-1 alpha[1] → alpha[0]")
		assert.Contains(t, tb.search("alpha"), "Cell 0 Before: cpu 50%. After: cpu 100%.\nHolds: web-0, web-1\n")
		assert.Contains(t, tb.found(), "Cell 1 Before: cpu 50%. After: cpu 0%.")
		assert.Contains(t, tb.found(), "Stay: web-0\nChange cells: web-1")
		assert.Equal(t, 2, tb.count("#fleet path.cell"))
		assert.Contains(t, evaluate[string](tb, `document.getElementById("goals").innerText`), "10 × fragments for cpu 6\t10\t0")
	})

	t.Run("themes", func(t *testing.T) {
		tb := open(t, browser, solved(t, small()))
		ink := func() string { return evaluate[string](tb, "getComputedStyle(document.body).color") }
		tb.emulate("", "light")
		light := ink()
		tb.emulate("", "dark")
		assert.NotEqual(t, light, ink())
		tb.click("#theme")
		assert.Equal(t, light, ink())
		tb.click("#theme")
		tb.emulate("print", "dark")
		assert.Equal(t, light, ink())
	})

	t.Run("example", func(t *testing.T) {
		page := example(t)
		tb := open(t, browser, page)
		assert.Equal(t, 6, tb.count("#fleet svg"), "three zones, before and after")
		assert.Equal(t, 1, tb.count("#gantt path.critical"))
		assert.Contains(t, evaluate[string](tb, "document.body.innerText"), page.Headroom.Summary)
	})

	t.Run("front", func(t *testing.T) {
		assert.Equal(t, 3, open(t, browser, tradeOff(t)).count("#front-chart circle"))
	})

	t.Run("hostile", func(t *testing.T) {
		tb := open(t, browser, hostile(t))
		assert.Contains(t, tb.search("img"), "web-1"+markup)
		assert.Contains(t, tb.search("alpha"), "alpha"+markup)
		assert.Contains(t, tb.search("huge"), "Left out")
		assert.Zero(t, tb.count("img"))
		assert.Equal(t, markup+" · Stowage", evaluate[string](tb, "document.title"))
	})

	t.Run("new", func(t *testing.T) {
		p := small()
		p.Current, p.VMs[0].Pinned = nil, false
		tb := open(t, browser, solved(t, p))
		assert.Contains(t, tb.search("web-2"), "Placed on")
		assert.Equal(t, 1, tb.count("svg"))
	})

	t.Run("long names", func(t *testing.T) {
		p := small()
		for h := range p.Hosts {
			p.Hosts[h].Name = fmt.Sprintf("london-prod-esx%d.corp.example.com", h)
		}
		labels := evaluate[string](open(t, browser, solved(t, p)), `document.querySelector("#fleet svg").textContent`)
		assert.Equal(t, "…esx0…esx1…esx2", labels)
	})

	t.Run("empty", func(t *testing.T) {
		tb := open(t, browser, solved(t, &problem.Problem{Resources: small().Resources, Hosts: small().Hosts}))
		assert.Contains(t, tb.search("beta"), "not used")
	})

	for _, hosts := range []int{300, 5000} {
		t.Run(fmt.Sprint(hosts), func(t *testing.T) {
			tb := open(t, browser, large(hosts))
			assert.Contains(t, tb.search(fmt.Sprintf("-%06d", 30*hosts-1)), fmt.Sprintf("Moves from node-%04d to node-%04d", hosts-1, hosts*2/5-1))
			assert.Contains(t, tb.search("s"), "more. Type more")
			assert.Equal(t, 7, tb.count("svg"))
			assert.Less(t, tb.count("*"), 3000)
		})
	}
}
