package bench

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

const bestFile = "best.csv"

// published is a row of best.csv.
type published struct {
	known, heuristic float64
	proven           bool
}

type folderFile struct {
	path string
	// best is nil for a file with no published results.
	best *published
}

// BenchmarkFolder runs every solver on a folder of your own.
func BenchmarkFolder(b *testing.B) {
	folder := os.Getenv("STOWAGE_INSTANCES")
	if folder == "" {
		b.Skip("set STOWAGE_INSTANCES to a folder of instances")
	}
	files := findFiles(b, folder, cmp.Or(os.Getenv("STOWAGE_MATCH"), "*"))
	for _, entry := range catalog.All() {
		b.Run(entry.Solver.Name(), func(b *testing.B) { measureAll(b, entry.Solver, files, options(b, time.Second)) })
	}
}

// measureAll times one pass over the files, without reading them, and reports totals. With -v it also
// lists the result for each.
func measureAll(b *testing.B, s solvers.Solver, files []folderFile, o solvers.Options) {
	require.NotEmpty(b, files, "no instance matches")
	b.ReportAllocs()
	var sums totals
	for b.Loop() {
		first := sums == nil
		sums = totals{}
		for _, file := range files {
			b.StopTimer()
			p := load(b, file.path)
			b.StartTimer()
			r, err := solvers.Solve(b.Context(), s, p, o)
			requireAnswer(b, err)
			sums.add(hostsOn(p, r), r, file.best)
			sums["slowest-ms"] = max(sums["slowest-ms"], 1000*r.Elapsed.Seconds())
			if first && testing.Verbose() {
				b.Logf("%s: %s %v in %v", file.path, r.Status, r.Goals, r.Elapsed.Round(time.Millisecond))
			}
		}
	}
	b.ReportMetric(100*(1-sums["bound"]/max(1, sums["hosts"])), "gap-%")
	for unit, sum := range sums {
		b.ReportMetric(sum, unit)
	}
}

// totals holds a sum for each metric.
type totals map[string]float64

// count lists the unit even if it never holds, so that a zero is reported.
func (t totals) count(unit string, holds bool) {
	t[unit] += 0
	if holds {
		t[unit]++
	}
}

func (t totals) add(hosts float64, r *solvers.Result, best *published) {
	// Only the first goal's bound holds for every placement.
	bound := 0.0
	if first := r.Goals[0]; first.Name == problem.Hosts.Name() {
		bound = max(0, first.Bound)
	}
	t["instances"]++
	t["hosts"] += hosts
	t["bound"] += bound
	t.count("proved-optimal", r.Status == solvers.Optimal)
	t.count("unsolved", !r.Status.Complete())
	if best == nil {
		return
	}
	t["compared"]++
	t["best-known"] += best.known
	t["best-heuristic"] += best.heuristic
	t.count("worse-than-heuristic", hosts > best.heuristic || !r.Status.Complete())
	t.count("bound-above-known", bound > best.known)
	if best.proven && r.Status.Complete() {
		t["hosts-above-proven"] += hosts - best.known
	}
}

// findFiles passes over hidden files and the notes that collections of instances come with.
func findFiles(tb testing.TB, folder, pattern string) []folderFile {
	var files []folderFile
	byFolder := map[string]map[string]*published{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path, name := filepath.Join(folder, relative), entry.Name()
		hidden := relative != "." && strings.HasPrefix(name, ".")
		switch {
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir():
			byFolder[path] = readBest(tb, filepath.Join(path, bestFile))
			return nil
		case hidden || name == bestFile || slices.Contains([]string{"README", "LICENSE"}, strings.ToUpper(stem(name))):
			return nil
		}
		matches, err := filepath.Match(pattern, name)
		if matches {
			files = append(files, folderFile{path: path, best: byFolder[filepath.Dir(path)][stem(name)]})
		}
		return err
	})
	require.NoError(tb, err, folder)
	return files
}

// readBest returns the results by instance, or nil if there is no such file.
func readBest(tb testing.TB, path string) map[string]*published {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil
	}
	rows := readCSV(tb, path)
	results := map[string]*published{}
	for i, row := range rows[1:] {
		cell := func(column string) string {
			require.Contains(tb, rows[0], column, "%s lacks a column", path)
			return row[slices.Index(rows[0], column)]
		}
		number := func(column string) float64 {
			value, err := strconv.ParseFloat(cell(column), 64)
			require.NoError(tb, err, "%s, line %d", path, i+2)
			return value
		}
		results[cell("instance")] = &published{
			known: number("best_known"), heuristic: number("best_heuristic"), proven: strings.EqualFold(cell("proven"), "true"),
		}
	}
	return results
}

func TestEachFileIsComparedWithItsOwnFoldersResults(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "sub"), 0o755))
	for name, text := range map[string]string{
		"a_0.vbp": "", "a_1.vbp": "", "README.md": "", "sub/a_0.vbp": "",
		"sub/best.csv": "instance,best_known,lower_bound,proven,best_heuristic\na_0,7,7,true,9\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	assert.Len(t, findFiles(t, folder, "*"), 3)
	assert.Equal(t, []folderFile{
		{path: filepath.Join(folder, "a_0.vbp")},
		{path: filepath.Join(folder, "sub", "a_0.vbp"), best: &published{known: 7, heuristic: 9, proven: true}},
	}, findFiles(t, folder, "*_0.vbp"))
}

func TestTotals(t *testing.T) {
	result := func(status solvers.Status, bound float64) *solvers.Result {
		return &solvers.Result{Status: status, Goals: []solvers.GoalValue{{Name: "hosts", Bound: bound}}}
	}
	sums := totals{}
	sums.add(10, result(solvers.Feasible, 8), &published{known: 7, heuristic: 9, proven: true})
	sums.add(5, result(solvers.Optimal, 5), &published{known: 6, heuristic: 6})
	sums.add(2, result(solvers.Partial, 1), nil)
	assert.Equal(t, totals{
		"instances": 3, "hosts": 17, "bound": 14, "proved-optimal": 1, "unsolved": 1, "compared": 2, "best-known": 13,
		"best-heuristic": 15, "worse-than-heuristic": 1, "bound-above-known": 1, "hosts-above-proven": 3,
	}, sums)
}
