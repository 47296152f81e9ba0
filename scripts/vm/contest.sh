#!/usr/bin/env bash
# Runs the contest that docs/performance.md describes, and prints a table for each arena.
# A cell is ARENA/DEFENCE/LOAD. CELLS is a regular expression that chooses among
# them, such as 'cap/reaper/(max|real)', and RUNS says how often each is run.
set -euo pipefail

here=$(dirname "$0")
runs=${RUNS:-3}
if [[ ! $runs =~ ^[1-9][0-9]?$ ]]; then
	echo "RUNS is '$runs'; give a number from 1 to 99." >&2
	exit 2
fi
programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT

all=(
	{cap,whole}/reaper/{max,256,128,32,compile,runaway,real}
	{cap,whole}/{kernel,earlyoom,systemd-oomd}/{max,32,compile,runaway,real}
	{cap,whole}/reaper-60s/{max,32}
	swap/{reaper,kernel,earlyoom,systemd-oomd}/{max,runaway}
)
for cell in "${all[@]}"; do
	[[ $cell =~ ${CELLS:-.} ]] || continue
	for ((run = 0; run < runs; run++)); do echo "$cell"; done
done >"$programs/cells"
if [ ! -s "$programs/cells" ]; then
	echo "No cell matches '$CELLS'. They are: ${all[*]}" >&2
	exit 2
fi

"$here/build.sh" "$programs"
if grep -q real "$programs/cells"; then
	claude=@anthropic-ai/claude-code-linux-x64/claude
	install -D "$REAPER_LAB_AGENTS/$claude" "$programs/agents/$claude"
fi

# arena NAME MIB TITLE
arena() {
	grep -q "^$1/" "$programs/cells" || return 0
	echo "$3"
	GUEST_TIMEOUT=${GUEST_TIMEOUT:-4h} "$here/guest.sh" "$programs" "$2" "contest_$1" || failed=1
}
failed=0 # one arena that breaks down does not cost the others their turn
arena cap 2048 "Under a cap"
arena whole 1536 "On the whole machine"
arena swap 1536 "On the whole machine, with swap"
exit $failed
