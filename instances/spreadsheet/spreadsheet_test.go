package spreadsheet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

const (
	hostsCSV = "name,cpu,memory (GiB),zone\nh1,8,64,a\nh2,8,64,b\n"
	vmsCSV   = "name,cpu,memory (GiB),host\nweb,0.5,1.5,h2\ndb,4,32,h1\n"
)

func filesOf(texts ...string) (files []source.File) {
	for i, text := range texts {
		f, _ := source.Stream(string(rune('a'+i))+".csv", strings.NewReader(text))
		files = append(files, f)
	}
	return files
}

func TestVariantsGiveOneProblem(t *testing.T) {
	want, _, err := Read(filesOf(hostsCSV, vmsCSV), export.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int64{5, 1536 << 20}, want.VMs[0].Demand)
	assert.Equal(t, []int64{80, 64 << 30}, want.Hosts[0].Capacity)
	assert.Equal(t, []problem.HostID{1, 0}, want.Current)
	for name, texts := range map[string][]string{
		"row of units":   {hostsCSV, "name,cpu,memory,host\n,cores,MiB,\nweb,0.5,1536,h2\ndb,4,32768,h1\n"},
		"other order":    {vmsCSV, hostsCSV},
		"one file":       {"Hosts\n" + hostsCSV + "\nVMs\n" + vmsCSV},
		"synonyms":       {"Host,CPU Cores,RAM_GB,Zone\nh1,8,64,a\nh2,8,64,b\n", "VM,vCPUs,MemoryMB,Host\nweb,0.5,1536,H2\ndb,4,32768,h1\n"},
		"units in cells": {hostsCSV, "name,cpu,memory,host\nweb,500m,1536 MiB,h2\ndb,4 vCPU,32Gi,h1\n"},
		"German":         {hostsCSV, "Stand: Mai\r\n\r\nNAME;CPU;MEMORY [MIB];HOST\r\nweb;0,5;1.536;h2\r\ndb;4;32.768;h1\r\nSumme;4,5;34.304\r\n"},
	} {
		assert.True(t, Recognize(filesOf(texts...)), name)
		got, _, err := Read(filesOf(texts...), export.Options{})
		assert.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestRefusals(t *testing.T) {
	for vms, message := range map[string]string{
		"vm,cpu,memory\nweb,1,4\n":               "could be GB or MiB",
		"vm,cpu,memory (GiB)\nweb,,4\n":          `b.csv:2: column "cpu": the number is missing`,
		"vm,cpu\nweb,1\n":                        "the VMs have no column for memory",
		"vm,cpu,ram gb,gpu\nweb,1,4,1\n":         "the hosts have no column for gpu",
		"vm,cpu (MHz),ram gb\nweb,900,4\n":       "give both tables a unit of one kind",
		"vm,cpu,ram gb,pinned\nweb,1,4,yes\n":    "is pinned, but names no host",
		"vm,cpu,ram gb,count\nweb,1,4,1e12\n":    "more VMs than the limit",
		"name,cpu,memory (GiB)\nweb,1,4\n":       "cannot tell the hosts from the VMs",
		"vm,cpu,ram gb,state\nweb,1,4,perhaps\n": "neither on nor off",
	} {
		_, _, err := Read(filesOf(hostsCSV, vms), export.Options{})
		assert.ErrorContains(t, err, message)
	}
}

func TestOptionalColumns(t *testing.T) {
	p, ledger, err := Read(filesOf(
		"name,count,cores,cost,idle (W),peak (W),state,zone,iLO password\nh,2,8,$1.50,100,300,cordoned,A,hunter2\n",
		"vm,count,vcpu,group,zone,state,host,iops\nweb,2,1,front,a,on,h-1,50\nold,,12,,,off,gone,5\n",
	), export.Options{Overcommit: map[string]float64{"cpu": 2}})
	require.NoError(t, err)
	require.NoError(t, p.Validate())
	assert.Equal(t, problem.Host{
		Name: "h-2", Capacity: []int64{16}, Cost: 1.5, Power: problem.Power{Idle: 100, Peak: 300}, State: problem.Cordoned,
		Labels: map[string]string{"zone": "A"},
	}, p.Hosts[1])
	assert.Equal(t, problem.VM{Name: "old", Demand: []int64{0}, DemandWhenOn: []int64{12}}, p.VMs[2])
	require.Len(t, p.Rules, 3)
	assert.Equal(t, problem.Apart{Label: "front", VMs: []problem.VMID{0, 1}}, p.Rules[0])
	assert.Equal(t, map[string]string{"zone": "A"}, p.Rules[1].(problem.Only).On.Labels)
	assert.Equal(t, []problem.VMID{2}, p.Rules[2].(problem.Never).VMs)
	assert.Contains(t, p.NoPlan, `"gone" on line 3`)
	assert.Contains(t, ledger.Entries, export.Entry{
		Kind: export.Unchecked, Text: "columns of numbers that only the table of VMs has, which limit nothing", Count: 1, Names: []string{"iops"},
	})
}

func TestProblemFilesAreNotClaimed(t *testing.T) {
	assert.False(t, Recognize(filesOf("# name, cpu, memory\nhosts:\n  - {name: a, capacity: {cpu: 1}}\n")))
	assert.False(t, Recognize(filesOf(`{"a": ["x", "name", "cpu"]}`)))
}

func FuzzRead(f *testing.F) {
	f.Add(hostsCSV, vmsCSV)
	f.Add("sep=;\nhost;cores;cost\nh;1.024,5;3 €\nTotal;1\n", "vm,vcpu,group,state\n\"a\",1,g,off\n")
	f.Fuzz(func(t *testing.T, hosts, vms string) {
		if p, _, err := Read(filesOf(hosts, vms), export.Options{}); err == nil {
			assert.NotEmpty(t, p.Hosts)
			assert.Len(t, p.Current, len(p.VMs))
		}
	})
}
