package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

func TestAReplayPageIsSmallForAnyLengthAndKeepsNamesAsText(t *testing.T) {
	const name = "<script>alert(1)</script>"
	for _, steps := range []int{1, 301, simulate.MaxSteps} {
		s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: &problem.Problem{}, Step: 300}, Loads: []simulate.Load{{First: steps}}}
		run := &simulate.Outcome{Policy: name, Timeline: make([]simulate.Point, steps)}
		var page strings.Builder
		require.NoError(t, report.WriteReplay(&page, name, render.Replay{Scenario: s, Model: "sound", Runs: []*simulate.Outcome{run}}))
		assert.Less(t, page.Len(), 50_000)
		assert.Equal(t, 4, strings.Count(page.String(), `<path class="series`))
		assert.NotContains(t, page.String(), "<script")
		assert.NotContains(t, page.String(), "NaN")
	}
}
