package kubernetes

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// template is what the scheduler sees of a pod apart from its labels and volumes. Replicas share one.
type template struct {
	requests     size
	nodeSelector map[string]string
	nodeAffinity *v1.NodeSelector
	tolerations  []v1.Toleration
	near, apart  []v1.PodAffinityTerm
	// spread has only the constraints that the scheduler enforces.
	spread []v1.TopologySpreadConstraint
	ports  []hostPort
	// unmodelled, if not empty, says what the pod has that no rule expresses.
	unmodelled string
}

type hostPort struct {
	protocol string
	number   int32
	// ip is empty for all addresses.
	ip string
}

// templateText is a pod cut down to its template. As JSON it is the key by which templates are shared.
type templateText struct {
	Spec   templateSpec   `json:"spec"`
	Status templateStatus `json:"status"`
}

var errField = errors.New("a field has the wrong type")

// decodeAs decodes one of Kubernetes' own types, with an error that does not quote the file.
func decodeAs[T any](text []byte) (value T, err error) {
	if len(text) > 0 && stdjson.Unmarshal(text, &value) != nil {
		err = errField
	}
	return value, err
}

func parseTemplate(text []byte, slim *templateSpec) (*template, error) {
	pod, err := decodeAs[v1.Pod](text)
	if err != nil {
		return nil, err
	}
	t := &template{requests: size{}, nodeSelector: pod.Spec.NodeSelector, tolerations: pod.Spec.Tolerations, ports: hostPorts(slim)}
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	for name, quantity := range resourcehelper.PodRequests(&pod, options) {
		if err := t.requests.set(string(name), quantity); err != nil {
			return nil, err
		}
	}
	t.requests["pods"] = 1
	if a := pod.Spec.Affinity; a != nil {
		t.nodeAffinity = cmp.Or(a.NodeAffinity, &v1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
		t.near = cmp.Or(a.PodAffinity, &v1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
		t.apart = cmp.Or(a.PodAntiAffinity, &v1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	}
	t.spread = slices.DeleteFunc(pod.Spec.TopologySpreadConstraints, func(c v1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == v1.ScheduleAnyway
	})
	switch {
	case len(slim.ResourceClaims) > 0:
		t.unmodelled = "with resourceClaims (dynamic resource allocation), which are not modelled"
	case len(slim.SchedulingGates) > 0:
		t.unmodelled = "with schedulingGates, which are not modelled"
	case slim.SchedulingGroup != nil || slim.WorkloadRef != nil:
		t.unmodelled = "that are scheduled as a gang, which is not modelled"
	case slim.SchedulerName != "" && slim.SchedulerName != v1.DefaultSchedulerName:
		t.unmodelled = "with the schedulerName " + slim.SchedulerName + ", whose rules are not modelled"
	}
	return t, nil
}

// hostPorts lists the ports of the containers that run as long as the pod does.
func hostPorts(s *templateSpec) []hostPort {
	var ports []hostPort
	for i, c := range slices.Concat(s.Containers, s.InitContainers) {
		if i >= len(s.Containers) && c.RestartPolicy != string(v1.ContainerRestartPolicyAlways) {
			continue
		}
		for _, p := range c.Ports {
			port := hostPort{cmp.Or(p.Protocol, "TCP"), p.HostPort, p.HostIP}
			if s.HostNetwork {
				port.number = cmp.Or(p.HostPort, p.ContainerPort)
			}
			if port.ip == "0.0.0.0" {
				port.ip = ""
			}
			if port.number > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
