#!/bin/sh
# Installs the last commit as users do, from the .deb and from a clone, and has
# each program park and resume a real session. It changes nothing outside a
# temporary folder. Run it with "make test-install", on Linux.
set -eu

checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
home=$work/home
mkdir "$home"

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# want_version fails unless the version of the program $1 matches the pattern $2.
want_version() {
	said=$(as_new_user "$1" version)
	# shellcheck disable=SC2254 # it is a pattern
	case ${said#reaper } in
	$2) echo "ok: $3 says \"$said\"" ;;
	*) fail "$3 says \"$said\", want $2" ;;
	esac
}

# as_new_user runs a command in an empty home, with no network, no service manager
# and nobody else's processes in sight. Go keeps its caches.
as_new_user() {
	set -- env -i HOME="$home" PATH="$PATH" GOFLAGS="$(go env GOFLAGS)" \
		GOCACHE="$(go env GOCACHE)" GOMODCACHE="$(go env GOMODCACHE)" "$@"
	set -- --net --pid --fork --mount-proc sh -ec 'mount -t tmpfs none /run; exec "$@"' sh "$@"
	[ "$(id -u)" = 0 ] || set -- --user --map-root-user "$@"
	unshare "$@"
}

parks_and_resumes() {
	(cd "$checkout" && REAPER_LAB_REAPER=$1 scripts/clean-env.sh \
		go test -tags testhooks -count=1 -v -run '^TestParkNowThenEnter$/^bash$' ./pkg/testlab/scenario) >"$work/log" 2>&1 || true
	grep -q -e '--- PASS: TestParkNowThenEnter/bash' "$work/log" || fail "$1 did not park and resume: $(cat "$work/log")"
	echo "ok: $1 parks and resumes a real session"
}

from_clone() {
	as_new_user make -s install >"$work/log"
	grep -q 'reaper run' "$work/log" || fail "with no service manager, make install says: $(cat "$work/log")"
	want_version "$home/.local/bin/reaper" "$(git rev-parse --short HEAD)" "make install"
	parks_and_resumes "$home/.local/bin/reaper"
	as_new_user make -s uninstall
	[ -z "$(ls -A "$home/.local/bin")" ] || fail "make uninstall left $(ls -A "$home/.local/bin")"
}

from_package() {
	make -s dist PLATFORMS="linux/$(go env GOHOSTARCH)" >/dev/null
	(cd dist && sha256sum --quiet --check checksums.txt)
	dpkg-deb --extract dist/*.deb "$work/root"
	for file in lib/systemd/user/reaper.service share/man/man1/reaper.1.gz share/bash-completion/completions/reaper \
		share/reaper/reaper.tmux share/doc/reaper/contrib/grafana/reaper.json; do
		[ -s "$work/root/usr/$file" ] || fail "the .deb has no /usr/$file"
	done
	want_version "$work/root/usr/bin/reaper" "$1" "the .deb of a tag"
	parks_and_resumes "$work/root/usr/bin/reaper"
}

# go_build does without the Makefile; $1 says whether Go may ask git. -trimpath only
# spares it compiling everything again.
go_build() { CGO_ENABLED=0 go build -trimpath -buildvcs="$1" -o bin/reaper ./cmd/reaper; }

[ -n "${REAPER_LAB_AGENTS:-}" ] || fail "run this with: make test-install"
# What was given to the outer make, such as PREFIX, must not reach the inner ones.
unset MAKEFLAGS VERSION
git clone --quiet --no-tags "file://$checkout" "$work/reaper"
cd "$work/reaper"

from_clone
go_build true
want_version bin/reaper "v0.0.0-*-$(git rev-parse --short=12 HEAD)" "go build"

git tag v0.99.0
from_package v0.99.0

rm -rf .git
make -s build
want_version bin/reaper dev "make without git"
go_build false
want_version bin/reaper devel "go build without git"
