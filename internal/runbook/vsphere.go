package runbook

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// vsphereFunctions never give govc a name, which it would read as a pattern or a path. They look
// names up in a listing, and pass on the object's reference.
const vsphereFunctions = `
# Needs govc, with GOVC_URL and its credentials set. While it runs, fully automated DRS is only
# partially automated in the clusters that it touches; that is restored when it ends, however it ends.
# Emptied hosts are left in maintenance mode: undo that with govc host.maintenance.exit.
held='' template=''

get() { govc object.collect -s "$1" "$2"; }

# lookup LISTING NAME [ID] prints the one object with that name and ID.
lookup() {
	NAME=$2 ID=${3:-} awk '
		{ name = $0; sub(/^[^ \t]+[ \t]+name[ \t]+string[ \t]+/, "", name); id = $1; sub(/^[^:]*:/, "", id) }
		name "" == ENVIRON["NAME"] "" && (ENVIRON["ID"] == "" || id == ENVIRON["ID"]) { found = $1; count++ }
		END { if (count != 1) exit 1; print found }' <<<"$1" || fail "this vCenter does not have exactly one $2 ${3:-}"
}

restore() {
	local status=$? cluster
	if [ -n "$template" ]; then
		govc vm.markastemplate "$template" || { say "make $template a template again"; status=1; }
	fi
	for cluster in $held; do
		govc cluster.change -drs-mode fullyAutomated "$cluster" || { say "set DRS of $cluster back to fully automated"; status=1; }
	done
	exit "$status"
}

connect() {
	hosts=$(govc object.collect -type h / name)
	vms=$(govc object.collect -type m / name)
	trap restore EXIT
	trap 'exit 1' HUP INT TERM
}

# expect NAME ID HOST [off] checks where a VM is, and that one counted as off still is. It sets vm.
expect() {
	local host now
	vm=$(lookup "$vms" "$1" "$2")
	host=$(lookup "$hosts" "$3")
	now=$(get "$vm" runtime.host)
	[ "$now" = "$host" ] || fail "$1 is not on $3: export and solve again"
	now=$(get "$vm" runtime.powerState)
	[ "${4:-}" != off ] || [ "$now" != poweredOn ] || fail "$1 has been started: export and solve again"
}

ready() {
	local host connection maintenance
	host=$(lookup "$hosts" "$1")
	connection=$(get "$host" runtime.connectionState)
	maintenance=$(get "$host" runtime.inMaintenanceMode)
	[ "$connection $maintenance" = 'connected false' ] || fail "$1 must be on, connected and out of maintenance mode"
}

# hold_drs HOST stops DRS from moving VMs in the host's cluster. Switching DRS off would delete its resource pools.
hold_drs() {
	local host cluster enabled mode
	host=$(lookup "$hosts" "$1")
	cluster=$(get "$host" parent)
	[[ $cluster == ClusterComputeResource:* ]] || return 0
	enabled=$(get "$cluster" configuration.drsConfig.enabled)
	mode=$(get "$cluster" configuration.drsConfig.defaultVmBehavior)
	if [ "$enabled $mode" = 'true fullyAutomated' ]; then
		held="$held $cluster"
		govc cluster.change -drs-mode partiallyAutomated "$cluster"
	fi
}

# migrate NAME ID FROM TO [off]
migrate() {
	local from to old new pool kind
	expect "$1" "$2" "$3" "${5:-}"
	from=$(lookup "$hosts" "$3")
	to=$(lookup "$hosts" "$4")
	say "moving $1 from $3 to $4"
	kind=$(get "$vm" config.template)
	if [ "$kind" = true ]; then
		govc vm.markasvm -host "$from" "$vm"
		template=$vm
	fi
	# Unless it is told the pool, govc moves the VM to the root pool of the cluster.
	old=$(get "$from" parent)
	new=$(get "$to" parent)
	if [ "$old" = "$new" ]; then pool=$(get "$vm" resourcePool); else pool=$(get "$new" resourcePool); fi
	govc vm.migrate -host "$to" -pool "$pool" "$vm"
	if [ -n "$template" ]; then
		govc vm.markastemplate "$vm"
		template=''
	fi
	expect "$1" "$2" "$4"
}

# retire HOST puts an emptied host in maintenance mode, where neither DRS nor HA can use it.
retire() {
	local host guests guest name state
	host=$(lookup "$hosts" "$1")
	guests=$(get "$host" vm)
	for guest in ${guests//,/ }; do
		name=$(get "$guest" name)
		state=$(get "$guest" runtime.powerState)
		[ "$state" != poweredOn ] || [[ $name == vCLS* ]] || fail "$name still runs on $1: export and solve again"
	done
	state=$(get "$host" runtime.inMaintenanceMode)
	[ "$state" = true ] || govc host.maintenance.enter -timeout 1800 "$host"
}

power_off() {
	local host
	host=$(lookup "$hosts" "$1")
	if [ "${POWER_OFF:-}" = yes ]; then govc host.shutdown "$host"; else say "$1 is empty, and can be switched off"; fi
}
`

// vsphereChoice is for plans that span vCenters, as govc talks to one at a time.
const vsphereChoice = `
# The plan spans several vCenters. Run it once for each, with GOVC_URL set to it and VCENTER to its name below.
choose() {
	local name
	for name in "$@"; do [ "${VCENTER:-}" != "$name" ] || return 0; done
	fail "set VCENTER to one of: $*"
}
at() { if [ "$1" = "$VCENTER" ]; then "${@:2}"; fi; }
`

type vsphereScript struct {
	*script
	// touched lists the hosts of the steps, and vCenters those that they belong to.
	touched  []problem.HostID
	vCenters []string
}

func writeVSphere(s *script) error {
	v := &vsphereScript{script: s}
	if err := v.survey(); err != nil {
		return err
	}
	s.define(vsphereFunctions)
	if len(v.vCenters) > 1 {
		s.define(vsphereChoice)
		s.run("choose", v.vCenters...)
	}
	s.run("connect")
	v.writeChecks()
	s.comment("Keep DRS from undoing the moves.")
	for _, host := range v.touched {
		v.at(host, "hold_drs", v.name(host))
	}
	s.comment("The steps.")
	var emptied []problem.HostID
	for _, step := range s.steps {
		switch step.Action {
		case plan.Migrate:
			v.at(step.From, "migrate", v.vm(step.VM, step.From, step.To)...)
		case plan.Start:
			s.comment("%s is new: create it on %s.", s.problem.VMs[step.VM].Name, s.problem.Hosts[step.To].Name)
		case plan.PowerOff:
			if s.problem.Hosts[step.Host].Ref["storage"] != "" {
				s.comment("%s holds cluster storage: remove it with the storage's own tools, one host at a time.", v.name(step.Host))
				continue
			}
			v.at(step.Host, "retire", v.name(step.Host))
			emptied = append(emptied, step.Host)
		}
	}
	for _, host := range emptied {
		v.at(host, "power_off", v.name(host))
	}
	return nil
}

// survey finds the hosts of the plan, and what govc could not do.
func (v *vsphereScript) survey() error {
	p := v.problem
	for _, step := range v.steps {
		switch step.Action {
		case plan.Start, plan.PowerOn:
		case plan.PowerOff:
			v.touched = append(v.touched, step.Host)
		case plan.Migrate:
			v.touched = append(v.touched, step.From, step.To)
			if vm := p.VMs[step.VM]; vm.Ref["name"] == "" {
				return fmt.Errorf("VM %q has no ref.name, which is its name in vCenter: add it", vm.Name)
			}
		default:
			return fmt.Errorf("a vSphere script only migrates, but the plan has to %s %q", step.Action, p.VMs[step.VM].Name)
		}
	}
	slices.Sort(v.touched)
	v.touched = slices.Compact(v.touched)
	for _, host := range v.touched {
		if v.name(host) == "" {
			return fmt.Errorf("host %q has no ref.name, which is its name in vCenter: add it", p.Hosts[host].Name)
		}
		if !slices.Contains(v.vCenters, v.vCenter(host)) {
			v.vCenters = append(v.vCenters, v.vCenter(host))
		}
	}
	for _, step := range v.steps {
		if step.Action == plan.Migrate && v.vCenter(step.From) != v.vCenter(step.To) {
			return fmt.Errorf("%q would move between hosts with different ref.vcenter, which govc cannot do", p.VMs[step.VM].Name)
		}
	}
	return nil
}

func (v *vsphereScript) writeChecks() {
	v.comment("Nothing changes until all of these checks have passed.")
	checked, ready := map[problem.VMID]bool{}, map[problem.HostID]bool{}
	for _, step := range v.steps {
		if step.Action != plan.Migrate {
			continue
		}
		if !checked[step.VM] {
			v.at(step.From, "expect", v.vm(step.VM, step.From)...)
		}
		if !ready[step.To] {
			v.at(step.To, "ready", v.name(step.To))
		}
		checked[step.VM], ready[step.To] = true, true
	}
}

func (v *vsphereScript) name(host problem.HostID) string { return v.problem.Hosts[host].Ref["name"] }

func (v *vsphereScript) vCenter(host problem.HostID) string {
	return v.problem.Hosts[host].Ref["vcenter"]
}

// vm returns the arguments that name a VM and hosts, and say whether the plan counts on it being off.
func (v *vsphereScript) vm(id problem.VMID, hosts ...problem.HostID) []string {
	vm := v.problem.VMs[id]
	arguments := []string{vm.Ref["name"], vm.Ref["id"]}
	for _, host := range hosts {
		arguments = append(arguments, v.name(host))
	}
	if slices.Max(vm.Demand) == 0 {
		arguments = append(arguments, "off")
	}
	return arguments
}

// at adds a command for the vCenter of a host.
func (v *vsphereScript) at(host problem.HostID, command string, arguments ...string) {
	if len(v.vCenters) > 1 {
		command, arguments = "at", append([]string{v.vCenter(host), command}, arguments...)
	}
	v.run(command, arguments...)
}
