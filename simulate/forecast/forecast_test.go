package forecast_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/stowage-solver/stowage/simulate/forecast"
)

func ExampleHoltWinters() {
	fmt.Printf("%.0f\n", forecast.HoltWinters{Period: 3}.Forecast([]float64{10, 50, 20, 13, 53, 23}, 3))
	// Output: [16 56 26]
}

func TestKnownSeries(t *testing.T) {
	line := func(i float64) float64 { return 10 + i/2 }
	wave := func(i float64) float64 { return line(i) + 5*math.Sin(2*math.Pi*i/7) }
	bend := func(i float64) float64 { return 30 + math.Abs(i-0.4*59) }
	for name, c := range map[string]struct {
		forecast.Forecaster
		series func(float64) float64
		within float64
	}{
		"Holt line":          {forecast.HoltWinters{}, line, 1e-9},
		"Holt-Winters wave":  {forecast.HoltWinters{Period: 7}, wave, 1e-9},
		"Prophet wave":       {forecast.Prophet{}, wave, 0.01},
		"Prophet bend":       {forecast.Prophet{Period: -1}, bend, 0.3},
		"NeuralProphet bend": {forecast.NeuralProphet{}, bend, 0.01},
		"NeuralProphet wave": {forecast.NeuralProphet{Lags: 2}, wave, 0.01},
	} {
		values := make([]float64, 66)
		for i := range values {
			values[i] = c.series(float64(i))
		}
		assert.InDeltaSlice(t, values[60:], c.Forecast(values[:60], 6), c.within, name)
	}
}

func TestBollinger(t *testing.T) {
	bands, series := forecast.Bollinger{Window: 3, Width: 2}, []float64{1, 3, 5, 4}
	lower, upper := bands.Bands(series)
	assert.Equal(t, []float64{-1, -1, -1, 2}, lower)
	assert.Equal(t, []float64{7, 7, 7, 6}, upper)
	assert.Equal(t, []float64{6, 6}, bands.Forecast(series, 2))
}

func TestAnyHistoryGivesBoundedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range []forecast.Forecaster{
		forecast.Last{}, forecast.HoltWinters{Period: 4}, forecast.Prophet{}, forecast.NeuralProphet{},
		forecast.NeuralProphet{Lags: 3}, forecast.Bollinger{Then: forecast.Prophet{}},
	} {
		for n := range 40 {
			history := make([]float64, n)
			for i := range history {
				history[i] = float64(random.IntN(3))
			}
			before, future := slices.Clone(history), f.Forecast(history, n%4)
			require.Equal(t, before, history)
			require.Len(t, future, n%4)
			for _, value := range future {
				require.True(t, math.Abs(value) < 100, "%T gives %g after %v", f, value, history)
			}
		}
	}
}

// The cases hold what Prophet 1.3.0 forecasts for windows of hosts' load.
func TestProphetAgainstTheLibrary(t *testing.T) {
	folder := os.Getenv("STOWAGE_DATA")
	if folder == "" {
		t.Skip("STOWAGE_DATA does not name a folder with traces/prophet-cases.json")
	}
	data, err := os.ReadFile(filepath.Join(folder, "traces", "prophet-cases.json"))
	require.NoError(t, err)
	var file struct{ Cases []struct{ Y, Yhat []float64 } }
	require.NoError(t, json.Unmarshal(data, &file))
	require.NotEmpty(t, file.Cases)
	var gaps []float64
	for i, c := range file.Cases {
		gap := math.Abs(stat.Mean(forecast.Prophet{}.Forecast(c.Y, len(c.Yhat)), nil)-stat.Mean(c.Yhat, nil)) / slices.Max(c.Y)
		// A shorter window can be almost interpolated, and then has more than one optimum.
		if gaps = append(gaps, gap); len(c.Y) >= 30 {
			assert.Less(t, gap, 0.002, "case %d", i)
		}
	}
	slices.Sort(gaps)
	t.Logf("gaps in the mean forecast: %.4f", gaps)
	assert.Less(t, gaps[len(gaps)*9/10], 0.01)
}
