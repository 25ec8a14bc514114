package problem

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// FullRate is the whole of a service's required rate, in the points that [Service.Share] counts.
const FullRate int64 = 1_000_000_000

// Service is a rule whose VMs are moldable: an answer chooses which of them run, and their sizes.
// Together they must serve a rate, and no two may share a host. A plan keeps the rate at every
// instant, or if the service starts short of it, what it has.
type Service struct {
	// Label is the service's name.
	Label string
	// VMs are those that run now, and new ones that an answer may start. A new one's Demand is Min.
	// No VM may be in two services.
	VMs []VMID
	// Rate is what the VMs must serve together, in any unit.
	Rate float64
	// Min and Max are the range of a VM's size, by resource.
	Min, Max []int64
	// Per is how much of each resource one unit of rate takes. A VM serves what its bottleneck allows.
	Per []float64
	// Table, in place of Per, gives measured rates. A VM serves that of the best row which fits in it.
	Table []SizedRate
}

// SizedRate is the rate that a VM of some size serves.
type SizedRate struct {
	Size []int64
	Rate float64
}

// Services returns the rules that are services.
func (p *Problem) Services() []Service {
	var services []Service
	for _, rule := range p.Rules {
		if service, is := rule.(Service); is {
			services = append(services, service)
		}
	}
	return services
}

// Name implements [Rule].
func (s Service) Name() string { return labelled("service", s.Label) }

// RateOf returns what a VM of some size serves. More than Max serves no more.
func (s Service) RateOf(size []int64) float64 {
	rate := 0.0
	for _, row := range s.Table {
		if row.Rate > rate && Fits(row.Size, size) {
			rate = row.Rate
		}
	}
	if len(s.Table) > 0 {
		return rate
	}
	rate = math.Inf(1)
	for r, per := range s.Per {
		if per > 0 {
			rate = min(rate, float64(min(size[r], s.Max[r]))/per)
		}
	}
	return rate
}

// Share returns the part of the required rate that a VM of some size serves, out of [FullRate].
// It rounds up, so that three thirds make a whole.
func (s Service) Share(size []int64) int64 { return s.shareOf(s.RateOf(size)) }

// shareNoise is the part of a point that is put down to the rounding of floats.
const shareNoise = 0.01

func (s Service) shareOf(rate float64) int64 {
	return int64(math.Ceil(min(1, rate/s.Rate)*float64(FullRate) - shareNoise))
}

// SizeFor fills in the least size in the range that serves a share, or else the one that serves most.
func (s Service) SizeFor(size []int64, share int64) {
	copy(size, s.Min)
	if len(s.Table) > 0 {
		best := s.Table[0]
		for _, row := range s.Table[1:] {
			if s.shareOf(best.Rate) < share && row.Rate > best.Rate || s.shareOf(row.Rate) >= share && row.Rate < best.Rate {
				best = row
			}
		}
		for r, quantity := range best.Size {
			size[r] = max(size[r], quantity)
		}
		return
	}
	// Share rounds up, so any rate above that of the point below will do.
	rate := (float64(share) - 1 + 1.01*shareNoise) / float64(FullRate) * s.Rate
	for r, per := range s.Per {
		size[r] = max(size[r], int64(math.Ceil(min(rate*per, float64(s.Max[r])))))
	}
}

// Served returns the summed shares of the service's VMs that a placement runs.
func (s Service) Served(p *Problem, pl Placement) int64 {
	var served int64
	for _, vm := range s.VMs {
		if pl.Host[vm] != NoHost {
			served += s.Share(p.Demand(pl, vm))
		}
	}
	return served
}

// InRange reports whether a VM may have that size.
func (s Service) InRange(size []int64) bool { return Fits(s.Min, size) && Fits(size, s.Max) }

// Validate implements [Validator].
func (s Service) Validate(p *Problem) error {
	total := make([]int64, len(p.Resources))
	if err := cmp.Or(p.validateVMList(s.VMs), p.addQuantities("min", s.Min, total), p.addQuantities("max", s.Max, total)); err != nil {
		return err
	}
	for r, resource := range p.Resources {
		if s.Min[r] > s.Max[r] {
			return fmt.Errorf("its min of %s is above its max", resource.Name)
		}
	}
	switch {
	case !inRange(s.Rate) || s.Rate == 0:
		return fmt.Errorf("its rate is %g: it must be above 0, and at most %g", s.Rate, MaxNumber)
	case (len(s.Per) == 0) == (len(s.Table) == 0):
		return errors.New("it needs one performance model: what a unit of rate takes, or a table")
	case len(s.Table) > 0:
		return s.validateTable(p)
	case len(s.Per) != len(p.Resources):
		return fmt.Errorf("its model has %d quantities for %d resources", len(s.Per), len(p.Resources))
	case slices.ContainsFunc(s.Per, func(per float64) bool { return !inRange(per) }) || slices.Max(s.Per) == 0:
		return fmt.Errorf("a unit of rate must take some resource, and between 0 and %g of each", MaxNumber)
	case s.RateOf(s.Max) == 0:
		return errors.New("its largest VM serves nothing: give a max for each resource that its rate takes")
	}
	return nil
}

func (s Service) validateTable(p *Problem) error {
	for i, row := range s.Table {
		if err := p.addQuantities("size", row.Size, make([]int64, len(p.Resources))); err != nil {
			return fmt.Errorf("row %d of its table: %w", i+1, err)
		}
		if !inRange(row.Rate) || row.Rate == 0 || !Fits(row.Size, s.Max) {
			return fmt.Errorf("row %d of its table needs a rate above 0, and a size of at most its max", i+1)
		}
	}
	return nil
}

func (p *Problem) validateServices() error {
	serviceOf := map[VMID]string{}
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			if other, taken := serviceOf[vm]; taken {
				return fmt.Errorf("VM %q is in the services %s and %s", p.VMs[vm].Name, other, service.Label)
			}
			serviceOf[vm] = service.Label
		}
	}
	return nil
}

// Check implements [Rule].
func (s Service) Check(p *Problem, pl Placement) []Violation {
	found := Apart{VMs: s.VMs}.Check(p, pl)
	for _, vm := range s.VMs {
		if name := p.VMs[vm].Name; pl.Host[vm] != NoHost && !s.InRange(p.Demand(pl, vm)) {
			found = append(found, Violation{
				Where: "size of " + name, VMs: []VMID{vm}, Amount: 1, Message: name + " has a size outside its service's range",
			})
		}
	}
	if served := s.Served(p, pl); served < FullRate {
		found = append(found, Violation{
			Where: "rate", Amount: FullRate - served,
			Message: fmt.Sprintf("%s serves a rate of %.7g, but needs %g", s.Label, float64(served)/float64(FullRate)*s.Rate, s.Rate),
		})
	}
	return found
}

// Bind implements [RuleBinder]. Only solvers and plans that know services keep the rate.
func (s Service) Bind(f *Forms) { Apart{VMs: s.VMs}.Bind(f) }
