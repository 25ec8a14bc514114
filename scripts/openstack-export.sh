#!/usr/bin/env bash
# Collects what Stowage reads of an OpenStack cloud into a new folder. It only lists and shows.
# It needs an administrator's credentials, python-openstackclient and osc-placement.
set -euo pipefail
[[ $# == 1 && $1 != -* ]] || { echo "usage: $0 NEW-FOLDER" >&2; exit 2; }
folder=${1%/}
[[ ! -e $folder ]] || { echo "$folder exists already: name a new folder" >&2; exit 2; }

# The folder gets its name only when it is whole. mktemp makes it private, as metadata may hold secrets.
partial=$(mktemp -d "$folder.partial.XXXXXX")
trap 'rm -rf "$partial"' EXIT

save() { openstack "${@:2}" -f json >"$partial/$1.json"; }

save servers server list --all-projects --long --limit -1
save flavors flavor list --all --long
save hypervisors hypervisor list --long
save services compute service list --service nova-compute
save groups server group list --all-projects --long
save aggregates aggregate list --long
save providers resource provider list

providers=$(openstack resource provider list -f value -c uuid)
for id in $providers; do
  save "inventory-$id" resource provider inventory list "$id"
  save "allocations-$id" resource provider show --allocations "$id"
done

# The lists leave out a group's max_server_per_host and, in older clients, an aggregate's hosts.
groups=$(openstack server group list --all-projects -f value -c ID)
for id in $groups; do
  save "group-$id" --os-compute-api-version 2.64 server group show "$id"
done
aggregates=$(openstack aggregate list -f value -c ID)
for id in $aggregates; do
  save "aggregate-$id" aggregate show "$id"
done

mv "$partial" "$folder"
echo "Now run: stowage solve $folder" >&2
