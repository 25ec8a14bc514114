package problemfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/suggest"
)

// names finds hosts or VMs, and groups of them, which share one name space.
type names[ID ~int32] struct {
	noun   string
	single map[string]ID
	// groups holds lists in rising order, which rules share.
	groups map[string][]ID
	// unions holds the lists made of several names, by those names.
	unions map[string][]ID
}

// start counts the hosts or VMs of a list before any is made, so that an absurd count costs nothing.
func (ns *names[ID]) start(d *decoder, noun string, list document.Node, most int) (total int) {
	for item := range d.items(list) {
		count := 1
		for _, field := range d.mapFields(item, "a map with a name") {
			if field.Key.Text() == "count" && field.Value.Kind() != document.Null {
				count = d.whole(field.Value, 0, most)
			}
		}
		if total += count; total > most {
			d.fail(item, "there are more %ss than the limit of %d", noun, most)
		}
	}
	if d.err != nil {
		total = 0
	}
	*ns = names[ID]{noun: noun, single: make(map[string]ID, total), groups: map[string][]ID{}, unions: map[string][]ID{}}
	return total
}

// declare names the next host or VM, or with a count the next several, and calls add for each.
func (ns *names[ID]) declare(d *decoder, o *object, add func(name string)) (count int) {
	node := d.need(o, "name")
	name := d.name(node)
	declareOne := func(name string) {
		ns.claim(d, node, name)
		ns.single[name] = ID(len(ns.single))
		add(name)
	}
	if !given(o.get("count")) {
		declareOne(strings.Clone(name))
		return 1
	}
	members := make([]ID, d.whole(o.get("count"), 0, max(source.MaxHosts, source.MaxVMs)))
	if d.nameBytes += len(members) * len(name); d.nameBytes > source.MaxNameBytes {
		d.fail(node, "%s", source.NamesTooLong)
	}
	ns.claim(d, node, name)
	ns.groups[name] = members
	for i := 0; i < len(members) && d.err == nil; i++ {
		members[i] = ID(len(ns.single))
		declareOne(source.Numbered(name, i))
	}
	return len(members)
}

func (ns *names[ID]) claim(d *decoder, at document.Node, name string) {
	if _, taken := ns.single[name]; taken {
		d.fail(at, "duplicate name %q: another %s has it", name, ns.noun)
	} else if _, taken := ns.groups[name]; taken {
		d.fail(at, "duplicate name %q: a group of %ss has it", name, ns.noun)
	}
}

// one returns the single host or VM that a node names.
func (ns *names[ID]) one(d *decoder, n document.Node) ID {
	name := d.text(n)
	id, known := ns.single[name]
	if known {
		return id
	}
	if _, isGroup := ns.groups[name]; isGroup {
		d.fail(n, "%q is a group of %ss: name one of them, such as %q", name, ns.noun, source.Numbered(name, 0))
	} else if d.err == nil {
		all := slices.Concat(slices.Sorted(maps.Keys(ns.groups)), make([]string, len(ns.single)))
		for other, id := range ns.single {
			all[len(ns.groups)+int(id)] = other
		}
		d.fail(n, "unknown %s %.60q%s", ns.noun, name, suggest.Hint(name, all))
	}
	return 0
}

// members returns what one name stands for.
func (ns *names[ID]) members(d *decoder, n document.Node) []ID {
	if group, isGroup := ns.groups[d.text(n)]; isGroup {
		return group
	}
	return []ID{ns.one(d, n)}
}

// list returns, in rising order and once each, all that a list of names stands for. Lists of the
// same names share one slice.
func (ns *names[ID]) list(d *decoder, n document.Node) []ID {
	ids := ns.union(d, n)
	if d.members += len(ids); d.members > source.MaxMembers {
		d.fail(n, "%s", source.TooManyMembers)
	}
	return ids
}

func (ns *names[ID]) union(d *decoder, n document.Node) []ID {
	written := d.written(n)
	if len(written) == 1 {
		if group, isGroup := ns.groups[written[0]]; isGroup {
			return group
		}
	}
	var key []byte
	for _, name := range written {
		key = appendText(key, name)
	}
	ids, known := ns.unions[string(key)]
	if known && len(ids) > 0 {
		return ids
	}
	for item := range d.oneOrMore(n) {
		members := ns.members(d, item)
		if d.listed += len(members); d.listed > source.MaxEntries {
			d.fail(item, "groups and rules have more members than the limit of %d", source.MaxEntries)
		}
		ids = append(ids, members...)
	}
	slices.Sort(ids)
	ids = slices.Clip(slices.Compact(ids))
	ns.unions[string(key)] = ids
	return ids
}

// written returns the names in a list.
func (d *decoder) written(n document.Node) []string {
	var written []string
	for item := range d.oneOrMore(n) {
		written = append(written, d.text(item))
	}
	return written
}

// shortList is the label of a rule that has no name.
func shortList(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Clone(strings.Join(names, ", "))
}

func (d *decoder) readGroups(groups document.Node) {
	for _, field := range d.mapFields(groups, "a map from a group's name to its VMs") {
		name := d.name(field.Key)
		d.vms.claim(d, field.Key, name)
		d.vms.groups[name] = d.vms.list(d, field.Value)
	}
}
