package server

import (
	"net/http"

	"github.com/stowage-solver/stowage/problem"
)

// Admit refuses a problem that is larger than [Limits.Size].
func (l Limits) Admit(p *problem.Problem) error {
	size := len(p.VMs)
	for h := range p.Hosts {
		size += max(1, len(p.Hosts[h].Cells)) // A cell takes as much memory as a host.
	}
	members := 0
	for _, rule := range p.Rules {
		members += membersOf(rule)
	}
	if most := membersForEach * l.Size; members > most {
		return refuse(http.StatusRequestEntityTooLarge, "the rules name VMs %d times in all, but this server's --max-size allows %d", members, most)
	}
	return l.admitSize(float64(size), len(p.Resources))
}

// membersOf counts the VMs that a rule names. Rules may share a list, so a short file can name them billions of times.
func membersOf(rule problem.Rule) int {
	switch r := rule.(type) {
	case problem.Together:
		return len(r.VMs)
	case problem.Apart:
		return len(r.VMs)
	case problem.Spread:
		return len(r.VMs)
	case problem.Only:
		return len(r.VMs)
	case problem.Never:
		return len(r.VMs)
	case problem.Budget:
		return len(r.VMs)
	case problem.Avoid:
		return len(r.VMs) + len(r.Others)
	case problem.Depends:
		return len(r.VMs) + len(r.Others)
	}
	return 0
}

// Other limits follow from those that can be set.
const (
	// quantitiesForEach is how many resources a problem of the largest size may have.
	quantitiesForEach = 20
	// membersForEach is how many rules may name each VM in a problem of the largest size.
	membersForEach = 40
	// mostUnpacked is the size to which a workbook may unpack, in bodies.
	mostUnpacked = 4
)

// admitFile refuses a file that would take too much memory to read.
func (l Limits) admitFile(data []byte) error {
	if most := mostUnpacked * l.BodyBytes; unpackedSize(data) > float64(most) {
		const message = "the workbook unpacks to more than %d bytes, which is %d times this server's --max-body: send what stowage convert makes of it"
		return refuse(http.StatusRequestEntityTooLarge, message, most, mostUnpacked)
	}
	return l.admitSize(declaredSize(data))
}

func (l Limits) admitSize(size float64, resources int) error {
	if size > float64(l.Size) {
		return refuse(http.StatusRequestEntityTooLarge, "the problem has %.0f hosts and VMs, but this server's --max-size is %d", size, l.Size)
	}
	if size*float64(resources) > quantitiesForEach*float64(l.Size) {
		const message = "the problem has %.0f hosts and VMs with %d resources, but this server's --max-size allows %d quantities in all"
		return refuse(http.StatusRequestEntityTooLarge, message, size, resources, quantitiesForEach*l.Size)
	}
	return nil
}
