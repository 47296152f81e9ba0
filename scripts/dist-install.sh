#!/bin/sh
# Usage: dist-install.sh install PREFIX [SERVICE FLAG...]
#        dist-install.sh uninstall PREFIX
set -eu

action=$1 prefix=$2
shift 2
# Not every shell expands the ~ in "make PREFIX=~/opt".
case $prefix in \~ | \~/*) prefix=$HOME${prefix#\~} ;; esac
bin=$prefix/bin
shortcuts="park parked"

is_our_link() { [ "$(readlink "$bin/$1")" = reaper ]; }

link_if_free() {
	if is_our_link "$1"; then
		return
	elif [ -e "$bin/$1" ] || [ -L "$bin/$1" ] || command -v "$1" >/dev/null; then
		echo "The name \"$1\" is taken; use \"reaper $1\"."
	else
		ln -s reaper "$bin/$1"
	fi
}

install_reaper() {
	mkdir -p "$bin"
	# A rename, so that a running daemon keeps its file and nobody runs half of one.
	staged=$(mktemp "$bin/.reaper.XXXXXX")
	trap 'rm -f "$staged"' EXIT
	cp bin/reaper "$staged"
	chmod 755 "$staged"
	mv -f "$staged" "$bin/reaper"
	echo "Installed $bin/reaper."

	for name in $shortcuts; do link_if_free "$name"; done
	case :$PATH: in *:"$bin":*) ;; *) echo "Add $bin to your PATH." ;; esac
	if under_sudo; then
		echo 'Now run "reaper service install" as yourself.'
	else
		"$bin/reaper" service install "$@"
	fi
}

uninstall_reaper() {
	if [ ! -e "$bin/reaper" ]; then
		echo "There is no $bin/reaper."
		return
	fi
	if under_sudo; then
		echo "Users' services were left alone: \"reaper service uninstall\" removes one."
	else
		"$bin/reaper" service uninstall
	fi
	for name in $shortcuts; do
		if is_our_link "$name"; then rm "$bin/$name"; fi
	done
	rm "$bin/reaper"
	echo "Removed $bin/reaper."
}

# The service belongs to the user whose sessions it parks, not to root.
under_sudo() { [ -n "${SUDO_USER:-}" ] && [ "$(id -u)" = 0 ]; }

"${action}_reaper" "$@"
