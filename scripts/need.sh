#!/bin/sh
# Usage: need.sh PROGRAM...
# Installs those that are missing, if the package manager can without a prompt.
# Otherwise it prints the command to run, and fails.
set -eu

have() { command -v "$1" >/dev/null; }

packages=
for program; do
	have "$program" && continue
	case $program in
	unshare) program=util-linux ;;
	ps) program=procps ;;
	esac
	packages="$packages $program"
done
[ -n "$packages" ] || exit 0

sudo="sudo "
[ "$(id -u)" != 0 ] || sudo=
if have apt-get; then
	install="${sudo}apt-get update -qq && ${sudo}apt-get install -y -qq --no-install-recommends"
elif have dnf; then
	install="${sudo}dnf install -y"
elif have pacman; then
	install="${sudo}pacman -S --noconfirm --needed"
elif have apk; then
	install="${sudo}apk add"
elif have brew; then
	install="brew install" sudo=
else
	echo "Please install:$packages" >&2
	exit 1
fi

if [ -n "$sudo" ] && ! sudo -n true 2>/dev/null; then
	printf 'Some programs are missing. Run this, then try again:\n  %s\n' "$install$packages" >&2
	exit 1
fi
echo "Installing$packages" >&2
DEBIAN_FRONTEND=noninteractive sh -c "$install$packages" </dev/null
