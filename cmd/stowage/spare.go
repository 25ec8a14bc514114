package main

import (
	"errors"
	"slices"
	"strings"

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
