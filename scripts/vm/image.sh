#!/usr/bin/env bash
# Usage: image.sh FOLDER SUITE
# Leaves a guest of that Debian suite in FOLDER: kernel, initrd and disk. It is built
# only if this file has changed since the last time, and that needs root.
# DEBIAN_MIRROR names a mirror other than the one this machine's apt uses.
set -euo pipefail

folder=$1 suite=$2
recipe=$(sha256sum <"$0")
[ "$(cat "$folder/recipe" 2>/dev/null)" != "$recipe" ] || exit 0
if [ "$(id -u)" != 0 ]; then
	echo "The guest's image has to be built, and debootstrap needs root for that." >&2
	exit 1
fi
"$(dirname "$0")/../need.sh" debootstrap mkfs.ext4
echo "Building the guest's image in $folder; this takes a few minutes, once." >&2

mkdir -p "$folder"
rm -f "$folder"/{recipe,disk}
root=$(mktemp -d "$folder/root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
trap 'tail "$folder/build.log" >&3' ERR
exec 3>&2 >"$folder/build.log" 2>&1
chmod 755 "$root"

inside() { chroot "$root" env DEBIAN_FRONTEND=noninteractive LC_ALL=C "$@"; }
put() { install -D -m "$1" /dev/stdin "$root$2"; }

# With no mirror here, debootstrap takes its own.
# shellcheck disable=SC2016 # apt expands it
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n '1s,/$,,p' || true)}
debootstrap --variant=minbase "$suite" "$root" ${mirror:+"$mirror"}

# Packages must not start their services on the machine that builds the image.
put 755 /usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
put 644 /etc/dpkg/dpkg.cfg.d/quick <<<force-unsafe-io
put 644 /etc/initramfs-tools/conf.d/quick <<<$'MODULES=list\nRESUME=none'
put 644 /etc/initramfs-tools/modules <<<$'virtio_pci\nvirtio_blk\next4'
inside apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold \
	linux-image-cloud-amd64 initramfs-tools zstd systemd-sysv libpam-systemd dbus-user-session \
	login polkitd iproute2 procps tmux git earlyoom systemd-oomd make gcc
inside apt-get clean

inside useradd --create-home --uid 1000 --shell /bin/bash dev
put 644 /etc/hostname <<<guest
put 644 /etc/fstab <<<'/dev/vda / ext4 defaults 0 0'

# The second disk is a tar archive with a program named "job", which talks on the second serial port.
put 644 /etc/systemd/system/job.service <<'UNIT'
[Unit]
After=systemd-user-sessions.service systemd-logind.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
ExecStartPre=tar -xf /dev/vdb -C /opt --no-same-owner
ExecStart=/opt/job
StandardInput=tty
TTYPath=/dev/ttyS1
TimeoutStartSec=infinity
OOMPolicy=continue

[Install]
WantedBy=multi-user.target
UNIT
inside systemctl enable job.service
# The two killers run only when a test starts them. oomd is masked because the user manager wants it.
inside systemctl disable earlyoom.service
inside systemctl mask systemd-oomd.{service,socket} getty.target serial-getty@ttyS0.service timers.target \
	e2scrub_reap.service ldconfig.service systemd-hwdb-update.service systemd-journal-catalog-update.service

mv "$root"/boot/vmlinuz-* "$folder/kernel"
mv "$root"/boot/initrd.img-* "$folder/initrd"
rm -rf "$root"/var/lib/apt/lists/*
mkfs.ext4 -q -d "$root" "$folder/disk" 6G
echo "$recipe" >"$folder/recipe"
