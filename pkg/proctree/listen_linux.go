package proctree

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// acceptsConnections is __SO_ACCEPTCON, among the flags in /proc/net/unix.
const acceptsConnections = 1 << 16

// readListens goes around gopsutil, which cannot tell that a Unix socket listens.
func readListens(pid int) (bool, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false, err
	}
	files, filesErr := process.FileDescriptorTargets()
	// The process's own folder has the tables of its network namespace.
	tables, err := procfs.NewFS(procPath(pid, ""))
	if err := errors.Join(filesErr, err); err != nil {
		return false, err
	}
	local, localErr := tables.NetUNIX()
	v4, v4Err := tables.NetTCP()  //nolint:staticcheck // netlink, its successor, sees only our own namespace
	v6, v6Err := tables.NetTCP6() //nolint:staticcheck // the same
	if errors.Is(v6Err, fs.ErrNotExist) {
		v6Err = nil
	}
	if err := errors.Join(localErr, v4Err, v6Err); err != nil {
		return false, err
	}

	holds := func(inode uint64) bool { return slices.Contains(files, fmt.Sprintf("socket:[%d]", inode)) }
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == unix.BPF_TCP_LISTEN && holds(socket.Inode) {
			return true, nil
		}
	}
	return slices.ContainsFunc(local.Rows, func(s *procfs.NetUNIXLine) bool { return s.Flags&acceptsConnections != 0 && holds(s.Inode) }), nil
}
