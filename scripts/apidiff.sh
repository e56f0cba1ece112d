#!/usr/bin/env bash
# Fails if the module's API breaks a program written against the newest release
# in docs/releases.md, or against the commit given as an argument.
set -euo pipefail
cd "$(dirname "$0")/.."

release=${1:-$(grep -m1 -oE '\b[0-9a-f]{40}\b' docs/releases.md)} || {
	echo "docs/releases.md names no release commit" >&2
	exit 1
}
git cat-file -e "$release^{commit}" || {
	echo "This clone lacks the release commit $release; try git fetch --unshallow" >&2
	exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOBIN=$work go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
module=$(go list -m)
mkdir "$work/release"
git archive "$release" | tar -x -C "$work/release"
(cd "$work/release" && "$work/apidiff" -m -w "$work/release.api" "$module")

# apidiff exits with 0 whatever it finds.
breaks=$("$work/apidiff" -m -incompatible "$work/release.api" "$module")
if [[ -n $breaks ]]; then
	printf 'Incompatible with release %s:\n%s\n' "$release" "$breaks" >&2
	exit 1
fi
echo "The API is compatible with release $release"
