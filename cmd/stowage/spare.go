package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// spareNeed is what the flags say of headroom.
type spareNeed struct {
	spare *int
	per   string
}

// spareFlags adds --spare and --spare-per.
func spareFlags(cmd *cobra.Command) *spareNeed {
	need := &spareNeed{}
	const usage = "survive the loss of any `N` hosts in each cluster (default 1 for a platform's export, else 0)"
	countFlag(cmd, "spare", usage, headroom.MaxSpare, func(n int) { need.spare = &n })
	cmd.Flags().Func("spare-per", "lose whole domains of this host `label`, such as zone or rack; implies --spare 1", func(text string) error {
		if need.per = strings.TrimSpace(text); need.per == "" {
			return errors.New("give a host label, such as zone")
		}
		return nil
	})
	complete(cmd, "spare-per", cobra.NoFileCompletions)
	return need
}

// For returns the loss that answers to the problem must survive.
func (n *spareNeed) For(p *problem.Problem) headroom.Need {
	platforms := []string{export.Kubernetes, export.VSphere, export.Proxmox, export.OpenStack}
	switch {
	case n.spare != nil:
		return headroom.Need{Spare: *n.spare, Per: n.per}
	case n.per != "" || slices.Contains(platforms, p.Platform):
		return headroom.Need{Spare: 1, Per: n.per}
	}
	return headroom.Need{}
}

// demanded reports whether the user asked for headroom, as opposed to getting it by default.
func (n *spareNeed) demanded(p *problem.Problem) bool {
	return (n.spare != nil || n.per != "") && n.For(p).Spare > 0
}

// headroomTime is the part of the solver's time that is kept for [judgeHeadroom]. Zero means no limit, in both.
func headroomTime(left time.Duration, p *problem.Problem, need headroom.Need) time.Duration {
	wanted := 3*time.Millisecond + 2*time.Microsecond*time.Duration(len(p.VMs))
	if need.Spare > 0 {
		wanted *= 8 // Most answers that keep no spare fail at the first loss tried. These take them all.
	}
	return min(left/10, wanted)
}

// judgeHeadroom judges a placement against the need, or against one loss if there is no need.
// A limit of zero means none.
func judgeHeadroom(
	ctx context.Context, p *problem.Problem, pl problem.Placement, need headroom.Need, limit time.Duration,
) (*headroom.Report, error) {
	if ctx.Err() != nil {
		// An answer that Ctrl-C asked for still gets a brief look.
		ctx, limit = context.WithoutCancel(ctx), cmp.Or(limit, 100*time.Millisecond)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	need.Spare = max(need.Spare, 1)
	report, err := headroom.Check(ctx, p, pl, need)
	return report, blame(err)
}
