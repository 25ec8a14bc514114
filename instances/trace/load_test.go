package trace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
)

func load(t *testing.T, text string) (*trace.Trace, error) {
	path := filepath.Join(t.TempDir(), "a.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return trace.Load(path)
}

func TestFormatsGiveTheSamePercentages(t *testing.T) {
	for name, text := range map[string]string{
		"PlanetLab": "10\n20\n30\n",
		"Google":    "10 1\n20 1\n30 1\n",
		"Azure":     "0,a,1,90,10\n300,a,1,90,20\n600,a,1,90,30\n",
		"Alibaba":   "m_1,0,5,1,,,1,1,1\nm_1,10,15,1,,,1,1,1\nm_1,300,20,1,,,1,1,1\nm_1,600,30,1,,,1,1,1\n",
		"table":     "time,vm,cpu\n0,a,10%\n300,a,20%\n600,a,30%\n",
		"Alibaba, headed and with a gap": "machine_id,time_stamp,cpu_util_percent,a,b,c,d,e,f\n" +
			"m_1,0,10,1,,,1,1,1\nm_1,10,,1,,,1,1,1\nm_1,300,20,1,,,1,1,1\nm_1,600,30,1,,,1,1,1\n",
		"shuffled":     "time,vm,cpu\n0,a,10%\n600,a,30%\n300,a,20%\n",
		"midnight":     "time,vm,cpu\n23:55,a,10%\n00:00,a,20%\n00:05,a,30%\n",
		"newest first": "time,vm,cpu\n10:10,a,30%\n10:05,a,20%\n10:00,a,10%\n",
		"saved table":  "\ufeffUsage\r\n\r\nVM;Time;CPU %\r\na;2024-03-01 10:00;10,0\r\na;2024-03-01 10:05;20\r\n\r\na;2024-03-01 10:10;30\r\n",
	} {
		loaded, err := load(t, text)
		require.NoError(t, err, name)
		_, percent, err := loaded.Percentages()
		require.NoError(t, err, name)
		assert.Equal(t, [][]float32{{10, 20, 30}}, percent, name)
	}
}

func TestLivesCoverTheStepsThatTheyTouch(t *testing.T) {
	for text, want := range map[string][][]float32{
		"vmid,cpu,mem,at,lt\n0,4,16,0,200\n1,2,4,400,300\n":                 {{100, 0, 0}, {0, 100, 100}},
		"May\n\nLT;At;VMID;CPU;Mem\n200;0;0;4;16\n300,0;400;1;2;4\n":        {{100, 0, 0}, {0, 100, 100}},
		"a,s,d,0,600,90,25,80,Unknown,2,4\nb,s,d,300,600,9,5,8,x,>24,>64\n": {{25, 25}, {0, 5}},
	} {
		loaded, err := load(t, text)
		require.NoError(t, err)
		_, percent, err := loaded.Percentages()
		require.NoError(t, err)
		assert.Equal(t, want, percent)
	}
}

const gwaHeader = "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tCPU usage [MHZ];\tCPU usage [%];\t" +
	"Memory capacity provisioned [KB]\r\n"

func TestBitbrainsAndMaternaKeepTheirSizes(t *testing.T) {
	for rows, want := range map[string][]float32{
		// Two samples share the first step, the second has none, and the last is above the size.
		"1000;\t1;\t2000;\t100;\t5;\t1024\n1010;\t1;\t2000;\t300;\t15;\t1024\n1598;\t1;\t2000;\t2100;\t105;\t1024\n": {200, 200, 2100},
		// Materna gives no capacity.
		"31.01.2016 23:55:00;1;0;50;2,5;1024\n01.02.2016 00:00:00;1;0;100;5,0;1024\n": {50, 100},
	} {
		loaded, err := load(t, gwaHeader+rows)
		require.NoError(t, err)
		s, err := loaded.Scenario(nil)
		require.NoError(t, err)
		assert.Equal(t, []int64{2000, 1 << 20}, s.Problem.VMs[0].Demand)
		assert.InDeltaSlice(t, want, s.Loads[0].CPU, 0.01)
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{
		"10\n20\n", "10 1\n", "0,a,1,90,10\n300,a,1,90,20\n", "m_1,0,5,1,,,1,1,1\n", "time,vm,cpu\n23:55,a,10%\n00:00,a,20%\n",
		"vmid,cpu,mem,at,lt\n0,4,16,0,200\n", "a,s,d,0,600,90,25,80,Unknown,2,4\n", gwaHeader + "1000;1;2000;100;5;1024\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := load(t, text)
		if err != nil {
			return
		}
		if s, err := loaded.Scenario(nil); err == nil {
			assert.NotEmpty(t, s.Problem.Hosts)
		}
	})
}

func TestBadInputNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"time,vm,cpu\n0,a,1\nsoon,a,1\n":                 "a.csv:3",
		"time,vm,cpu\n0,a,1\n300,a,5%\n":                 "both percentages and quantities",
		"vmid,cpu,mem,at,lt\n0,4,16,0,1e14\n":            "above the limit",
		"vmid,cpu,mem,at,lt\n0,4,16,0,1\n1,4,x\n":        "a.csv:3",
		"time,vm,cpu\n00:00,a,1\n00:05,a,1\n23:55,a,1\n": "cross midnight",
		"time,vm,cpu\n23:50,a,1\n23:55,a,1\n00:00,b,1\n": "cross midnight",
		"time,vm,cpu\n0,,1\n":                            "has no name",
		gwaHeader + "0;1\n":                              "a.csv:2",
		"1\nNaN\n":                                       "a.csv:2",
		"time,vm,cpu\n45352.4167,a,1\n45352.4201,a,1\n":  "dates as days",
		"0,a,1,90,10\n\"3,000\",a,1,90,20\n":             "separator of thousands",
		"hello\n":                                        "no known kind of trace",
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
	}
}
