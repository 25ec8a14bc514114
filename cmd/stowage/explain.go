package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/override"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/problem"
)

// The solve behind an explanation ends this long after the start, less a reserve for explaining.
const (
	explainSolveEnds    = 800 * time.Millisecond
	explainReserveForVM = 12 * time.Microsecond
	explainSolveAtLeast = 150 * time.Millisecond
	// explainPatience ends the questions whose own limits of work are too generous for a huge problem.
	explainPatience = 2 * time.Second
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Say why a VM waits, a host stays, or the problem is impossible",
		Long: `Say why a VM waits, a host stays, or the problem is impossible.

` + filesHelp + `

It explains the answer in --result, or else that of a solve of under a second. With neither --vm nor
--host, it says whether every VM can be placed with nothing broken, and exits 3 if the answer does not.`,
		Example: `  stowage explain cluster.yaml --vm postgres-1
  stowage explain cluster.yaml --host esx-03 --result result.json
  stowage explain cluster.yaml --drain esx-03,esx-04`,
	}
	in, format, spare := problemInput(cmd), outputFlag(cmd, formatText, formatJSON), spareFlags(cmd)
	vmName := cmd.Flags().String("vm", "", "say what closes which hosts to the VM of this `name`, and what would let it in")
	hostName := cmd.Flags().String("host", "", "say what keeps the host of this `name` in use")
	resultPath := cmd.Flags().String("result", "", "explain the result in this JSON `file`, or - for standard input")
	complete(cmd, "vm", cobra.NoFileCompletions)
	complete(cmd, "host", cobra.NoFileCompletions)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		given := cmd.Flags().Changed
		if given("vm") && given("host") {
			return badInput{errors.New("give --vm or --host, not both")}
		}
		p, stored, err := loadToExplain(cmd, in, paths, *resultPath)
		if err != nil {
			return err
		}
		subject := 0
		if given("vm") {
			subject, err = findNamed("VM", *vmName, len(p.VMs), func(i int) string { return p.VMs[i].Name })
		} else if given("host") {
			subject, err = findNamed("host", *hostName, len(p.Hosts), func(i int) string { return p.Hosts[i].Name })
		}
		if err != nil {
			return badInput{err}
		}
		e, err := explainerOf(cmd.Context(), p, stored, spare.For(p), in.ledger)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), explainPatience)
		defer cancel()
		show := func(report interface{ Text(all bool) string }) error {
			if format.value == formatJSON {
				return printable.WriteJSON(cmd.OutOrStdout(), report)
			}
			_, err := io.WriteString(cmd.OutOrStdout(), report.Text(in.detail.All))
			return err
		}
		switch {
		case given("vm"):
			return show(e.VM(ctx, problem.VMID(subject)))
		case given("host"):
			report, err := e.Host(ctx, problem.HostID(subject))
			if err != nil {
				return badInput{err}
			}
			return show(report)
		}
		overview := e.Overview(ctx)
		if err := show(overview); err != nil || len(overview.Unplaced)+len(overview.Breaches) == 0 {
			return err
		}
		return errBroken
	}
	return cmd
}

// loadToExplain reads the problem, and the placement of --result if that is given.
func loadToExplain(cmd *cobra.Command, in *input, paths []string, resultPath string) (*problem.Problem, *problem.Placement, error) {
	if !cmd.Flags().Changed("result") {
		p, err := in.load(cmd, paths)
		return p, nil, err
	}
	p, claim, err := in.loadWithResult(cmd, paths, resultPath)
	if err != nil {
		return nil, nil, err
	}
	return p, &claim.Placement, nil
}

func explainerOf(
	ctx context.Context, p *problem.Problem, stored *problem.Placement, need headroom.Need, ledger *export.Ledger,
) (*explain.Explainer, error) {
	answer := explain.Answer{Need: need, Held: map[string]string{}}
	if ledger != nil {
		for _, entry := range ledger.Entries {
			for _, name := range entry.Names {
				if entry.Kind == export.Pinned {
					answer.Held[name] = entry.Text
				}
			}
		}
	}
	if stored == nil {
		left := explainSolveEnds - time.Since(started) - explainReserveForVM*time.Duration(len(p.VMs))
		return explain.Solve(ctx, p, answer, max(left, explainSolveAtLeast))
	}
	answer.Placement = *stored
	e, err := explain.New(p, answer)
	if err != nil {
		return nil, badInput{err}
	}
	return e, nil
}

// findNamed returns the index of a name. For the name of a group with a count, it offers the members.
func findNamed(kind, name string, count int, nameOf func(int) string) (int, error) {
	var names, members []string
	for i := range count {
		names = append(names, nameOf(i))
		if number, inGroup := strings.CutPrefix(names[i], name+"-"); inGroup {
			if _, err := strconv.ParseUint(number, 10, 32); err == nil {
				members = append(members, names[i])
			}
		}
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if len(members) > 1 {
		return 0, fmt.Errorf("%q is a group of %d %ss: name one, from %q to %q", name, len(members), kind, members[0], members[len(members)-1])
	}
	return 0, override.Unknown(kind, name, names)
}
