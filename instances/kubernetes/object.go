package kubernetes

import (
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The kinds of object that are modelled.
const (
	kindNode      = "Node"
	kindPod       = "Pod"
	kindBudget    = "PodDisruptionBudget"
	kindVolume    = "PersistentVolume"
	kindClaim     = "PersistentVolumeClaim"
	kindNamespace = "Namespace"
	kindCSINode   = "CSINode"
)

func modelled(kind string) bool {
	switch kind {
	case kindNode, kindPod, kindBudget, kindVolume, kindClaim, kindNamespace, kindCSINode:
		return true
	}
	return false
}

// object has the fields that matter of all modelled kinds, so that one pass decodes an item whose
// kind is not known yet. Environments, commands and the like are never decoded.
type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       spec     `json:"spec"`
	Status     status   `json:"status"`
}

type metadata struct {
	Name        string         `json:"name"`
	Namespace   string         `json:"namespace"`
	UID         string         `json:"uid"`
	Generation  int64          `json:"generation"`
	Deleted     string         `json:"deletionTimestamp"`
	Labels      jsontext.Value `json:"labels"`
	Owners      []owner        `json:"ownerReferences"`
	Annotations annotations    `json:"annotations"`
}

type owner struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

type annotations struct {
	Mirror       *string `json:"kubernetes.io/config.mirror"`
	SafeToEvict  string  `json:"cluster-autoscaler.kubernetes.io/safe-to-evict"`
	SafeVolumes  string  `json:"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"`
	NoScaleDown  string  `json:"cluster-autoscaler.kubernetes.io/scale-down-disabled"`
	DoNotDisrupt string  `json:"karpenter.sh/do-not-disrupt"`
	DoNotEvict   string  `json:"karpenter.sh/do-not-evict"`
}

// protect reports whether a pod or node asks to be left alone. Karpenter also takes a duration.
func (a annotations) protect() bool {
	return strings.EqualFold(a.SafeToEvict, "false") || strings.EqualFold(a.NoScaleDown, "true") || strings.EqualFold(a.DoNotEvict, "true") ||
		a.DoNotDisrupt != "" && !strings.EqualFold(a.DoNotDisrupt, "false")
}

// present is a field of which only the presence matters.
type present *struct{}

type spec struct {
	templateSpec
	NodeName string      `json:"nodeName"`
	Volumes  []podVolume `json:"volumes"`

	Unschedulable bool           `json:"unschedulable"`
	Taints        jsontext.Value `json:"taints"`

	Selector       jsontext.Value `json:"selector"`
	MinAvailable   jsontext.Value `json:"minAvailable"`
	MaxUnavailable jsontext.Value `json:"maxUnavailable"`

	VolumeName   string   `json:"volumeName"`
	AccessModes  []string `json:"accessModes"`
	Capacity     present  `json:"capacity"`
	HostPath     present  `json:"hostPath"`
	NodeAffinity struct {
		Required jsontext.Value `json:"required"`
	} `json:"nodeAffinity"`
	CSI struct {
		Driver string `json:"driver"`
	} `json:"csi"`

	Drivers []csiDriver `json:"drivers"`
}

type csiDriver struct {
	Name        string `json:"name"`
	Allocatable struct {
		Count *uint32 `json:"count"`
	} `json:"allocatable"`
}

// templateSpec is the part of a pod's spec that its replicas share.
type templateSpec struct {
	Containers     []container    `json:"containers,omitzero"`
	InitContainers []container    `json:"initContainers,omitzero"`
	Resources      requirements   `json:"resources,omitzero"`
	Overhead       amounts        `json:"overhead,omitzero"`
	NodeSelector   jsontext.Value `json:"nodeSelector,omitzero"`
	Tolerations    jsontext.Value `json:"tolerations,omitzero"`
	Spread         jsontext.Value `json:"topologySpreadConstraints,omitzero"`
	Affinity       struct {
		Node    required `json:"nodeAffinity,omitzero"`
		Pod     required `json:"podAffinity,omitzero"`
		AntiPod required `json:"podAntiAffinity,omitzero"`
	} `json:"affinity,omitzero"`
	HostNetwork     bool       `json:"hostNetwork,omitzero"`
	SchedulerName   string     `json:"schedulerName,omitzero"`
	SchedulingGates []struct{} `json:"schedulingGates,omitzero"`
	ResourceClaims  []struct{} `json:"resourceClaims,omitzero"`
	SchedulingGroup present    `json:"schedulingGroup,omitzero"`
	WorkloadRef     present    `json:"workloadRef,omitzero"`
}

type required struct {
	Terms jsontext.Value `json:"requiredDuringSchedulingIgnoredDuringExecution,omitzero"`
}

// container is a container's spec or its status.
type container struct {
	Name          string       `json:"name"`
	RestartPolicy string       `json:"restartPolicy,omitzero"`
	Resources     requirements `json:"resources,omitzero"`
	Allocated     amounts      `json:"allocatedResources,omitzero"`
	Ports         []struct {
		ContainerPort int32  `json:"containerPort,omitzero"`
		HostPort      int32  `json:"hostPort,omitzero"`
		HostIP        string `json:"hostIP,omitzero"`
		Protocol      string `json:"protocol,omitzero"`
	} `json:"ports,omitzero"`
}

type requirements struct {
	Requests amounts `json:"requests,omitzero"`
}

type podVolume struct {
	Name     string `json:"name"`
	EmptyDir *struct {
		Medium string `json:"medium"`
	} `json:"emptyDir"`
	Claim *struct {
		Name string `json:"claimName"`
	} `json:"persistentVolumeClaim"`
	HostPath  present `json:"hostPath"`
	Ephemeral present `json:"ephemeral"`

	AWS     present `json:"awsElasticBlockStore"`
	GCE     present `json:"gcePersistentDisk"`
	Azure   present `json:"azureDisk"`
	Cinder  present `json:"cinder"`
	VSphere present `json:"vsphereVolume"`
	RBD     present `json:"rbd"`
	ISCSI   present `json:"iscsi"`
	FC      present `json:"fc"`
}

type status struct {
	templateStatus
	Phase              string  `json:"phase"`
	Allocatable        amounts `json:"allocatable"`
	NodeInfo           present `json:"nodeInfo"`
	DisruptionsAllowed int     `json:"disruptionsAllowed"`
	ObservedGeneration int64   `json:"observedGeneration"`
}

// templateStatus is what a resize in place adds to a pod's size.
type templateStatus struct {
	Containers     []container  `json:"containerStatuses,omitzero"`
	InitContainers []container  `json:"initContainerStatuses,omitzero"`
	Resources      requirements `json:"resources,omitzero"`
	Allocated      amounts      `json:"allocatedResources,omitzero"`
	Conditions     []condition  `json:"conditions,omitzero"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

func (s *status) condition(name string) condition {
	for _, c := range s.Conditions {
		if c.Type == name {
			return c
		}
	}
	return condition{}
}

// outline tells an item's kind, even if it does not decode as an object.
type outline struct {
	APIVersion string                    `json:"apiVersion"`
	Kind       string                    `json:"kind"`
	Spec       map[string]jsontext.Value `json:"spec"`
	Status     map[string]jsontext.Value `json:"status"`
}

// kindByShape serves bare arrays, and lists that name their kind after their items.
func (o *outline) kindByShape() string {
	has := func(in map[string]jsontext.Value, key string) bool { return in[key] != nil }
	switch {
	case has(o.Spec, "containers"):
		return kindPod
	case has(o.Status, "allocatable") || has(o.Status, "nodeInfo"):
		return kindNode
	case has(o.Status, "disruptionsAllowed") || has(o.Spec, "minAvailable") || has(o.Spec, "maxUnavailable"):
		return kindBudget
	case has(o.Spec, "capacity"):
		return kindVolume
	case has(o.Spec, "accessModes") || has(o.Spec, "volumeName"):
		return kindClaim
	case has(o.Spec, "drivers"):
		return kindCSINode
	case string(o.Status["phase"]) == `"Active"`:
		return kindNamespace
	}
	return ""
}

// builtIn tells Kubernetes' own kinds from custom ones of the same name, such as Longhorn's Node.
func builtIn(apiVersion string) bool {
	group, _, grouped := strings.Cut(apiVersion, "/")
	return !grouped || group == "policy" || group == "storage.k8s.io"
}

type amounts map[string]amount

// amount is a quantity as written. Its form is checked, as a long exponent would stall arithmetic.
type amount string

var (
	amountForm  = regexp.MustCompile(`^\+?(?:\d{1,24}(?:\.\d{0,24})?|\.\d{1,24})(?:[numkMGTPE]|[KMGTPE]i|[eE][-+]?\d\d?)?$`)
	errQuantity = errors.New("is not a quantity of 0 or more, such as 500m or 2Gi")
)

func (a *amount) UnmarshalJSON(text []byte) error {
	*a = amount(strings.Trim(string(text), `" `))
	if !amountForm.MatchString(string(*a)) {
		return errQuantity
	}
	return nil
}

// size has quantities by resource name: millicores of cpu, and whole units of the rest.
type size map[string]int64

var errTooLarge = errors.New("a quantity is above the limit of 10^15")

func (s size) set(name string, q resource.Quantity) error {
	switch {
	case q.AsApproximateFloat64() > 1e15:
		return errTooLarge
	case name == "cpu":
		s[name] = q.MilliValue()
	default:
		s[name] = q.Value()
	}
	return nil
}
