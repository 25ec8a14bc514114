package problemfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/problem"
)

const fleet = "hosts: [{name: h, count: 30, capacity: {cpu: 16, memory: 64Gi}}]\n"

const services = fleet + `
vms:
  - {name: web, count: 2, service: web, demand: {cpu: 2, memory: 2Gi}, host: h-1}
  - {name: web-4, demand: {cpu: 500m}}
  - {name: canary, service: api}
services:
  - {name: web, rate: 1000, min: {cpu: 1, memory: 2Gi}, max: {cpu: 4}, per_rate: {cpu: 0.0123456789012}}
  - {name: api, rate: 50, max_vms: 3, table: [{size: {cpu: 1, memory: 4Gi}, rate: 10}, {size: {cpu: 2, memory: 2Gi}, rate: 25}]}
  - {name: cache, rate: 10, min: {}, max: {memory: 1Gi}, per_rate: {memory: 1.1Mi}}
rules: [{kind: avoid, vms: web, others: api}, {kind: apart, vms: web}]
`

func TestServices(t *testing.T) {
	p, notes, err := problemfile.Read("s.yaml", []byte(services))
	require.NoError(t, err)
	assert.Empty(t, notes)
	web, api := p.Services()[0], p.Services()[1]
	assert.Equal(t, []int64{40, 2 << 30}, web.Max, "what max leaves out is fixed at min")
	assert.Equal(t, []float64{0.123456789012, 0}, web.Per, "per_rate is scaled, and does not set the scale")
	require.Len(t, web.VMs, 2+3*4+8)
	assert.Equal(t, problem.VM{Name: "web-3", Demand: web.Min, MoveCost: 1}, p.VMs[web.VMs[2]])
	assert.Equal(t, "web-5", p.VMs[web.VMs[3]].Name)
	assert.Equal(t, [][]int64{{10, 2 << 30}, {20, 4 << 30}}, [][]int64{api.Min, api.Max})
	assert.Len(t, api.VMs, 3)
	assert.Equal(t, api.Min, p.VMs[api.VMs[0]].Demand)
	assert.Equal(t, problem.Avoid{Label: "web from api", VMs: web.VMs, Others: api.VMs}, p.Rules[3])
	assertSurvives(t, p, p)
}

func TestServicesNeedNoVMs(t *testing.T) {
	p, _, err := problemfile.Read("s.yaml", []byte(fleet+"services: [{name: a, rate: 99, table: [{size: {cpu: 1}, rate: 1}]}]"))
	require.NoError(t, err)
	assert.Len(t, p.VMs, len(p.Hosts))
	assertSurvives(t, p, p)
}

func TestOneLargeHostDoesNotStarveAServiceOfSpares(t *testing.T) {
	p, _, err := problemfile.Read("s.yaml", []byte(`
hosts: [{name: large, capacity: {cpu: 64}}, {name: small, count: 200, capacity: {cpu: 2}}]
services: [{name: a, rate: 128, min: {cpu: 1}, max: {cpu: 64}, per_rate: {cpu: 1}}]`))
	require.NoError(t, err)
	assert.Len(t, p.VMs, 3*(1+32)+8)
}

func TestFlawedServices(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"service: api", "service: apy", `unknown service "apy"`},
		{"name: cache", "name: api", "another service has it"},
		{"name: cache", "name: canary", "another VM has it"},
		{"rate: 1000", "rate: 0", "a rate must be above 0"},
		{"max: {cpu: 4}", "max: {cpu: 0.5}", "the max of cpu is below"},
		{"max: {cpu: 4}", "max: {memory: 4Gi}", "the rate takes cpu, so max must give some"},
		{"max: {cpu: 4}, ", "", "max is missing"},
		{"max_vms: 3", "per_rate: {cpu: 1}", "either per_rate"},
		{"{memory: 1.1Mi}", "{}", "must take some resource"},
		{"rate: 1000", "rate: 1000, max_vms: 1", "max_vms is 1, but 2 VMs"},
		{"demand: {cpu: 2, memory: 2Gi}, ", "", "demand is missing"},
	} {
		_, _, err := problemfile.Read("s.yaml", []byte(strings.Replace(services, c.old, c.new, 1)))
		require.ErrorContains(t, err, c.want)
		assert.Regexp(t, `^s\.yaml:\d+`, err.Error())
	}
}
