#!/usr/bin/env bash
# Usage: guest.sh FOLDER MIB JOB [KERNEL-ARGUMENT...]
# Boots the guest with MIB of memory, no network device and a disk that is thrown
# away. FOLDER becomes its /opt, and JOB, a function of job.sh, runs there.
# The guest is Debian 13, unless SUITE names another.
# Prints what the job prints, and fails unless the job succeeds.
set -euo pipefail

folder=$1 mib=$2 job=$3
shift 3
here=$(dirname "$0")
suite=${SUITE:-trixie}
image=$CACHE/vm/$suite
command -v qemu-system-x86_64 >/dev/null || "$here/../need.sh" qemu-system-x86
"$here/image.sh" "$image" "$suite"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here/job.sh" "$work/job"
tar -chf "$work/opt.tar" --mode=a+rX -C "$folder" . -C "$work" job

# Software emulation, so that it needs no /dev/kvm. The emulator is very slow at the
# string instructions with which a kernel clears pages, so this one is told to do without.
quick=(clearcpuid=rep_good init_on_alloc=0 norandmaps mitigations=off)
timeout --foreground "${GUEST_TIMEOUT:-30m}" qemu-system-x86_64 -machine q35 -accel tcg -cpu max,la57=off,erms=off -smp 2 -m "$mib" \
	-nodefaults -nic none -display none -no-reboot \
	-kernel "$image/kernel" -initrd "$image/initrd" \
	-append "root=/dev/vda rw console=ttyS0 quiet panic=-1 ${quick[*]} reaper.lab systemd.setenv=JOB=$job $*" \
	-drive "file=$image/disk,format=raw,if=virtio,snapshot=on" \
	-drive "file=$work/opt.tar,format=raw,if=virtio,readonly=on" \
	-serial "file:$work/console" -serial stdio </dev/null | tee "$work/output"

grep -q "^$job: passed" "$work/output" && exit
echo "The guest's console ended with:" >&2
tail "$work/console" >&2
exit 1
