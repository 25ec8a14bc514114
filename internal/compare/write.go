package compare

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/solvers"
)

// WriteText writes the runs, and then the totals.
func (c *Comparison) WriteText(w io.Writer) error {
	runs := [][]string{{"INSTANCE", "SOLVER", "STATUS", "GOAL", "SEED", "VALUE", "BOUND", "GAP", "HOSTS", "MOVES", "TIME"}}
	for _, run := range c.Runs {
		goal := run.Goal
		figures := []string{"-", "-", "-", "-", "-"}
		if run.Status != Failed {
			figures = []string{render.Amount(goal.Name, goal.Value), render.Amount(goal.Name, goal.Bound), render.Gap(goal),
				render.Whole(run.Hosts), render.Whole(run.Moves)}
		}
		row := append([]string{run.Instance, run.Solver, string(run.Status), goal.Name, fmt.Sprint(run.Seed)}, figures...)
		if row = append(row, milliseconds(run.Elapsed)); run.Why != "" {
			row = append(row, run.Why)
		}
		runs = append(runs, row)
	}
	if err := render.Aligned(w, "llllrrrrrrr", runs); err != nil {
		return err
	}
	totals := [][]string{{"SOLVER", "RUNS", "COMPLETE", "BEST", "HOSTS", "MEAN GAP", "MOVES", "TIME"}}
	for _, t := range c.Totals {
		hosts, gap, moves := "-", "-", "-"
		if t.Summed {
			hosts, gap, moves = render.Whole(t.Hosts), render.Gap(solvers.GoalValue{Value: 1, Bound: 1 - t.Gap}), render.Whole(t.Moves)
		}
		totals = append(totals, []string{
			t.Solver, render.Whole(t.Runs), render.Whole(t.Complete), render.Whole(t.Best), hosts, gap, moves, milliseconds(t.Elapsed),
		})
	}
	const heading = "\nTotals (hosts, gap and moves cover the cases that the solvers all completed: %s of %s)\n"
	if _, err := fmt.Fprintf(w, heading, render.Whole(c.Shared), render.Whole(c.Totals[0].Runs)); err != nil {
		return err
	}
	return render.Aligned(w, "lrrrrrrr", totals)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1fms", d.Seconds()*1000) }

// runRecord and totalRecord are the rows of JSON and CSV. A figure that is not known is nil.
type runRecord struct {
	Instance string         `json:"instance"`
	Solver   string         `json:"solver"`
	Seed     uint64         `json:"seed"`
	Status   solvers.Status `json:"status"`
	Goal     string         `json:"goal"`
	Value    *float64       `json:"value"`
	Bound    *float64       `json:"bound"`
	Gap      *float64       `json:"gap"`
	Hosts    *float64       `json:"hosts"`
	Moves    *float64       `json:"moves"`
	Unplaced *float64       `json:"unplaced"`
	Seconds  float64        `json:"seconds"`
	Why      string         `json:"why,omitempty"`
}

type totalRecord struct {
	Solver   string   `json:"solver"`
	Runs     int      `json:"runs"`
	Complete int      `json:"complete"`
	Best     int      `json:"best"`
	Gap      *float64 `json:"gap"`
	Hosts    *float64 `json:"hosts"`
	Moves    *float64 `json:"moves"`
	Seconds  float64  `json:"seconds"`
}

func figure[N int | float64](known bool, n N) *float64 {
	if !known || math.IsInf(float64(n), 0) || math.IsNaN(float64(n)) {
		return nil
	}
	return new(float64(n))
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

func (c *Comparison) records() ([]runRecord, []totalRecord) {
	runs, totals := make([]runRecord, len(c.Runs)), make([]totalRecord, len(c.Totals))
	for i, r := range c.Runs {
		answered := r.Status != Failed
		runs[i] = runRecord{
			Instance: r.Instance, Solver: r.Solver, Seed: r.Seed, Status: r.Status, Goal: r.Goal.Name,
			Value: figure(answered, r.Goal.Value), Bound: figure(answered, r.Goal.Bound), Gap: figure(answered, r.Goal.Gap()),
			Hosts: figure(answered, r.Hosts), Moves: figure(answered, r.Moves), Unplaced: figure(answered, r.Unplaced),
			Seconds: seconds(r.Elapsed), Why: r.Why,
		}
	}
	for i, t := range c.Totals {
		totals[i] = totalRecord{
			Solver: t.Solver, Runs: t.Runs, Complete: t.Complete, Best: t.Best,
			Gap: figure(t.Summed, t.Gap), Hosts: figure(t.Summed, t.Hosts), Moves: figure(t.Summed, t.Moves), Seconds: seconds(t.Elapsed),
		}
	}
	return runs, totals
}

// WriteJSON writes one object.
func (c *Comparison) WriteJSON(w io.Writer) error {
	runs, totals := c.records()
	return printable.WriteJSON(w, struct {
		Version     int           `json:"version"`
		Interrupted bool          `json:"interrupted"`
		Runs        []runRecord   `json:"runs"`
		Shared      int           `json:"shared_cases"`
		Totals      []totalRecord `json:"totals"`
	}{1, len(c.Runs) < c.Planned, runs, c.Shared, totals})
}

// WriteCSV writes one table, whose first column tells the runs from the totals.
func (c *Comparison) WriteCSV(w io.Writer) error {
	runs, totals := c.records()
	const header = "row instance solver seed status goal value bound gap hosts moves unplaced seconds runs complete best why"
	rows, text := [][]string{strings.Fields(header)}, render.CSVText
	for _, r := range runs {
		rows = append(rows, []string{
			"run", text(r.Instance), text(r.Solver), fmt.Sprint(r.Seed), string(r.Status), text(r.Goal), number(r.Value), number(r.Bound),
			number(r.Gap), number(r.Hosts), number(r.Moves), number(r.Unplaced), number(&r.Seconds), "", "", "", text(r.Why),
		})
	}
	for _, t := range totals {
		rows = append(rows, []string{
			"total", "", text(t.Solver), "", "", "", "", "", number(t.Gap), number(t.Hosts), number(t.Moves), "", number(&t.Seconds),
			strconv.Itoa(t.Runs), strconv.Itoa(t.Complete), strconv.Itoa(t.Best), "",
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func number(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
