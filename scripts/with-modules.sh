#!/usr/bin/env bash
# Runs a command with newer modules than those of go.mod, which names the oldest that
# work because every host gets at least those. go.mod and go.sum are not changed.
#
#   scripts/with-modules.sh patched go build ./cmd/konglet
#   scripts/with-modules.sh newest go test ./...
set -euo pipefail
cd "$(dirname "$0")/.."

flags=
case ${1:-} in
patched) # The same minor releases with their fixes, for the binary.
	kubernetes=v0.36.8 gateway=v1.6.3
	# These packages are large and take little of its time. Without inlining, it is 0.7 MB smaller.
	for packages in k8s.io/api k8s.io/apiextensions-apiserver github.com/fxamacker github.com/json-iterator go.yaml.in ./cmd; do
		flags+=" -gcflags=$packages/...=-l"
	done
	;;
newest) # The top of the range in README.md. Go fetches the toolchain that these need.
	kubernetes=v0.38.0 gateway=v1.7.1
	export GOTOOLCHAIN=go1.27.5
	;;
*)
	echo "usage: $0 patched|newest COMMAND..." >&2
	exit 2
	;;
esac
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp go.mod go.sum "$work"
GOFLAGS="$(go env GOFLAGS) -modfile=$work/go.mod$flags"
export GOFLAGS
# Naming the packages has go get record the checksums of all that they import.
go get ./... k8s.io/{api,apiextensions-apiserver,apimachinery,client-go}@$kubernetes sigs.k8s.io/gateway-api@$gateway \
	golang.org/x/net@v0.65.0 golang.org/x/oauth2@v0.38.0 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}
"$@"
