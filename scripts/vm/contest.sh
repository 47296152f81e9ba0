#!/usr/bin/env bash
# Runs the contest that docs/performance.md describes, and prints its two tables.
set -euo pipefail

here=$(dirname "$0")
programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT
"$here/build.sh" "$programs"

echo "Under a cap"
"$here/guest.sh" "$programs" 2048 contest_capped
echo "On the whole machine"
"$here/guest.sh" "$programs" 1536 contest_whole
