#!/usr/bin/env bash
# Collects what Stowage reads of a Proxmox VE cluster into a new folder. It only reads.
# Run it as root on any node.
set -euo pipefail
[[ $# == 1 && $1 != -* ]] || { echo "usage: $0 NEW-FOLDER" >&2; exit 2; }
folder=${1%/}
[[ ! -e $folder ]] || { echo "$folder exists already: name a new folder" >&2; exit 2; }

# The folder gets its name only when it is whole.
partial=$(mktemp -d "$folder.partial.XXXXXX")
trap 'rm -rf "$partial"' EXIT

save() { pvesh get "$2" --output-format json >"$partial/$1.json"; }

save resources /cluster/resources
save ha-resources /cluster/ha/resources
# Rules replaced groups in Proxmox VE 9. A cluster that is being upgraded may have either.
found=no
for kind in rules groups; do
  if save "ha-$kind" "/cluster/ha/$kind" 2>/dev/null; then found=yes; else rm "$partial/ha-$kind.json"; fi
done
[[ $found == yes ]] || { echo "cannot read /cluster/ha/rules or /cluster/ha/groups" >&2; exit 1; }

vms=$(perl -MJSON::PP -0777 -ne 'for (@{decode_json $_}) {
  print "$_->{node}/qemu/$_->{vmid}\n" if $_->{type} eq "qemu" && !$_->{template} && $_->{status} ne "unknown" }' <"$partial/resources.json")
for vm in $vms; do
  save "migrate-${vm##*/}" "/nodes/$vm/migrate"
done

mv "$partial" "$folder"
echo "Now run: stowage solve $folder" >&2
