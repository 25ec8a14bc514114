package kubernetes

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-solver/stowage/problem"
)

// record is a decoded item. At most one of its pointers is set, and none for a kind that is not modelled.
type record struct {
	// name is namespace/name for the kinds that have a namespace.
	kind, name, uid string
	at              position
	err             error
	labels          labels.Set

	node    *node
	pod     *pod
	budget  *budget
	volume  *volume
	claim   *claim
	drivers []csiDriver
}

type node struct {
	name                          string
	labels                        labels.Set
	allocatable                   size
	taints                        []v1.Taint
	cordoned, notReady, protected bool
	price                         float64
	// sample is nil for a node that exists.
	sample *sample
}

type pod struct {
	*template
	namespace, name, uid, node string
	labels                     labels.Set
	owner                      owner
	claims                     []string
	// localData names a kind of volume whose contents are lost, and scratch one whose loss is accepted.
	localData, scratch string
	// daemon is set for DaemonSet and mirror pods.
	daemon, finished, terminating, unschedulable, protected, inlineDisk bool

	home problem.HostID
	// vm is noVM for a pod that is overhead, or is left out.
	vm problem.VMID
	// stuck is set once there is a reason why the pod cannot be scheduled or evicted.
	stuck    bool
	limits   []limit
	attached []string
	warnings []string
}

const noVM problem.VMID = -1

func (p *pod) id() string { return p.namespace + "/" + p.name }

// fixed reports whether the pod only takes up part of its node, and is never moved.
func (p *pod) fixed() bool { return p.daemon || p.terminating }

type budget struct {
	namespace, name string
	selector        labels.Selector
	allowed         int
}

type volume struct {
	affinity *v1.NodeSelector
	labels   labels.Set
	hostPath bool
	driver   string
}

type claim struct {
	volume string
	// oneNode says that the volume attaches to one node at a time.
	oneNode bool
}

// decoder turns items into records. Each goroutine has its own, and they share the two maps.
type decoder struct {
	skimmer
	templates, labelSets *sync.Map
}

func (d *decoder) decode(it item) record {
	r := record{at: it.at}
	text := it.text
	if it.yaml {
		var ok bool
		if text, ok = d.skim(it.text); !ok {
			if text, r.err = toJSON(it.text); r.err != nil {
				return r
			}
		}
	}
	var o object
	err := json.Unmarshal(text, &o, lenient)
	if r.kind = cmp.Or(o.Kind, it.listKind); r.kind == "" || err != nil {
		var shape outline
		// What does not even have the outline of an object is of no kind.
		_ = json.Unmarshal(text, &shape, lenient)
		r.kind, o.APIVersion = cmp.Or(shape.Kind, it.listKind, shape.kindByShape()), shape.APIVersion
	}
	if !modelled(r.kind) || !builtIn(o.APIVersion) {
		return record{}
	}
	r.name, r.uid = o.Metadata.Name, o.Metadata.UID
	if r.kind == kindPod || r.kind == kindBudget || r.kind == kindClaim {
		o.Metadata.Namespace = cmp.Or(o.Metadata.Namespace, "default")
		r.name = o.Metadata.Namespace + "/" + r.name
	}
	switch {
	case err != nil:
		r.err = describe(err)
	case o.Metadata.Name == "":
		r.err = errors.New("metadata.name is missing")
	default:
		r.err = d.fill(&r, &o)
	}
	return r
}

// describe names the field at fault, but not its value.
func describe(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return errField
	}
	path := strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")
	if errors.Is(err, errQuantity) {
		return errors.New(path + " " + errQuantity.Error())
	}
	return errors.New(path + " has the wrong type")
}

// shared returns the value that was parsed from the same text before, if any.
func shared[T any](known *sync.Map, text []byte, parse func([]byte) (T, error)) (T, error) {
	value, found := known.Load(string(text))
	if !found {
		parsed, err := parse(text)
		if err != nil {
			return parsed, err
		}
		value, _ = known.LoadOrStore(string(text), parsed)
	}
	return value.(T), nil
}

func (d *decoder) fill(r *record, o *object) (err error) {
	if r.labels, err = shared(d.labelSets, o.Metadata.Labels, decodeAs[labels.Set]); err != nil {
		return errors.New("metadata.labels must all be text")
	}
	switch r.kind {
	case kindPod:
		r.pod, err = d.pod(o, r.labels)
	case kindNode:
		r.node, err = newNode(o, r.labels)
	case kindBudget:
		r.budget, err = newBudget(o)
	case kindVolume:
		r.volume = &volume{labels: r.labels, hostPath: o.Spec.HostPath != nil, driver: o.Spec.CSI.Driver}
		r.volume.affinity, err = decodeAs[*v1.NodeSelector](o.Spec.NodeAffinity.Required)
	case kindClaim:
		many := slices.Contains(o.Spec.AccessModes, "ReadWriteMany") || slices.Contains(o.Spec.AccessModes, "ReadOnlyMany")
		r.claim = &claim{volume: o.Spec.VolumeName, oneNode: !many}
	case kindCSINode:
		r.drivers = o.Spec.Drivers
	}
	return err
}

func newNode(o *object, set labels.Set) (*node, error) {
	ready := o.Status.condition("Ready").Status
	n := &node{
		name: o.Metadata.Name, labels: set, allocatable: size{}, protected: o.Metadata.Annotations.protect(),
		cordoned: o.Spec.Unschedulable || o.Metadata.Deleted != "", notReady: ready != "" && ready != "True",
	}
	for name, text := range o.Status.Allocatable {
		quantity, err := resource.ParseQuantity(string(text))
		if err != nil {
			return nil, errors.New("status.allocatable." + name + " " + errQuantity.Error())
		}
		if err := n.allocatable.set(name, quantity); err != nil {
			return nil, err
		}
	}
	for _, name := range basicResources {
		if _, has := n.allocatable[name]; !has && !n.notReady {
			return nil, errors.New("status.allocatable." + name + " is missing: kubectl get nodes -o json gives it")
		}
	}
	var err error
	n.taints, err = decodeAs[[]v1.Taint](o.Spec.Taints)
	return n, err
}

func newBudget(o *object) (*budget, error) {
	b := &budget{namespace: o.Metadata.Namespace, name: o.Metadata.Name}
	// The eviction API refuses while a budget's status lags behind its spec.
	if seen := o.Status.ObservedGeneration; seen == 0 || seen >= o.Metadata.Generation {
		b.allowed = max(0, o.Status.DisruptionsAllowed)
	}
	selector, err := decodeAs[*metav1.LabelSelector](o.Spec.Selector)
	if err == nil {
		b.selector, err = metav1.LabelSelectorAsSelector(selector)
	}
	if err != nil {
		return nil, errors.New("spec.selector is not a valid label selector")
	}
	return b, nil
}

func (d *decoder) pod(o *object, set labels.Set) (*pod, error) {
	meta := &o.Metadata
	p := &pod{
		namespace: meta.Namespace, name: meta.Name, uid: meta.UID, node: o.Spec.NodeName, labels: set, home: problem.NoHost, vm: noVM,
		finished: o.Status.Phase == "Succeeded" || o.Status.Phase == "Failed", terminating: meta.Deleted != "",
		unschedulable: o.Status.condition("PodScheduled").Reason == "Unschedulable", protected: meta.Annotations.protect(),
	}
	if len(o.Spec.Containers) == 0 {
		return nil, errors.New("spec.containers is missing, so its size is unknown: kubectl get pods -A -o json gives it")
	}
	if i := slices.IndexFunc(meta.Owners, func(o owner) bool { return o.Controller }); i >= 0 {
		p.owner = meta.Owners[i]
	}
	p.daemon = p.owner.Kind == "DaemonSet" || p.owner.Kind == kindNode || meta.Annotations.Mirror != nil
	p.addVolumes(o.Spec.Volumes, meta.Annotations)

	slim := templateText{o.Spec.templateSpec, o.Status.templateStatus}
	slim.Status.Conditions = slices.DeleteFunc(slim.Status.Conditions, func(c condition) bool { return c.Type != string(v1.PodResizePending) })
	if p.daemon {
		// Each names its own node, which would make every template different.
		slim.Spec.Affinity.Node = required{}
	}
	text, err := json.Marshal(&slim, lenient, json.Deterministic(true))
	if err != nil {
		return nil, errField
	}
	p.template, err = shared(d.templates, text, func(text []byte) (*template, error) { return parseTemplate(text, &slim.Spec) })
	return p, err
}

func (p *pod) addVolumes(volumes []podVolume, a annotations) {
	for _, v := range volumes {
		local := ""
		switch {
		case v.Claim != nil:
			p.claims = append(p.claims, p.namespace+"/"+v.Claim.Name)
		case v.Ephemeral != nil:
			p.claims, local = append(p.claims, p.id()+"-"+v.Name), "ephemeral"
		case v.EmptyDir != nil && v.EmptyDir.Medium != "":
			p.scratch = "in-memory emptyDir"
		case v.EmptyDir != nil:
			local = "emptyDir"
		case v.HostPath != nil:
			local = "hostPath"
		case cmp.Or(v.AWS, v.GCE, v.Azure, v.Cinder, v.VSphere, v.RBD, v.ISCSI, v.FC) != nil:
			p.inlineDisk = true
		}
		switch {
		case local == "":
		case strings.EqualFold(a.SafeToEvict, "true") || slices.Contains(strings.Split(strings.ReplaceAll(a.SafeVolumes, " ", ""), ","), v.Name):
			p.scratch = local
		default:
			p.localData = local
		}
	}
	slices.Sort(p.claims)
	p.claims = slices.Compact(p.claims)
}
