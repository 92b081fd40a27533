#!/bin/sh
# Builds the release archives into dist/, for `make dist`: dist.sh VERSION LDFLAGS OS/ARCH...
# One commit and one Go toolchain give the same bytes, whoever builds and wherever.
set -eu
export CGO_ENABLED=0 LC_ALL=C
version=$1 ldflags=$2
shift 2
cd "$(dirname "$0")/.."
committed=$(git log -1 --format=%ct)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# notices NAME FOLDER prints the terms that one linked module came with.
notices() {
  files=$(find "$2" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname patents \) | sort)
  if [ -z "$files" ]; then
    echo "$1 has no licence file in $2: find its terms before shipping it" >&2
    exit 1
  fi
  echo "$files" | while read -r file; do
    printf '==== %s: %s ====\n\n' "$1" "${file##*/}"
    cat "$file"
    printf '\n\n'
  done
}

rm -rf dist
mkdir dist
for platform; do
  export GOOS="${platform%/*}" GOARCH="${platform#*/}"
  name=basisd_${version}_${GOOS}_$GOARCH
  go build -trimpath -ldflags "-s -w $ldflags" -o "$stage/$name/basisd" ./cmd/basisd
  # Only what git tracks, so that no stray file ships. The docs link to the examples and to the four files after them.
  git ls-files -z LICENSE README.md SECURITY.md CONTRIBUTING.md docs schemas examples plugins/proto/plugin.proto \
    internal/front/cli/starter/hooks.yaml internal/policy/action/programs.go internal/test/interop/testdata/baseline.yaml | tar -c --null -T - -f "$stage/files.tar"
  tar -xf "$stage/files.tar" -C "$stage/$name"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/basisd >"$stage/modules"
  {
    printf 'basisd links Go and the modules below, unchanged. "go mod download MODULE@VERSION" gets the source of one.\n\n'
    # Go's terms are also those of its x/sys, and a packaged Go may have no copy in GOROOT.
    notices "$(go env GOVERSION)" "$(go list -m -f '{{.Dir}}' golang.org/x/sys)"
    sort -u "$stage/modules" | while read -r module folder; do notices "$module" "$folder"; done
  } >"$stage/$name/THIRD_PARTY_NOTICES"
  tar -c --format=ustar --sort=name --mtime="@$committed" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX,a-s \
    -I 'gzip -n' -f "dist/$name.tar.gz" -C "$stage" "$name"
done
cd dist
sha256sum -- *.tar.gz >checksums.txt
cat checksums.txt
