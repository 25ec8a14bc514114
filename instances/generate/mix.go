package generate

import (
	"errors"
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/problem"
)

var mixDesigns = []design{{
	Family: Family{"mix", "Pods of varied sizes, some kept apart, and 100 priced cloud host types to buy from"},
	vms:    5000, resources: 3, fixedResources: true, build: mix,
}}

const mebibyte = 1 << 20

func mix(b *builder) error {
	if b.Hosts != 0 {
		return errors.New("its hosts come from a catalogue: give only the number of VMs")
	}
	b.p.Resources = []problem.Resource{{Name: "cpu", Scale: 1000}, {Name: "memory", Bytes: true}, {Name: "pods"}}
	for app := 0; len(b.p.VMs) < b.VMs; app++ {
		b.addDeployment(numbered("app", app))
	}
	return offer.Add(b.p, b.cloudTypes())
}

// addDeployment adds equal pods. Most deployments are small, in size and in number.
func (b *builder) addDeployment(name string) {
	millicores := pick(b, []int64{50, 100, 100, 100, 200, 250, 250, 300, 500, 500, 500, 750, 1000, 1000, 1500, 2000, 4000})
	mebibytes := float64(millicores) * pick(b, []float64{1, 2, 2, 4, 4, 4, 8, 12}) * b.share(0.7, 1.3)
	demand := []int64{millicores, int64(math.Ceil(mebibytes/32)) * 32 * mebibyte, 1}
	replicas := int(min(60, 2/math.Pow(1-b.random.Float64(), 0.8)))
	vms := make([]problem.VMID, min(replicas, b.VMs-len(b.p.VMs)))
	for i := range vms {
		vms[i] = problem.VMID(len(b.p.VMs))
		b.p.VMs = append(b.p.VMs, problem.VM{Name: numbered(name, i), Demand: demand})
	}
	if len(vms) > 1 && len(vms) <= 20 && b.random.IntN(4) == 0 {
		b.p.Rules = append(b.p.Rules, problem.Apart{Label: name, VMs: vms})
	}
}

// cloudTypes returns ten sizes in each of ten families. Hourly prices stray a little from a straight
// line, and each host loses a reserve for the kubelet and the room of four DaemonSets.
func (b *builder) cloudTypes() []offer.Type {
	var types []offer.Type
	for i, perCPU := range []int64{2, 2, 2, 4, 4, 4, 4, 8, 8, 8} {
		family := fmt.Sprint(map[int64]string{2: "c", 4: "m", 8: "r"}[perCPU], i+1)
		rate := (0.032 + 0.004*float64(perCPU)) * b.share(0.97, 1.05)
		for _, cpus := range []int64{2, 4, 8, 12, 16, 24, 32, 48, 64, 96} {
			pods := min(20+10*cpus, 250)
			types = append(types, offer.Type{
				Name:     fmt.Sprintf("%s.%dx", family, cpus),
				Capacity: []int64{1000 * cpus, cpus * perCPU * gibibyte, pods},
				Overhead: []int64{360 + 5*cpus, (255 + 11*pods + 600) * mebibyte, 4},
				Price:    math.Round(1e4*rate*float64(cpus)*b.share(0.97, 1.03)) / 1e4,
			})
		}
	}
	return types
}
