#!/usr/bin/env bash
# Usage: build.sh FOLDER
# Fills FOLDER with the programs that run in the guest, which has no Go.
set -euo pipefail

cd "$(dirname "$0")/../.."
export CGO_ENABLED=0 GOOS=linux GOARCH=amd64
go build -ldflags '-s -w' -o "$1/" ./cmd/reaper ./pkg/testlab/{standin,standin/mcp,hook,vm/hog,vm/contest}
go test -c -tags vm -ldflags '-s -w' -o "$1/" ./pkg/testlab/vm
mv "$1/standin" "$1/claude"
