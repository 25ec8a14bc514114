package openstack_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/fleet/fleettest"
	"github.com/stowage-solver/stowage/instances/openstack"
	"github.com/stowage-solver/stowage/problem"
)

const (
	uuid      = "00000000-0000-0000-0000-00000000000"
	inventory = `[{"resource_class":"VCPU","allocation_ratio":4.0,"max_unit":8,"reserved":1,"total":8},
{"resource_class":"MEMORY_MB","allocation_ratio":1.5,"max_unit":9216,"reserved":1024,"total":9216},
{"resource_class":"DISK_GB","allocation_ratio":1.0,"max_unit":500,"reserved":0,"total":500}]`
)

var cloud = fleettest.Export{
	"servers": `[{"ID":"s1","Name":"web","Status":"ACTIVE","Task State":null,"Image ID":"i","Flavor":"m","Host":"a.x",
"Properties":{"key":"hunter2"}},
{"ID":"s2","Name":"off","Status":"SHUTOFF","Image ID":"N/A (booted from volume)","Flavor":"m","Host":"b.x"},
{"ID":"s3","Name":"gone","Status":"SHELVED_OFFLOADED","Flavor":"m","Host":null}]`,
	"flavors": `[{"ID":"1","Name":"m","RAM":2048,"Disk":20,"Ephemeral":2,"VCPUs":4,"Swap":512,"Is Public":true,"Properties":{}}]`,
	"hypervisors": `[{"Hypervisor Hostname":"a.x","State":"up"},{"Hypervisor Hostname":"b.x","State":"up"},
{"Hypervisor Hostname":"c.x","State":"up"}]`,
	"services": `[{"Binary":"nova-compute","Host":"a","Zone":"z"},{"Binary":"nova-compute","Host":"b","Zone":"z"},
{"Binary":"nova-compute","Host":"c","Zone":"z","Status":"disabled"}]`,
	"providers": `[{"uuid":"` + uuid + `a","name":"a.x","generation":1},{"uuid":"` + uuid + `b","name":"b.x","generation":1},
{"uuid":"` + uuid + `c","name":"c.x","generation":1}]`,
	uuid + "a": inventory, uuid + "b": inventory, uuid + "c": inventory,
}

var rest = fleettest.Export{
	"s": `{"servers":[{"id":"s1","name":"web","status":"ACTIVE","image":"","OS-EXT-SRV-ATTR:host":"a",
"flavor":{"vcpus":4,"ram":2048,"disk":20,"ephemeral":0,"swap":0,"extra_specs":{}}}]}`,
	"h": `{"hypervisors":[{"hypervisor_hostname":"a.x","service":{"host":"a"},"vcpus":2,"memory_mb":8192,"local_gb":100}]}`,
}

func edited(e fleettest.Export, file, old, text string) fleettest.Export {
	return e.With(file, strings.Replace(e[file], old, text, 1))
}

func without(e fleettest.Export, file string) fleettest.Export {
	e = maps.Clone(e)
	delete(e, file)
	return e
}

func TestSizesFromPlacement(t *testing.T) {
	p := cloud.Read(t, openstack.Read, export.Options{})
	assert.Equal(t, []int64{28, 12 << 30, 500 << 30}, p.Hosts[0].Capacity)
	assert.Equal(t, map[string]string{"hypervisor": "a.x", "service": "a"}, p.Hosts[0].Ref)
	assert.Equal(t, problem.Cordoned, p.Hosts[2].State)
	assert.Len(t, p.VMs, 2)
	assert.Equal(t, []int64{4, 2 << 30, 23 << 30}, p.VM("web").Demand)
	assert.Equal(t, []int64{4, 2 << 30, 3 << 30}, p.VM("off").Demand)
	assert.Empty(t, p.NoPlan)
	assert.NotContains(t, p.Ledger, "hunter2")

	p = cloud.With("held-"+uuid+"a", `{"allocations":{"s1":{"resources":{"VCPU":1,"MEMORY_MB":1024}},"leak":{"resources":{"VCPU":3}}}}`).
		Read(t, openstack.Read, export.Options{Overcommit: map[string]float64{"cpu": 6}})
	assert.Equal(t, []int64{1, 1 << 30, 0}, p.VM("web").Demand)
	assert.Equal(t, int64(7*6-3), p.Hosts[0].Room(0))
	assert.True(t, p.Hosts[0].KeepOn)
	assert.Contains(t, p.Ledger, "placement refuses")
}

func TestWithoutInventories(t *testing.T) {
	p := rest.Read(t, openstack.Read, export.Options{})
	assert.Equal(t, []int64{4, 7680 << 20, 100 << 30}, p.Hosts[0].Capacity)
	assert.Equal(t, []int64{4, 2 << 30, 0}, p.VMs[0].Demand)
	assert.Contains(t, p.Ledger, "inventory list")
	assert.Equal(t, int64(6), rest.Read(t, openstack.Read, export.Options{Overcommit: map[string]float64{"cpu": 3}}).Hosts[0].Capacity[0])
}

func TestPartialExportsGetNoPlan(t *testing.T) {
	for _, files := range []fleettest.Export{
		edited(cloud, "servers", "a.x", "z.x"),
		edited(cloud, "servers", "SHELVED_OFFLOADED", "UNKNOWN"),
		edited(rest, "s", "{", `{"servers_links":[{"rel":"next"}],`),
	} {
		assert.NotEmpty(t, files.Read(t, openstack.Read, export.Options{}).NoPlan)
	}
}

func TestWhereAServerMayGo(t *testing.T) {
	const apart = `[{"ID":"g","Name":"g","Policy":"anti-affinity","Members":"s1, s2"}]`
	const all = "a.x b.x c.x"
	specs := func(text string) fleettest.Export { return edited(cloud, "flavors", "{}", text) }
	for name, c := range map[string]struct {
		files fleettest.Export
		want  string
	}{
		"free":       {cloud, all},
		"max_unit":   {edited(cloud, uuid+"b", `"max_unit":8`, `"max_unit":3`), "a.x c.x"},
		"exact unit": {edited(cloud, uuid+"b", `"max_unit":8`, `"max_unit":4`), all},
		"zone":       {edited(cloud, "services", `"b","Zone":"z"`, `"b","Zone":"y"`), "a.x c.x"},
		"zone list":  {cloud.With("z", `{"availabilityZoneInfo":[{"zoneName":"y","hosts":{"c":{}}}]}`), "a.x b.x"},
		"aggregate":  {cloud.With("a", `{"aggregates":[{"id":1,"name":"ssd","hosts":["a","c"]}]}`), "a.x c.x"},
		"apart":      {cloud.With("g", apart), "a.x c.x"},
		"two a host": {cloud.With("g", apart).With("f", `{"id":"g","policy":"anti-affinity","members":["s1","s2"],
"rules":{"max_server_per_host":2}}`), all},
		"affinity":   {cloud.With("g", strings.Replace(apart, "anti-", "", 1)), "a.x"},
		"soft":       {cloud.With("g", strings.Replace(apart, "anti-", "soft-anti-", 1)), all},
		"NUMA":       {specs(`{"hw:numa_nodes":"1"}`), "a.x"},
		"huge pages": {specs(`"hw:mem_page_size='large'"`), "a.x"},
		"PCI":        {specs(`{"pci_passthrough:alias":"gpu:1"}`), "a.x"},
		"dedicated":  {specs(`{"hw:cpu_policy":"dedicated"}`), "a.x"},
		"shared":     {specs(`{"hw:cpu_policy":"shared"}`), all},
		"busy":       {edited(cloud, "servers", "null", `"migrating"`), "a.x"},
		"host down":  {edited(cloud, "hypervisors", "up", "down"), "a.x"},
	} {
		assert.True(t, openstack.Recognize(c.files.Files(t)), name)
		assert.Equal(t, c.want, c.files.Read(t, openstack.Read, export.Options{}).Targets("web"), name)
	}
}

func TestErrorsNameWhatIsMissing(t *testing.T) {
	for want, files := range map[string]fleettest.Export{
		"flavor list":                  without(cloud, "flavors"),
		"server list":                  without(cloud, "servers"),
		"provider list":                without(cloud, "providers"),
		"hypervisor list":              without(rest, "h"),
		`capacity of hypervisor "b.x"`: without(cloud, uuid+"b"),
		`host of server "web"`:         edited(cloud, "servers", `"Host"`, `"x"`),
		"UUID in the file's name":      cloud.With("inventory", inventory),
		"lacks its members":            cloud.With("g", `[{"ID":"g","Policy":"affinity"}]`),
		"listed twice":                 cloud.With("again", cloud["servers"]),
		"[0].RAM: expected a number":   edited(cloud, "flavors", "2048", "-1"),
	} {
		_, _, err := openstack.Read(files.Files(t), export.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestOtherFilesAreNotClaimed(t *testing.T) {
	for _, text := range []string{`{"hosts":[],"vms":[]}`, `[{"apiVersion":"v1","metadata":{"generation":1}}]`, `[{"type":"node"}]`} {
		assert.False(t, openstack.Recognize(fleettest.Export{"f": text}.Files(t)), text)
	}
}

func TestCollector(t *testing.T) {
	const script, mock = "../../scripts/openstack-export.sh", `case $* in
"server list"*) cat servers ;;
"flavor list"*) cat flavors ;;
"hypervisor list"*) cat hypervisors ;;
"compute service list"*) cat services ;;
"resource provider list -f json") cat providers ;;
"resource provider list"*) ls 0000* ;;
"resource provider inventory list"*) cat "$5" ;;
"resource provider show"*) echo '{"allocations":{}}' ;;
"server group list"*json) echo '[{"ID":"g","Policy":"anti-affinity"}]' ;;
"server group list"*) echo g ;;
*"server group show g"*) echo '{"id":"g","policy":"anti-affinity","members":["s1","s2"],"rules":{}}' ;;
"aggregate list"*json) echo '[{"ID":1,"Name":"n","Availability Zone":null}]' ;;
"aggregate list"*) echo 1 ;;
"aggregate show 1"*) echo '{"id":1,"name":"n","availability_zone":null,"hosts":["a","b","c"]}' ;;
*) exit 1 ;;
esac`
	written, err := cloud.Collect(t, script, "openstack", mock)
	require.NoError(t, err)
	assert.Equal(t, "a.x c.x", written.Read(t, openstack.Read, export.Options{}).Targets("web"))

	written, err = without(cloud, "services").Collect(t, script, "openstack", mock)
	assert.Error(t, err)
	assert.Empty(t, written)
}

func FuzzRead(f *testing.F) {
	for _, text := range cloud {
		f.Add(rest["s"], text)
	}
	f.Add(rest["h"], `{"server_groups":[{"id":"g","policy":"anti-affinity","members":["s1","s2"],"rules":{"max_server_per_host":2}}]}`)
	f.Fuzz(func(t *testing.T, one, other string) {
		if p, _, err := openstack.Read(cloud.With("servers", one).With("x"+uuid+"a", other).Files(t), export.Options{}); err == nil {
			if err := p.Validate(); err != nil {
				require.ErrorContains(t, err, "too large")
			}
		}
	})
}
