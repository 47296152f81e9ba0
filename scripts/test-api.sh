#!/bin/sh
# Usage: test-api.sh CACHE_DIR [RELEASE]
# Fails if a program written against a release in testdata/api would no longer build.
# With RELEASE, it adds the present exported names there under that name.
set -eu

version=v0.0.0-20261211212107-2c960c75c82f
go=$(go env GOVERSION)
apidiff=$1/apidiff-$version-$go/apidiff
[ -x "$apidiff" ] || GOTOOLCHAIN=$go GOBIN=${apidiff%/*} go install "golang.org/x/exp/cmd/apidiff@$version"
module=$(go list -m)
# The same names on any machine, and none of its paths.
export CGO_ENABLED=0 GOOS=linux GOARCH=amd64 GOFLAGS=-trimpath

[ $# -lt 2 ] || "$apidiff" -m -w "testdata/api/$2.export" "$module"
for release in testdata/api/*.export; do
	# apidiff succeeds whatever it finds.
	said=$("$apidiff" -m -incompatible "$release" "$module" 2>&1) || { echo "$said" >&2 && exit 1; }
	# Since Go 1.27 the first of these types is an alias of the second.
	if echo "$said" | grep -v 'from encoding/json.RawMessage to encoding/json/jsontext.Value$' | grep '^- '; then
		echo "FAIL: these break programs written against $release" >&2
		exit 1
	fi
	echo "ok: $release"
done
