package problemfile

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

// serviceNames returns the name of the service of each VM that has one. In a file, a service's
// name stands for its VMs, so it must be its own.
func serviceNames(p *problem.Problem) (map[problem.VMID]string, error) {
	serviceOf, named := map[problem.VMID]string{}, map[string]bool{}
	for _, service := range p.Services() {
		if strings.TrimSpace(service.Label) == "" || named[service.Label] || len(service.VMs) == 0 {
			return nil, fmt.Errorf("a problem file cannot hold the service %q: each needs a name of its own, and a VM", service.Label)
		}
		named[service.Label] = true
		for _, vm := range service.VMs {
			serviceOf[vm] = service.Label
		}
	}
	for vm := range p.VMs {
		if name := p.VMs[vm].Name; named[name] {
			return nil, fmt.Errorf("a problem file cannot hold the service %q, as a VM has the same name", name)
		}
	}
	return serviceOf, nil
}

// service sets max_vms to the VMs that are listed, so that reading adds none.
func (w *writer) service(service problem.Service) {
	w.open("{")
	w.key("name").text(service.Label)
	w.key("rate").number(service.Rate)
	w.sizes("min", service.Min, false)
	w.sizes("max", service.Max, false)
	if len(service.Table) == 0 {
		w.perRate(service.Per)
	} else {
		w.key("table").open("[")
		for _, row := range service.Table {
			w.open("{")
			w.sizes("size", row.Size, false)
			w.key("rate").number(row.Rate)
			w.close("}")
		}
		w.close("]")
	}
	w.key("max_vms").number(float64(len(service.VMs)))
	w.close("}")
}

func (w *writer) perRate(per []float64) {
	w.key("per_rate").open("{")
	for r, resource := range w.problem.Resources {
		if per[r] != 0 {
			w.key(resource.Name).quantity(unscaled(per[r], resource))
		}
	}
	w.close("}")
}

// unscaled divides in decimal, so that reading gives the very same number.
func unscaled(scaled float64, resource problem.Resource) string {
	scale := max(resource.Scale, 1)
	if scaled == math.Trunc(scaled) {
		return quantity.Format(int64(scaled), scale, resource.Bytes)
	}
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(scaled, 'g', -1, 64))
	places, _ := exact.Quo(exact, big.NewRat(scale, 1)).FloatPrec()
	if resource.Bytes {
		return exact.FloatString(places) + "B"
	}
	return exact.FloatString(places)
}
