package kubernetes

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
)

// cluster is the objects of an export. Nodes, pods and budgets are sorted by name, so that the
// order of files and items makes no difference.
type cluster struct {
	// file is the one that errors about the whole export name.
	file       string
	nodes      []*node
	pods       []*pod
	budgets    []*budget
	volumes    map[string]*volume
	claims     map[string]*claim
	namespaces map[string]labels.Set
	drivers    map[string][]csiDriver
	// lists counts the typed lists by the kind of their items.
	lists map[string]int
}

// batch is a run of items that one goroutine decodes.
type batch struct {
	items   []item
	text    []byte
	records []record
}

const batchBytes = 256 << 10

func load(files []source.File, ledger *export.Ledger) (*cluster, error) {
	c := &cluster{
		volumes: map[string]*volume{}, claims: map[string]*claim{}, namespaces: map[string]labels.Set{},
		drivers: map[string][]csiDriver{}, lists: map[string]int{},
	}
	var chosen []source.File
	for _, file := range files {
		// A damaged file of pods must not be passed over as if it were a log.
		structured := slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(file.Name)))
		switch {
		case structured && file.Blank():
			return nil, source.Errorf(file.Name, 0, "the file is empty: did the command that wrote it fail?")
		case structured || holdsObjects(file) || len(files) == 1:
			chosen = append(chosen, file)
		default:
			ledger.Name(export.Skipped, "files without Kubernetes objects, such as logs", file.Name)
		}
	}
	if len(chosen) == 0 {
		return nil, source.Errorf("the export", 0, "no file holds Kubernetes objects: export with %s", exportCommand)
	}
	c.file = chosen[0].Name
	batches, err := decodeAll(chosen, c.lists)
	if err != nil {
		return nil, err
	}
	if err := c.collect(batches, ledger); err != nil {
		return nil, err
	}
	slices.SortFunc(c.nodes, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	slices.SortFunc(c.pods, func(a, b *pod) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	slices.SortFunc(c.budgets, func(a, b *budget) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	return c, nil
}

// decodeAll streams the files through one decoder a core, and keeps only the records.
func decodeAll(files []source.File, lists map[string]int) ([]*batch, error) {
	var workers sync.WaitGroup
	var templates, labelSets sync.Map
	cores := runtime.GOMAXPROCS(0)
	todo, spare := make(chan *batch, cores), make(chan []byte, 2*cores+2)
	for range cores {
		workers.Go(func() {
			d := decoder{templates: &templates, labelSets: &labelSets}
			for b := range todo {
				b.records = make([]record, len(b.items))
				for i, it := range b.items {
					b.records[i] = d.decode(it)
				}
				spare <- b.text[:0]
				b.items, b.text = nil, nil
			}
		})
	}
	for range cap(spare) {
		spare <- nil
	}
	open := &batch{text: <-spare}
	batches := []*batch{open}
	s := scanner{lists: lists, emit: func(it item) {
		open.text = append(open.text, it.text...)
		it.text = open.text[len(open.text)-len(it.text):]
		if open.items = append(open.items, it); len(open.text) >= batchBytes {
			todo <- open
			open = &batch{text: <-spare}
			batches = append(batches, open)
		}
	}}
	var err error
	for i := 0; i < len(files) && err == nil; i++ {
		err = s.scan(&files[i])
	}
	todo <- open
	close(todo)
	workers.Wait()
	return batches, err
}

func (c *cluster) collect(batches []*batch, ledger *export.Ledger) error {
	seen := map[[2]string]*record{}
	for _, b := range batches {
		for i := range b.records {
			r := &b.records[i]
			first := seen[[2]string{r.kind, r.name}]
			switch {
			case r.err != nil && r.kind == "":
				return r.at.errorf("%v", r.err)
			case r.err != nil:
				return r.at.errorf("%s %q: %v", r.kind, r.name, r.err)
			case r.kind == "":
				ledger.Count(export.Skipped, "objects of kinds that do not bear on placement", 1)
			case first == nil:
				seen[[2]string{r.kind, r.name}] = r
				c.add(r)
			case first.uid != r.uid || r.pod != nil && r.pod.node != first.pod.node:
				return r.at.errorf("%s %q differs from one of that name in %s: give one export of one cluster", r.kind, r.name, first.at.file.Name)
			default:
				ledger.Count(export.Skipped, "objects that are listed twice", 1)
			}
		}
	}
	return nil
}

func (c *cluster) add(r *record) {
	switch r.kind {
	case kindNode:
		c.nodes = append(c.nodes, r.node)
	case kindPod:
		c.pods = append(c.pods, r.pod)
	case kindBudget:
		c.budgets = append(c.budgets, r.budget)
	case kindVolume:
		c.volumes[r.name] = r.volume
	case kindClaim:
		c.claims[r.name] = r.claim
	case kindNamespace:
		c.namespaces[r.name] = r.labels
	case kindCSINode:
		c.drivers[r.name] = r.drivers
	}
}
