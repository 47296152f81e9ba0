#!/bin/sh
# Usage: lint.sh GOLANGCI_LINT_VERSION CACHE_DIR
set -eu

version=$1
linter=golangci-lint
if [ "$($linter version --short 2>/dev/null)" != "$version" ]; then
	# It can read no newer Go than it was built with, and "go install" does not heed go.mod.
	go=$(go env GOVERSION)
	linter=$2/golangci-lint-$version-$go/golangci-lint
	[ -x "$linter" ] || GOTOOLCHAIN=$go GOBIN=${linter%/*} go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi

# Every tag that some file asks for, less Go's own.
builtin=$(go tool dist list | tr / '\n' && printf '%s\n' unix cgo race ignore)
tags=$(git grep --untracked -h '^//go:build ' -- '*.go' | cut -d ' ' -f 2- | grep -o '[a-z0-9_]\{1,\}' |
	sort -u | grep -vxF "$builtin" | paste -s -d , -)

set -x
"$linter" run --allow-parallel-runners --build-tags "$tags" ./...
CGO_ENABLED=0 GOOS=linux go vet ./...
CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet -tags "$tags" ./...
git grep --untracked -z -l -E '^#!.*(/|env )(ba)?sh$' -- ':!*.go' ':!*.md' ':!testdata' | xargs -0 shellcheck
