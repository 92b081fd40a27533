#!/bin/sh
# A tour of examples/repo. It keeps its consent and its log in a temporary folder.
set -eu
cd "$(dirname "$0")/repo"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export BASIS_CONFIG_DIR="$scratch/config" BASIS_DATA_DIR="$scratch/data"

# show CODE ARGS... runs basisd, and stops the tour unless it exits with CODE.
show() {
  want=$1
  shift
  printf '\n$ basisd'
  for word; do
    case $word in *\"*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
  done
  echo
  code=0
  output=$(../../bin/basisd "$@" 2>&1) || code=$?
  printf '%s\n' "$output"
  [ "$code" = "$want" ]
}

../../bin/basisd trust --yes >/dev/null
show 0 tools
show 0 call go_test '{"pkg": "./greet"}'
show 0 call go_outline '{"dir": "greet"}'
show 4 call release '{"version": "v1.0.0"}'
show 0 call release '{"version": "v1.0.0-rc1"}'
show 4 policy explain --agent claude Bash '{"command": "cd greet && git tag v1.0.0"}'
show 0 policy test
show 0 log
