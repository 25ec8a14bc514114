package resultfile

import (
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
)

// Headroom is a [headroom.Report] as files state it. Its lists are never null.
type Headroom struct {
	Spare    int              `json:"spare"`
	Per      string           `json:"per"`
	Verdict  headroom.Verdict `json:"verdict"`
	Summary  string           `json:"summary"`
	Failures []Failure        `json:"failures"`
	Bound    []string         `json:"bound"`
}

// Failure is a [headroom.Failure] as files state it.
type Failure struct {
	Cluster string   `json:"cluster"`
	Lost    []string `json:"lost"`
	VM      string   `json:"vm"`
	Message string   `json:"message"`
}

// HeadroomOf puts the problem's names on a report. It returns nil for nil.
func HeadroomOf(p *problem.Problem, report *headroom.Report) *Headroom {
	if report == nil {
		return nil
	}
	named := &Headroom{
		Spare: report.Need.Spare, Per: report.Need.Per, Verdict: report.Verdict, Summary: report.Summary,
		Failures: []Failure{}, Bound: vmNames(p, report.Bound),
	}
	for _, failure := range report.Failures {
		lost := make([]string, len(failure.Lost))
		for i, h := range failure.Lost {
			lost[i] = p.Hosts[h].Name
		}
		named.Failures = append(named.Failures, Failure{failure.Cluster, lost, p.VMs[failure.VM].Name, failure.Message})
	}
	return named
}

func (d *stream) headroom(h *Headroom) {
	d.block('{', '}', func() {
		d.key("spare").number(float64(h.Spare))
		d.key("per").text(h.Per)
		d.key("verdict").text(string(h.Verdict))
		d.key("summary").text(h.Summary)
		d.key("failures").block('[', ']', func() {
			for _, failure := range h.Failures {
				d.item().oneLine('{', '}', func() {
					d.key("cluster").text(failure.Cluster)
					d.key("lost").texts(failure.Lost)
					d.key("vm").text(failure.VM)
					d.key("message").text(failure.Message)
				})
			}
		})
		d.key("bound").texts(h.Bound)
	})
}
