// Package bytedance reads the cluster snapshots that ByteDance published with its work on VM
// rescheduling (github.com/bytedance/DRL-based-VM-Rescheduling).
//
// A snapshot is one JSON object. Its cluster_list has the hosts with their NUMA nodes, the VMs with
// the nodes that they run on, and the deployment sets. Its vm_type_list weights the sizes of VM
// that free capacity should suit.
package bytedance

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// The resources of a snapshot.
const (
	cpu = iota
	memory
)

// Recognize reports whether a text that starts with head is meant as a snapshot.
func Recognize(head []byte) bool {
	has := func(key string) bool { return bytes.Contains(head, []byte(`"`+key+`"`)) }
	return apijson.Starts(head) && (has("cluster_list") || has("vm_type_list") && has("request_cpu"))
}

// Read parses a snapshot, which errors call name, and returns notes on how it was understood.
//
// The clusters are pooled, and each NUMA node becomes a cell. A node offers what its VMs take plus
// what it states to be free, whatever its stated total. A host that is not ACTIVE keeps its VMs and
// has nothing free. The goals are [problem.Fragments], in CPU alone, for the VM types that have a
// weight, and then moves.
func Read(name string, data []byte) (*problem.Problem, []string, error) {
	var json apijson.Reader
	documents := json.Documents(name, source.Text(data))
	if json.Err != nil {
		return nil, nil, json.Err
	}
	if len(documents) != 1 {
		return nil, nil, source.Errorf(name, 0, "expected one snapshot, but the file holds %d JSON documents", len(documents))
	}
	s := &snapshot{
		problem: &problem.Problem{Resources: []problem.Resource{cpu: {Name: "cpu"}, memory: {Name: "memory", Bytes: true}}},
		hostIDs: map[string]problem.HostID{}, vmIDs: map[string]problem.VMID{},
	}
	root := documents[0].Object()
	var clusters []apijson.Object
	for _, cluster := range need(root, "cluster_list").Items() {
		clusters = append(clusters, cluster.Object())
	}
	for _, read := range []func(apijson.Object){s.readHosts, s.readVMs, s.readSets} {
		for _, cluster := range clusters {
			if read(cluster); json.Err != nil {
				return nil, nil, json.Err
			}
		}
	}
	if len(s.hosts) == 0 {
		root.Failf("the snapshot has no hosts")
	}
	if len(clusters) > 1 {
		s.notef("The %d clusters are pooled: a VM may move to any of them, whatever its flavor_limit.", len(clusters))
	}
	s.sizeHosts()
	s.readGoals(root)
	if json.Err != nil {
		return nil, nil, json.Err
	}
	p, err := source.Validated(name, s.problem)
	return p, s.notes, err
}

// snapshot is a problem that is being read.
type snapshot struct {
	problem *problem.Problem
	hosts   []host
	hostIDs map[string]problem.HostID
	vmIDs   map[string]problem.VMID
	notes   []string
}

func (s *snapshot) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// readSets turns each deployment set into a rule.
func (s *snapshot) readSets(cluster apijson.Object) {
	requirements := cluster.Get("other_requirement").Object()
	for _, key := range requirements.Keys() {
		if value := requirements.Get(key); key != "deployment_set" && value.Given() && (!value.IsList() || len(value.Items()) > 0) {
			value.Failf("this requirement is not supported: only deployment_set is")
		}
	}
	for _, item := range requirements.Get("deployment_set").Items() {
		set := item.Object()
		rule := problem.Apart{Label: fmt.Sprintf("deployment set %d", len(s.problem.Rules)+1)}
		switch granularity := need(set, "granularity"); strings.ToLower(strings.TrimSpace(granularity.Text())) {
		case "host":
		case "rack":
			rule.Per = rackLabel
		default:
			granularity.Failf("%q is not supported: expected host or rack", granularity.Text())
		}
		listed := map[problem.VMID]bool{}
		for _, member := range need(set, "data").Items() {
			if vm, known := s.vmIDs[member.Text()]; !known {
				member.Failf("no VM has the instance_id %q", member.Text())
			} else if !listed[vm] {
				listed[vm], rule.VMs = true, append(rule.VMs, vm)
			}
		}
		if len(rule.VMs) > 1 {
			s.problem.Rules = append(s.problem.Rules, rule)
		}
	}
}

func (s *snapshot) readGoals(root apijson.Object) {
	var terms []problem.WeightedGoal
	for _, item := range need(root, "vm_type_list").Items() {
		vmType := item.Object()
		if weight, _ := vmType.Get("weight").Number(); weight > 0 {
			goal := &problem.Fragments{Shape: []int64{cpu: cores(need(vmType, "request_cpu")), memory: 0}}
			if nodes := vmType.Get("numa").Whole(); nodes > 1 {
				goal.Cells = int(min(nodes, problem.MaxCells+1))
			}
			terms = append(terms, problem.WeightedGoal{Goal: goal, Weight: weight})
		}
		if expected := vmType.Get("expected_newly_created_num").Whole(); expected > 0 {
			s.notef("The %d new VMs expected of type %s are not placed.", expected, vmType.Get("vm_type").Text())
		}
	}
	switch len(terms) {
	case 0:
		root.Get("vm_type_list").Failf("no VM type has a weight: give one to the type that free capacity should suit")
	case 1:
		s.problem.Goals = []problem.Goal{terms[0].Goal, problem.Moves}
	default:
		s.problem.Goals = []problem.Goal{&problem.Weighted{Label: "fragments", Terms: terms}, problem.Moves}
	}
	general := root.Get("general_requirement").Object()
	const lessFragments = 1
	if objective, given := general.Get("optimization_objective").Number(); given && objective != lessFragments {
		s.notef("The goal is fragments, although optimization_objective is %g.", objective)
	}
	if limit, given := general.Get("maximum_migration").Number(); given && limit < float64(len(s.problem.VMs)) {
		s.problem.MaxMoves = new(int(limit))
	}
}

// need returns a field that must be there.
func need(object apijson.Object, name string) apijson.Value {
	value := object.Get(name)
	if !value.Given() {
		object.Failf("%s is missing", name)
	}
	return value
}

// amount returns a number that may be negative, as what is free on an overloaded node is.
func amount(value apijson.Value) float64 {
	const most = 1 << 30
	number, err := strconv.ParseFloat(strings.TrimSpace(value.Text()), 64)
	if err != nil || !(math.Abs(number) <= most) {
		value.Failf("expected a number of at most %d", most)
		return 0
	}
	return number
}

func cores(value apijson.Value) int64 {
	number := amount(value)
	if number != math.Trunc(number) {
		value.Failf("expected a whole number of CPUs")
	}
	return int64(number)
}

func megabytes(value apijson.Value) int64 { return int64(math.Round(amount(value) * (1 << 20))) }
