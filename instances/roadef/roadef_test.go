package roadef_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/roadef"
	"github.com/stowage-solver/stowage/problem"
)

const (
	model = "1\n1 10\n3\n0 0 9 4 0 1 1\n0 1 9 4 2 0 0\n1 1 9 4 2 0 0\n2\n2 0\n1 1 0\n3\n0 5 7\n0 3 1\n1 2 1\n0\n1 10 100\n"
	start = "0 1 0\n"
)

// save writes the texts as the files 0, 1, ... of a new folder.
func save(t testing.TB, texts ...string) (folder string) {
	folder = t.TempDir()
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), []byte(text), 0o600))
	}
	return folder
}

func read(t *testing.T, texts ...string) *problem.Problem {
	instance, err := instances.Load(nil, save(t, texts...))
	require.NoError(t, err)
	return instance.Problem
}

func TestCostAndRulesAreTheContests(t *testing.T) {
	const machines, processes = 6, 8
	random, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for instances := 0; instances < 40; {
		c, initial := randomContest(random, machines, processes), draw(random, processes, machines)
		if !c.feasible(initial, initial) {
			continue
		}
		instances++
		original := read(t, c.model(), line(initial))
		var file bytes.Buffer
		require.NoError(t, problemfile.WriteYAML(&file, original))
		converted := read(t, file.String())
		for range 30 {
			end := append([]int{}, initial...)
			for range random.IntN(4) {
				end[random.IntN(processes)] = random.IntN(machines)
			}
			verdicts[c.feasible(initial, end)]++
			for _, p := range []*problem.Problem{original, converted} {
				hosts, err := roadef.ReadSolution("solution", []byte(line(end)), p)
				require.NoError(t, err)
				verdict, err := problem.Check(p, p.Place(hosts))
				require.NoError(t, err)
				require.Equal(t, c.feasible(initial, end), verdict.Complete(), "%s%v to %v", c.model(), initial, end)
				require.Equal(t, float64(c.cost(initial, end)), p.Goals[0].Value(p, p.Place(hosts)), "%s%v to %v", c.model(), initial, end)
			}
		}
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 200)
}

func TestOrderAndLineBreaksMeanNothing(t *testing.T) {
	p := read(t, model, start)
	assert.Equal(t, []string{"m2", "p2", "total"}, []string{p.Hosts[2].Name, p.VMs[2].Name, p.Goals[0].Name()})
	assert.False(t, p.Plannable())
	for _, separator := range []string{" ", "\n", "\r\n\r\n", "\t"} {
		respaced := func(text string) string { return "\ufeff" + strings.Join(strings.Fields(text), separator) }
		assert.Equal(t, p, read(t, respaced(start), respaced(model)))
		assert.Equal(t, p, read(t, respaced(model), respaced(start)))
	}
}

func TestMachinesWithEqualRoutesShareADomain(t *testing.T) {
	terms := read(t, model, start).Goals[0].(*problem.Weighted).Terms
	assert.Equal(t, &problem.RouteCost{Per: "route", Domains: []string{"d0", "d1"}, Costs: [][]float64{{0, 1}, {2, 0}}}, terms[3].Goal)
}

func TestPackingInstancesAreNotTakenForModels(t *testing.T) {
	const vbp = "2\n1 1\n4\n1 0 2\n0 1 3\n1 1 1\n0 0 1\n"
	instance, err := instances.Load(nil, save(t, vbp))
	require.NoError(t, err)
	assert.Equal(t, "vbp", instance.Format)
	_, err = instances.Load(nil, save(t, vbp, vbp))
	assert.ErrorContains(t, err, "not one problem")
}

func TestEveryCutOfAModelIsRefusedWithItsPlace(t *testing.T) {
	for end := 1; end < strings.LastIndex(model, " "); end++ {
		_, err := instances.Load(nil, save(t, start, model[:end]))
		require.Error(t, err)
		assert.Regexp(t, `1:\d+:\d+: the file ends before .*: is it cut off\?`, err.Error(), model[:end])
	}
}

func TestBadFiles(t *testing.T) {
	for message, files := range map[string][]string{
		"also name the file with its initial assignment":                     {model},
		"together with its model":                                            {start},
		"0: the file is empty":                                               {"", start},
		"a second ROADEF model":                                              {model, model},
		"but here are 3":                                                     {model, start, start},
		"1:1:3: the file ends after 2 machines":                              {model, "0 1"},
		"1:1:1: the file ends after 0 machines":                              {model, ""},
		"1:1:7: the file goes on":                                            {model, "0 1 0 1"},
		"1:2:1: the machine of process 1 is 3: the limit is 2":               {model, "0\n3 0"},
		"0:16:1: the model goes on":                                          {model + "5", start},
		"0:12:1: the service of process 1 is 2":                              {strings.Replace(model, "0 3 1", "2 3 1", 1), start},
		`0:11:3: a requirement of process 0 must be a whole number, not "x"`: {strings.Replace(model, "0 5 7", "0 x 7", 1), start},
		"the limit is 2147483647":                                            {strings.Replace(model, "0 5 7", "0 99999999999999999999 7", 1), start},
	} {
		_, err := instances.Load(nil, save(t, files...))
		assert.ErrorContains(t, err, message)
	}
}

func TestSolutionHasAHostForEveryVM(t *testing.T) {
	p := read(t, model, start)
	var file strings.Builder
	assert.ErrorContains(t, roadef.WriteSolution(&file, p, p.Place([]problem.HostID{2, problem.NoHost, 0})), "p1 has no host")
	require.NoError(t, roadef.WriteSolution(&file, p, p.Place([]problem.HostID{2, 1, 0})))
	assert.Equal(t, "2 1 0\n", file.String())
}

func BenchmarkRead5000Machines50000Processes(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	folder := save(b, randomContest(random, 5000, 50_000).model(), line(draw(random, 50_000, 5000)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := instances.Load(nil, folder)
		require.NoError(b, err)
	}
}
