#!/usr/bin/env bash
# Runs pkg/testlab/vm's tests in the guest: on cgroup v2, and then on cgroup v1.
set -euo pipefail

here=$(dirname "$0")
programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT
"$here/build.sh" "$programs"

claude=@anthropic-ai/claude-code-linux-x64/claude
install -D "$REAPER_LAB_AGENTS/$claude" "$programs/agents/$claude"
"$here/guest.sh" "$programs" 3072 test_v2

rm -r "$programs/agents"
# The kernel of Debian 13 has no memory controller for cgroup v1.
SUITE=bookworm "$here/guest.sh" "$programs" 1536 test_v1 systemd.unified_cgroup_hierarchy=0
