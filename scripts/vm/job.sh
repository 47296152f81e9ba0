#!/usr/bin/env bash
# Runs in the guest, as root, and does the job that $JOB names. Root only sets
# the stage: reaper, tmux and the agents all belong to the user "dev".
set -euo pipefail
stty -onlcr

# as_user COMMAND...: in a login session of its own, as over SSH.
as_user() {
	runuser --login dev --command "PATH=/opt:\$PATH REAPER_LAB_BIN=/opt REAPER_LAB_TIMEOUT=180s ${*@Q}" </dev/null
}

swap_on() {
	fallocate --length "$1" /swap
	chmod 600 /swap
	mkswap --quiet /swap
	swapon /swap
}

test_v2() {
	swap_on 128M
	local status=0
	# A page is charged to whoever read it first, and that should be the agents' slice.
	sync && echo 3 >/proc/sys/vm/drop_caches
	as_user env REAPER_LAB_AGENTS=/opt/agents vm.test -test.v -test.skip CgroupV1 || status=1
	# The older way of ageing pages is the one in which reading a file makes it count as used.
	echo n >/sys/kernel/mm/lru_gen/enabled
	as_user vm.test -test.v -test.skip CgroupV1 || status=1
	return $status
}

test_v1() {
	local cgroup=/sys/fs/cgroup/memory/agents
	mkdir $cgroup
	echo 400M >$cgroup/memory.limit_in_bytes
	chown dev $cgroup/cgroup.procs
	as_user vm.test -test.v -test.run CgroupV1
}

# By default it waits for 30 s of pressure, which is longer than most of these builds last.
start_oomd() {
	[ -e /swap ] || swap_on 128M # its manual asks for swap
	mkdir -p /run/systemd/oomd.conf.d
	printf '[OOM]\nDefaultMemoryPressureDurationSec=1s\n' >/run/systemd/oomd.conf.d/quick.conf
	systemctl --quiet unmask systemd-oomd.{service,socket}
	systemctl start systemd-oomd
	systemctl set-property --runtime -- -.slice ManagedOOMSwap=kill
}

# play ARENA CAP DEFENCE: the cells that contest.sh chose for them, as often as it did.
play() {
	# As on a desktop, all get the adjustment of a user service. Otherwise the first victim is systemd itself.
	local contest=(choom -n 200 -- contest -cap "$2" -defence "$3") loads
	mapfile -t loads < <(sed -n "/real$/d; s,^$1/$3/,,p" /opt/cells)
	[ ${#loads[@]} = 0 ] || as_user "${contest[@]}" "${loads[@]}" || failed=1
	mapfile -t loads < <(sed -n "s,^$1/$3/real$,real,p" /opt/cells)
	[ ${#loads[@]} = 0 ] || as_user env REAPER_LAB_AGENTS=/opt/agents "${contest[@]}" "${loads[@]}" || failed=1
}

# contest ARENA CAP
contest() {
	local failed=0 # one defence that breaks down does not cost the others their turn
	loginctl enable-linger dev
	# The emulator is slow the first time that each page is touched.
	/opt/hog -size $(($(awk '/MemAvailable/ { print $2 }' /proc/meminfo) / 1024 - 128)) -workers 2 -rate 4096 -hold 0s >/dev/null
	free -m
	echo '| Defence      | Load    | Achieved | Build     | Killed | Resumable | Stalled | Paused |'
	play "$@" reaper
	play "$@" reaper-60s
	play "$@" kernel
	if grep -q "^$1/earlyoom/" /opt/cells; then
		systemctl start earlyoom
		play "$@" earlyoom
		systemctl stop earlyoom
	fi
	if grep -q "^$1/systemd-oomd/" /opt/cells; then
		start_oomd
		play "$@" systemd-oomd
	fi
	return $failed
}

contest_cap() { contest cap 1280M; }
contest_whole() { contest whole infinity; }
contest_swap() {
	swap_on 256M
	contest swap infinity
}

"$JOB"
echo "$JOB: passed"
stty -onlcr # waits until the port has sent it all
