#!/usr/bin/env bash
# reaper's tmux plugin. With no arguments it sets tmux up; its keys and hooks call
# it again with an action. docs/waking.md lists the options.
set -euo pipefail

# Hooks are arrays. An index of our own leaves the user's entries alone, and is
# overwritten when the plugin is loaded again.
readonly hook_index=17327
readonly focus_hooks=(session-window-changed window-pane-changed client-session-changed)

option() { tmux show-options -gqv "$1"; }

reaper() { command "$(option @reaper-command)" "$@"; }

# say shows the first line of a text in the status line, without reading it as a format.
say() {
	local line=${1%%$'\n'*}
	line=${line//'#'/##}
	tmux display-message -d 4000 -- "${line//'%'/%%}"
}

install() {
	tmux set-option -g @reaper-plugin "$(cd "$(dirname "$0")" && pwd)/$(basename "$0")"
	tmux set-option -goq @reaper-command reaper
	bind_key picker B '#{q:client_name}'
	bind_key park P '#{pane_id}'
	bind_key keep K '#{pane_id}'
	place_status status-left
	place_status status-right
	set_focus_hooks
}

# bind_key binds the key that the user chose or else, if it is free, the default.
bind_key() {
	local action=$1 default=$2 argument=$3 key
	key=$(option "@reaper-key-$action")
	# Asked about one key, tmux 3.7 answers in the status line.
	if [[ $key == off || -z $key && $(tmux list-keys -T prefix) =~ -T\ prefix\ +$default\  ]]; then
		return
	fi
	tmux bind-key -N "reaper: $action" "${key:-$default}" run-shell -b "#{q:@reaper-plugin} $action $argument"
}

place_status() {
	local placeholder='#{reaper_status}' segment='#(#{q:@reaper-command} status --short)' format
	format=$(option "$1")
	if [[ $format == *"$placeholder"* ]]; then
		# tmux 3.4 prints $NAME as \$NAME.
		[[ $(tmux -V) != *3.4* ]] || format=$(sed -E 's/\\([$][[:alpha:]_{])/\1/g' <<<"$format")
		tmux set-option -g "$1" "${format//"$placeholder"/$segment}"
	fi
}

# tmux itself tests the pane, so that only a parked one starts a process.
set_focus_hooks() {
	local hook wanted='#{&&:#{@reaper-parked},#{?@reaper-parking,0,#{window_active_clients}}}'
	for hook in "${focus_hooks[@]}"; do
		case $(option @reaper-wake-on-focus) in
		'' | off) tmux set-hook -gu "${hook}[$hook_index]" ;;
		*) tmux set-hook -g "${hook}[$hook_index]" "if-shell -F '$wanted' \"run-shell -b '#{q:@reaper-plugin} wake #{pane_id}'\"" ;;
		esac
	done
}

wake() {
	local dwell output
	dwell=$(option @reaper-wake-on-focus)
	[[ $dwell != on ]] || dwell=1500ms
	output=$(reaper wake --if-watched "$dwell" "$1" 2>&1) || say "$output"
}

# The popup stays open after a failure, so that the reason can be read.
picker() { tmux display-popup -c "$1" -EE -w 90% -h 80% "$(option @reaper-command)" parked --tab || true; }

# reaper types into no pane that someone can see, since their keys would mix with
# its own. So a window goes in front for as long as the park takes.
park() { tmux new-window -t "$(tmux display-message -p -t "$1" '#{session_id}'):" -n parking "$0" parking "$1"; }

parking() {
	reaper park-now --no-close --only "$1" || read -rsn1 -p $'\nPress any key to go back.'
	# Coming back to the pane is not a wish to wake it.
	tmux set-option -p -t "$1" @reaper-parking on \; if-shell -F -t "$TMUX_PANE" '#{window_active}' "select-window -t $1"
	tmux set-option -pu -t "$1" @reaper-parking
}

keep() {
	if [[ $(tmux show-options -pqv -t "$1" @reaper-keep) == on ]]; then
		tmux set-option -pu -t "$1" @reaper-keep
		say "reaper: this pane's keep mark is removed"
	else
		tmux set-option -p -t "$1" @reaper-keep on
		say "reaper: this pane is kept running"
	fi
}

case ${1:-install} in
install | wake | picker | park | parking | keep) "${1:-install}" "${2:-}" ;;
*)
	echo "$0: unknown action $1" >&2
	exit 2
	;;
esac
