#!/bin/sh
# Usage: install-agents.sh DIR PACKAGE@VERSION...
# Installs npm packages under DIR, unless just these are there already.
set -eu

dir=$1
shift
[ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ] || exit 0

mkdir -p "$dir"
echo '{"private": true}' >"$dir/package.json"
# No install scripts: the lab runs the native programs in the platform packages, and only sealed.
npm install --prefix "$dir" --ignore-scripts --save-exact --no-audit --no-fund "$@"
echo "$*" >"$dir/installed"
