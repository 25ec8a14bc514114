package proxmox_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/fleet/fleettest"
	"github.com/stowage-solver/stowage/instances/proxmox"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

const resources = `[
{"type":"node","node":"a","status":"online","maxcpu":16,"maxmem":68719476736},
{"type":"node","node":"b","status":"online","maxcpu":16,"maxmem":34359738368},
{"type":"node","node":"c","status":"online","maxcpu":4,"maxmem":34359738368},
{"type":"node","node":"d","status":"online","maxcpu":16,"maxmem":34359738368},
{"type":"node","node":"e","status":"offline"},
{"type":"pool","pool":"p","maxcpu":99,"maxmem":99},
{"type":"storage","node":"a","storage":"lvm","shared":0,"maxdisk":100,"disk":60},
{"type":"storage","node":"b","storage":"lvm","shared":0,"maxdisk":100,"disk":90},
{"type":"qemu","vmid":100,"name":"web","node":"a","status":"running","maxcpu":2,"maxmem":1073741824,"secret":"hunter2"},
{"type":"qemu","vmid":101,"name":"db","node":"b","status":"running","maxcpu":8,"maxmem":1073741824},
{"type":"lxc","vmid":102,"name":"ct","node":"d","status":"running","maxcpu":16,"cpu":0.1,"maxmem":1073741824},
{"type":"qemu","vmid":103,"name":"off","node":"a","status":"stopped","maxcpu":8,"maxmem":1073741824},
{"type":"qemu","vmid":104,"name":"gold","node":"a","status":"stopped","template":1},
{"type":"qemu","vmid":105,"node":"e","status":"unknown"},
{"type":"qemu","vmid":106,"name":"app","node":"c","status":"running","maxcpu":1,"maxmem":1073741824}]`

var cluster = fleettest.Export{"r.json": resources}

func edited(pairs ...string) fleettest.Export {
	return cluster.With("r.json", strings.NewReplacer(pairs...).Replace(resources))
}

func keptOn(p fleettest.Import) (names string) {
	for _, host := range p.Hosts {
		if host.KeepOn {
			names += host.Name
		}
	}
	return names
}

func TestSizes(t *testing.T) {
	p := cluster.Read(t, proxmox.Read, export.Options{})
	assert.Len(t, p.VMs, 5)
	assert.Equal(t, []int64{32000, 30 << 30}, []int64{p.Hosts[1].Room(0), p.Hosts[1].Room(1)})
	assert.Equal(t, []int64{2000, 1 << 30}, p.VM("ct").Demand)
	assert.Contains(t, p.VM("ct").Warning, "restarts")
	assert.Equal(t, []int64{0, 0}, p.VM("off").Demand)
	assert.Equal(t, []int64{8000, 1 << 30}, p.VM("off").DemandWhenOn)
	assert.NotContains(t, p.Ledger, "hunter2")
	assert.Equal(t, p, cluster.With("r.json", "\ufeff{\"data\":\r\n"+resources+"}").Read(t, proxmox.Read, export.Options{}))

	p = cluster.Read(t, proxmox.Read, export.Options{CountPoweredOff: true, Overcommit: map[string]float64{"cpu": 5, "memory": 1.5}})
	assert.Equal(t, []int64{80000, 45 << 30}, []int64{p.Hosts[1].Room(0), p.Hosts[1].Room(1)})
	assert.Equal(t, []int64{8000, 1 << 30}, p.VM("off").Demand)
	assert.Equal(t, "a b d", p.Targets("db"))

	p = edited(`"web"`, `"db"`, `"node":"c","status":"running"`, `"node":"z","status":"running"`).Read(t, proxmox.Read, export.Options{})
	assert.Equal(t, "db (100)", p.VMs[0].Name)
	assert.Equal(t, problem.NoHost, p.Current[4])
	assert.NotEmpty(t, p.NoPlan)
}

func TestQuorum(t *testing.T) {
	assert.Equal(t, "abc", keptOn(cluster.Read(t, proxmox.Read, export.Options{})))
	assert.Equal(t, "abd", keptOn(edited(`"ct",`, `"ct","lock":"backup",`).Read(t, proxmox.Read, export.Options{})))
	maintained := edited(`"node","node":"a",`, `"node","node":"a","hastate":"maintenance",`).Read(t, proxmox.Read, export.Options{})
	assert.Equal(t, "bcd", keptOn(maintained))
	assert.Equal(t, problem.Cordoned, maintained.Hosts[0].State)
	withHA := edited(`"web",`, `"web","hastate":"started",`)
	assert.Equal(t, "abcd", keptOn(withHA.Read(t, proxmox.Read, export.Options{})))
	assert.Equal(t, "abc", keptOn(withHA.Read(t, proxmox.Read, export.Options{Allow: proxmox.Allowances()})))
}

func TestWhereAGuestMayGo(t *testing.T) {
	const prefers = `{"rule":"r","type":"node-affinity","resources":"vm:100","nodes":"a:2,b:2,c:1,e:9"`
	const staysPut = `{"sid":"vm:100","failback":0}`
	for name, c := range map[string]struct {
		files fleettest.Export
		want  string
	}{
		"free":         {cluster, "a b c d"},
		"failback":     {cluster.With("h", "["+prefers+"}]"), "a b"},
		"preference":   {cluster.With("h", "["+prefers+"},"+staysPut+"]"), "a b c d"},
		"strict":       {cluster.With("h", "["+prefers+`,"strict":1},`+staysPut+"]"), "a b c"},
		"disabled":     {cluster.With("h", "["+prefers+`,"disable":1}]`), "a b c d"},
		"unknown kind": {cluster.With("h", `[{"rule":"r","type":"new","resources":"vm:100"}]`), "a"},
		"rules.cfg":    {cluster.With("h", "# x\r\nresource-affinity: r\r\n\tresources vm:100,ct:102\r\n\taffinity negative\r\n"), "a b c"},
		"positive":     {cluster.With("h", "resource-affinity: r\n\tresources vm:100,vm:103\n\taffinity positive\n"), "a"},
		"group":        {cluster.With("g", "group: g\n\tnodes a:2,d\n\trestricted 1\n\tnofailback 1\n").With("s", "vm: 100\n\tgroup g\n"), "a d"},
		"lost group":   {cluster.With("s", `[{"sid":"vm:100","group":"g"}]`), "a"},
		"allowed":      {cluster.With("migrate-100.json", `{"running":1,"allowed_nodes":["d"]}`), "a d"},
		"passthrough":  {cluster.With("migrate-100.json", `{"data":{"local_resources":["hostpci0"]}}`), "a"},
		"CD":           {cluster.With("migrate-100.json", `{"local_disks":[{"volid":"local:iso/x.iso","cdrom":1}]}`), "a"},
		"pin tags":     {edited(`"web",`, `"web","tags":"plb_pin_a;plb_pin_c",`), "a c"},
		"ignore tag":   {edited(`"web",`, `"web","tags":"x;plb_ignore_y",`), "a"},
		"anti tag":     {edited(`"web",`, `"web","tags":"plb_anti_affinity_x",`, `"db",`, `"db","tags":"plb_anti_affinity_x",`), "a c d"},
	} {
		assert.True(t, proxmox.Recognize(c.files.Files(t)), name)
		assert.Equal(t, c.want, c.files.Read(t, proxmox.Read, export.Options{}).Targets("web"), name)
	}
}

func TestLocalDisksNeedRoom(t *testing.T) {
	p := cluster.With("migrate-100.json", `{"local_disks":[{"volid":"lvm:vm-100-disk-0","size":30}]}`).Read(t, proxmox.Read, export.Options{})
	assert.Equal(t, []int64{30, 70, 10, 0}, []int64{p.VM("web").Demand[2], p.Hosts[0].Room(2), p.Hosts[1].Room(2), p.Hosts[2].Room(2)})
	result, err := solvers.Solve(context.Background(), auto.Solver{}, p.Problem, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, problem.HostID(0), result.Placement.Host[0])
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, files := range map[string]fleettest.Export{
		"Sys.Audit":             edited(`,"maxcpu":4,"maxmem":34359738368`, ""),
		"VM.Audit":              edited(`"qemu"`, `"x"`, `"lxc"`, `"x"`),
		"without --type":        edited(`"type":"node"`, `"type":"x"`),
		"[8].maxcpu: expected":  edited(`"maxcpu":2`, `"maxcpu":"hunter2"`),
		"r.json:11: this is no": edited(`"db"`, `hunter2`),
		"cut off":               cluster.With("r.json", resources[:200]),
		"listed twice":          cluster.With("again.json", resources),
		"migrate-100.json":      cluster.With("precheck.json", `{"running":1}`),
		"/cluster/ha/resources": cluster.With("g.json", `[{"group":"g","nodes":"a"}]`),
	} {
		_, _, err := proxmox.Read(files.Files(t), export.Options{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, _, err := proxmox.Read(cluster.Files(t), export.Options{Overcommit: map[string]float64{"gpu": 2}})
	assert.ErrorContains(t, err, `no resource "gpu"`)
}

func TestOtherFilesAreNotClaimed(t *testing.T) {
	for _, text := range []string{`{"hosts":[],"vms":[{"ref":{"type":"qemu","vmid":"1"}}]}`, "platform: proxmox\n", `{"servers":[]}`, "[]"} {
		assert.False(t, proxmox.Recognize(fleettest.Export{"f": text}.Files(t)), text)
	}
}

func TestCollector(t *testing.T) {
	if exec.Command("perl", "-MJSON::PP", "-e1").Run() != nil && os.Getenv("CI") != "true" {
		t.Skip("needs Perl")
	}
	written, err := cluster.Collect(t, "../../scripts/proxmox-export.sh", "pvesh", `case "$1 $2" in
"get /cluster/resources") cat r.json ;;
"get /cluster/ha/resources" | "get /cluster/ha/rules") echo [] ;;
"get /nodes/a/qemu/100/migrate") echo '{"allowed_nodes":["b"]}' ;;
"get /nodes/"[abc]*) echo '{"running":1}' ;;
*) exit 1 ;;
esac`)
	require.NoError(t, err)
	assert.Equal(t, "a b", written.Read(t, proxmox.Read, export.Options{}).Targets("web"))
}

func FuzzRead(f *testing.F) {
	f.Add(resources, "node-affinity: r\n\tresources vm:100\n\tnodes a:1,b\n\tstrict 1\n")
	f.Add(resources, `{"local_disks":[{"volid":"lvm:d","size":3}],"allowed_nodes":["b"]}`)
	f.Fuzz(func(t *testing.T, resources, other string) {
		if p, _, err := proxmox.Read(fleettest.Export{"r": resources, "100": other}.Files(t), export.Options{}); err == nil {
			if err := p.Validate(); err != nil {
				require.ErrorContains(t, err, "too large")
			}
		}
	})
}
