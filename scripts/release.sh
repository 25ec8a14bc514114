#!/usr/bin/env bash
# Builds release archives of the checkout, and their checksums, in dist/VERSION. It needs Go, tar and zip.
#
#   scripts/release.sh v1.2.3 [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-}
if [[ ! $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "usage: $0 v1.2.3 [OS/ARCH...]" >&2
  exit 2
fi
shift
if (($# == 0)); then
  set -- {linux,darwin,windows}/{amd64,arm64}
fi

mkdir -p dist
work=$(mktemp -d "$PWD/dist/.work.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir "$work/archives"
export CGO_ENABLED=0

# notice NAME FOLDER prints the licence files of one module, and fails if it has none.
notice() {
  local files file
  files=$(find "$2/" -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) \
    ! -name '*.go' ! -path '*/testdata/*' ! -path '*/src/cmd/*' | sort)
  if [[ -z $files ]]; then
    echo "$1 has no licence file in $2" >&2
    return 1
  fi
  while read -r file; do
    printf '\n======== %s: %s\n\n' "$1" "${file#"$2"/}"
    cat "$file"
  done <<<"$files"
}

# notices prints the licences of Go and of each module that is linked for GOOS and GOARCH.
notices() {
  local module folder
  echo "Stowage includes the following software."
  notice "$(go env GOVERSION)" "$(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/stowage | sort -u |
    while read -r module folder; do
      notice "$module" "$folder"
    done
}

for target in "$@"; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=stowage_${version#v}_${GOOS}_$GOARCH
  echo "==> $name"
  mkdir -p "$work/$name"/{docs,scripts}
  go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$work/$name/" ./cmd/stowage
  notices >"$work/$name/THIRD-PARTY-NOTICES.txt"
  cp -R LICENSE ./*.md examples "$work/$name"
  cp docs/*.md docs/*.png "$work/$name/docs"
  cp scripts/*-export.sh "$work/$name/scripts"
  if [[ $GOOS == windows ]]; then
    (cd "$work" && zip -qrX "archives/$name.zip" "$name")
  else
    tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "$work/archives/$name.tar.gz" "$name"
  fi
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd "$work/archives" && "${checksum[@]}" stowage_* >SHA256SUMS)
rm -rf "dist/$version"
mv "$work/archives" "dist/$version"
echo "The archives are in dist/$version"
