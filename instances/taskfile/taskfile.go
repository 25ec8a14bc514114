// Package taskfile reads batch tasks, and the fleet that runs them, from YAML, JSON, CSV, xlsx or an SWF log,
// and writes their schedule as JSON.
package taskfile

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/instances/swf"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// The limits of a file.
const (
	maxNumber = batch.MaxSeconds
	maxName   = 256
)

var documentMark = regexp.MustCompile(`\A\s*[{\[]|(\A|[\r\n]) *["']?(tasks|hosts|vms|version)["']? *:`)

// Load reads the file at path, or stdin for "-", and tells its format by content. The workload may
// lack its tasks or its fleet. Every error means bad input.
func Load(stdin io.Reader, path string) (*batch.Workload, error) {
	f, err := open(stdin, path)
	switch {
	case err != nil:
		return nil, err
	case f.Blank():
		return nil, source.Errorf(f.Name, 0, "the file is empty")
	case bytes.HasPrefix(f.Head, []byte("\x1f\x8b")):
		return nil, source.Errorf(f.Name, 0, "the file is compressed: unpack it with gunzip, or pipe it through zcat and name - as the file")
	}
	isLog := swf.Recognize(f.Head)
	if table.IsWorkbook(f) || !isLog && !documentMark.Match(f.Head) {
		return readTables(f)
	}
	data, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	if !isLog {
		return readDocument(f.Name, source.String(data))
	}
	tasks, err := swf.Read(f.Name, data)
	if err != nil {
		return nil, err
	}
	return &batch.Workload{Tasks: tasks}, nil
}

func open(stdin io.Reader, path string) (source.File, error) {
	if path == "-" {
		return source.Stream("<stdin>", stdin)
	}
	return source.Open(path)
}

// group is the name of one thing, or of count things that are alike.
type group struct {
	name  string
	count int
}

// single is the count of a thing that gives none, and so keeps its name.
const single = -1

func (g group) size() int {
	if g.count == single {
		return 1
	}
	return g.count
}

func (g group) member(i int) string {
	if g.count == single {
		return g.name
	}
	return source.Numbered(g.name, i)
}

type vmGroup struct {
	group
	cores int
	speed float64
}

// builder expands groups into a workload. Its errors have no place, which the readers add.
type builder struct {
	batch.Workload
	taken map[[2]string]bool
}

func newBuilder() *builder { return &builder{taken: map[[2]string]bool{}} }

// admit checks a name, and that there is room for one more of its kind.
func (b *builder) admit(kind, name string, count, most int) error {
	key := [2]string{kind, name}
	switch {
	case len(name) > maxName:
		return fmt.Errorf("the name is longer than the limit of %d bytes", maxName)
	case b.taken[key]:
		return fmt.Errorf("there is already a %s named %.60q", kind, name)
	case count == most:
		return fmt.Errorf("there are more %ss than the limit of %d", kind, most)
	}
	b.taken[key] = true
	return nil
}

func (b *builder) addTasks(g group, task batch.Task) error {
	if len(b.Tasks)+g.size() > batch.MaxTasks {
		return fmt.Errorf("there are more tasks than the limit of %d", batch.MaxTasks)
	}
	for i := range g.size() {
		if task.Name = g.member(i); g.name == "" {
			task.Name = source.Numbered("task", len(b.Tasks))
		}
		if err := b.admit("task", task.Name, len(b.Tasks), batch.MaxTasks); err != nil {
			return err
		}
		b.Tasks = append(b.Tasks, task)
	}
	return nil
}

// addHosts gives each host all the VMs. One without a name takes the host's.
func (b *builder) addHosts(g group, host batch.Host, vms []vmGroup) error {
	cores := 0
	for _, vm := range vms {
		cores += min(vm.size()*vm.cores, batch.MaxCores+1)
		if vm.speed < batch.MinSpeed || vm.speed > batch.MaxSpeed {
			return fmt.Errorf("a speed must be from %g to %g", batch.MinSpeed, batch.MaxSpeed)
		}
	}
	switch {
	case host.Cores < 1 || host.Cores > batch.MaxCores:
		return fmt.Errorf("a host must have 1 to %d cores", batch.MaxCores)
	case host.BusyWatts > batch.MaxWatts:
		return fmt.Errorf("a core may draw at most %.0f W", batch.MaxWatts)
	case cores > host.Cores:
		return fmt.Errorf("the host has %d cores, but its VMs have %d", host.Cores, cores)
	case host.IdleWatts > host.BusyWatts:
		return fmt.Errorf("a core draws more when idle (%g W) than when busy (%g W): are the two swapped?", host.IdleWatts, host.BusyWatts)
	}
	for i := range g.size() {
		if host.Name = g.member(i); g.name == "" {
			host.Name = source.Numbered("host", len(b.Hosts))
		}
		if err := b.admit("host", host.Name, len(b.Hosts), batch.MaxVMs); err != nil {
			return err
		}
		b.Hosts = append(b.Hosts, host)
		for _, vm := range vms {
			if err := b.addVMs(vm); err != nil {
				return err
			}
		}
	}
	return nil
}

// addVMs adds VMs to the last host, and names them HOST/VM.
func (b *builder) addVMs(g vmGroup) error {
	host := len(b.Hosts) - 1
	for i := range g.size() {
		name := b.Hosts[host].Name
		if g.name != "" && g.member(i) != name {
			name += "/" + strings.TrimPrefix(g.member(i), name+"/")
		}
		if err := b.admit("VM", name, len(b.VMs), batch.MaxVMs); err != nil {
			return err
		}
		b.VMs = append(b.VMs, batch.VM{Name: name, Host: host, Cores: g.cores, Speed: g.speed})
	}
	return nil
}
