package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/simulate/profit"
)

// requestsRow is how one policy does in a scenario, at one k.
type requestsRow struct {
	Scenario int           `json:"scenario"`
	Policy   profit.Policy `json:"policy"`
	K        float64       `json:"k"`
	profit.Metrics
}

func requestsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "requests",
		Short: "Compare policies that schedule service requests for profit",
		Long: `Compare policies that schedule service requests for profit, in a scenario of Koutsandria's thesis.

A request earns 1 if nothing slows it, and nothing once it takes K times as long. RESPONSE and
PROFIT are means over the accepted requests; TOTAL PROFIT is the sum. Each row is the mean of 100
runs, and every policy meets the same requests.`,
		Example: `  stowage requests
  stowage requests --scenario 3 --policy maxprofit,mindelay -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	scenarios := profit.Scenarios()
	scenario, policy := &choice{kind: "scenario", value: "1"}, &choice{kind: "policy"}
	for i := range scenarios {
		scenario.known = append(scenario.known, strconv.Itoa(i+1))
	}
	for _, known := range profit.Policies() {
		policy.known = append(policy.known, string(known))
	}
	var names []string
	var seed uint64
	cmd.Flags().Var(scenario, "scenario", "the requests and VMs: "+scenario.list())
	complete(cmd, "scenario", cobra.FixedCompletions(scenario.known, cobra.ShellCompDirectiveNoFileComp))
	listFlag(cmd, "policy", "the `policies`, between commas: "+policy.list()+" (default all)", &names)
	complete(cmd, "policy", cobra.FixedCompletions(policy.known, cobra.ShellCompDirectiveNoFileComp))
	seedFlag(cmd, &seed, "draw the requests and VMs from this `number` (default 0)")
	format := outputFlag(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if len(names) == 0 {
			names = policy.known
		}
		index := slices.Index(scenario.known, scenario.value)
		var rows []requestsRow
		for _, k := range []float64{2, 6} {
			for _, name := range names {
				if err := policy.Set(name); err != nil {
					return badInput{err}
				}
				chosen := profit.Policy(policy.value)
				metrics, err := profit.Average(scenarios[index], chosen, k, seed)
				if err != nil {
					return err
				}
				rows = append(rows, requestsRow{Scenario: index + 1, Policy: chosen, K: k, Metrics: metrics})
			}
		}
		return writeRequests(cmd.OutOrStdout(), rows, format.value)
	}
	return cmd
}

func writeRequests(w io.Writer, rows []requestsRow, format string) error {
	if format == formatJSON {
		return printable.WriteJSON(w, rows)
	}
	table := [][]string{{"K", "POLICY", "UTILISATION", "RESPONSE", "PROFIT", "ACCEPTED", "REJECTED", "TOTAL PROFIT"}}
	for _, row := range rows {
		cells := []string{fmt.Sprint(row.K), string(row.Policy)}
		for _, share := range []float64{row.Utilisation, row.ResponseRate, row.Profit, row.Accepted, row.Rejected} {
			cells = append(cells, fmt.Sprintf("%.1f%%", 100*share))
		}
		table = append(table, append(cells, fmt.Sprintf("%.1f", row.TotalProfit)))
	}
	return render.Table(w, table)
}
