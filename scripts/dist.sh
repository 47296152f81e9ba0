#!/bin/sh
# Usage: dist.sh VERSION SYSTEM/ARCHITECTURE...
# Builds the release files in dist/. bin/reaper must be built: it writes its own
# completions and manual.
set -eu

version=$1
shift
root=$PWD
nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# package_version turns "git describe" into a version that dpkg and rpm accept and
# put in order: v1.2.0-rc1 is before v1.2.0, and v1.2.0-3-gabc1234 after it.
package_version() {
	case $version in
	v[0-9]*.* | [0-9]*.*) echo "${version#v}" | sed -E 's/-([0-9]+-g|dirty)/+\1/; s/^([0-9.]+)-/\1~/; s/-/./g' ;;
	*) echo "0.0.0+$(date -u +%Y%m%d%H%M).$version" | tr - . ;;
	esac
}

# stage_common writes what every platform shares into the folder $1.
stage_common() {
	mkdir -p "$1/completions" "$1/man" "$1/contrib"
	bin/reaper completion bash >"$1/completions/reaper.bash"
	bin/reaper completion zsh >"$1/completions/_reaper"
	bin/reaper completion fish >"$1/completions/reaper.fish"
	bin/reaper man "$1/man"
	gzip -9n "$1"/man/*
	cp -R LICENSE README.md docs "$1"
	# What the manual tells users to copy or load.
	(cd contrib && cp -R claude-code grafana prometheus tmux "$1/contrib")
}

# release builds the files for the system $1 on the architecture $2.
release() {
	name=reaper_${version#v}_$1_$2
	cp -R "$stage/common" "$stage/$name"
	CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -trimpath \
		-ldflags "-s -w -X main.version=$version" -o "$stage/$name/reaper" ./cmd/reaper
	if [ "$1" = linux ]; then
		cp contrib/systemd/reaper.service "$stage/$name"
		for packager in deb rpm; do
			(cd "$stage/$name" && PACKAGE_ARCH=$2 go run "$nfpm" package \
				--config "$root/contrib/packaging/nfpm.yaml" --packager "$packager" --target "$root/dist")
		done
	fi
	COPYFILE_DISABLE=1 tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

PACKAGE_VERSION=$(package_version)
export PACKAGE_VERSION
rm -rf dist
mkdir dist
stage_common "$stage/common"
for platform; do release "${platform%/*}" "${platform#*/}"; done
(cd dist && sha256 reaper* >checksums.txt)
cat dist/checksums.txt
