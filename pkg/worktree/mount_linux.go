package worktree

import "golang.org/x/sys/unix"

// mountedOn also knows a bind mount, which can have the device of the folder
// around it. Before Linux 5.8 it knows nothing.
func mountedOn(path string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
