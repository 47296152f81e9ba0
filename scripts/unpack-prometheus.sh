#!/bin/sh
# Usage: unpack-prometheus.sh DIR
# Puts Debian's prometheus and promtool in DIR/usr/bin, unless they are on PATH.
# Installing the package would start a server that listens on every interface.
set -eu

dir=$1
PATH=$dir/usr/bin:$PATH
have() { command -v "$1" >/dev/null; }
if have prometheus && have promtool; then exit 0; fi
have apt-get || { echo "Please install prometheus and promtool." >&2 && exit 1; }

mkdir -p "$dir"
cd "$dir"
[ "$(id -u)" != 0 ] || apt-get update -qq
# From Debian 13, promtool is a package of its own.
for program in prometheus promtool; do
	have $program && continue
	apt-get download -qq $program
	dpkg-deb -x "$program"_*.deb .
	rm "$program"_*.deb
done
