#!/bin/sh
# Saves the Stop hook's input, which lists the session's tasks and schedules, where
# reaper looks for it. It does not run reaper, and hooks.json hides any failure.
home=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
pid=${CLAUDE_PID:-}
umask 077

if [ -f "$home/sessions/$pid.json" ] && { [ -d "$home/reaper" ] || mkdir "$home/reaper"; }; then
	# Those of sessions that have ended are removed here, so that no exit waits for a hook.
	for saved in "$home"/reaper/*.json; do
		[ ! -f "$saved" ] || [ -f "$home/sessions/${saved##*/}" ] || rm -f "$saved"
	done
	cat >"$home/reaper/$pid.json" && exit
fi
cat >/dev/null
