#!/usr/bin/env bash
# Usage: clean-env.sh COMMAND...
# Runs COMMAND with only the variables that Go and the lab need, so that nothing
# leads a test to the developer's tmux server, agents or accounts.
set -euo pipefail

# Asked for now, since Go derives them from variables that are about to go.
kept=("GOCACHE=$(go env GOCACHE)" "GOENV=$(go env GOENV)")
for name in $(compgen -e); do
	case $name in
	GOOGLE*) ;;
	PATH | HOME | USER | TMPDIR | TERM | LANG | NO_COLOR | REAPER_LAB_* | GO* | CGO_* | CC | SSL_CERT_* | *_PROXY | *_proxy)
		kept+=("$name=${!name}")
		;;
	esac
done
exec env -i "${kept[@]}" "$@"
