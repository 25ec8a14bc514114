package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/simulate"
)

// Replay is one scenario under one or more policies.
type Replay struct {
	*simulate.Scenario
	Model string
	Runs  []*simulate.Outcome
}

// Headline says what was replayed.
func (r Replay) Headline() string {
	return fmt.Sprintf("%s on %s, %s of %s, in the %s model", Counted(len(r.Problem.VMs), "VM"), Counted(len(r.Problem.Hosts), "host"),
		Counted(r.Steps(), "step"), Span(r.Step), r.Model)
}

// Table has a header and a row for each policy.
func (r Replay) Table() [][]string {
	rows := [][]string{{
		"policy", "kWh", "network kWh", "mean hosts", "migrations", "GiB moved", "SLATAH", "PDM", "SLAV", "unserved", "shutdowns", "refused",
	}}
	percent := func(share float64) string { return fmt.Sprintf("%.4f%%", 100*share) }
	for _, o := range r.Runs {
		rows = append(rows, []string{
			o.Policy, KWh(o.EnergyKWh), grouped(fmt.Sprintf("%.2f", o.NetworkKWh)), tenths(meanHosts(o)), Whole(o.Migrations),
			tenths(o.BytesMoved / (1 << 30)), percent(o.SLATAH), percent(o.PDM), fmt.Sprintf("%.2e", o.SLAV()), percent(o.Unserved),
			Whole(o.Shutdowns), Whole(o.Refused),
		})
	}
	return rows
}

func meanHosts(o *simulate.Outcome) float64 {
	sum := 0
	for _, point := range o.Timeline {
		sum += point.Hosts
	}
	return float64(sum) / float64(max(len(o.Timeline), 1))
}

// WriteText writes the headline and the table.
func (r Replay) WriteText(w io.Writer) error {
	pg := newPage(w, nil, Options{})
	pg.line(r.Headline())
	pg.line()
	pg.table("lrrrrrrrrrrr", r.Table())
	return pg.out.Flush()
}

// WriteCSV writes a row for each policy, with the names and units of the JSON.
func (r Replay) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"policy", "energy_kwh", "network_kwh", "mean_hosts", "migrations", "bytes_moved",
		"slatah", "pdm", "slav", "unserved", "shutdowns", "refused",
	}}
	for _, o := range r.Runs {
		row := []string{CSVText(o.Policy)}
		for _, value := range []float64{
			o.EnergyKWh, o.NetworkKWh, meanHosts(o), float64(o.Migrations), o.BytesMoved,
			o.SLATAH, o.PDM, o.SLAV(), o.Unserved, float64(o.Shutdowns), float64(o.Refused),
		} {
			row = append(row, strconv.FormatFloat(value, 'f', -1, 64))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

type runJSON struct {
	Policy     string  `json:"policy"`
	EnergyKWh  float64 `json:"energy_kwh"`
	NetworkKWh float64 `json:"network_kwh"`
	MeanHosts  float64 `json:"mean_hosts"`
	Migrations int     `json:"migrations"`
	BytesMoved float64 `json:"bytes_moved"`
	SLATAH     float64 `json:"slatah"`
	PDM        float64 `json:"pdm"`
	SLAV       float64 `json:"slav"`
	Unserved   float64 `json:"unserved"`
	Shutdowns  int     `json:"shutdowns"`
	Refused    int     `json:"refused"`
	Hosts      []int   `json:"hosts"`
}

// WriteJSON writes the first run at the top level, and all of them under runs.
func (r Replay) WriteJSON(w io.Writer) error {
	var runs []runJSON
	for _, o := range r.Runs {
		run := runJSON{
			Policy: o.Policy, EnergyKWh: o.EnergyKWh, NetworkKWh: o.NetworkKWh, MeanHosts: meanHosts(o), Migrations: o.Migrations,
			BytesMoved: o.BytesMoved, SLATAH: o.SLATAH, PDM: o.PDM, SLAV: o.SLAV(), Unserved: o.Unserved,
			Shutdowns: o.Shutdowns, Refused: o.Refused, Hosts: make([]int, len(o.Timeline)),
		}
		for step, point := range o.Timeline {
			run.Hosts[step] = point.Hosts
		}
		runs = append(runs, run)
	}
	return printable.WriteJSON(w, struct {
		Model       string  `json:"model"`
		VMs         int     `json:"vms"`
		Steps       int     `json:"steps"`
		StepSeconds float64 `json:"step_seconds"`
		runJSON
		Runs []runJSON `json:"runs"`
	}{r.Model, len(r.Problem.VMs), r.Steps(), r.Step, runs[0], runs})
}
