package shell

import "golang.org/x/sys/unix"

const (
	getTermios  = unix.TIOCGETA
	setTermios  = unix.TIOCSETA
	countUnread = 0x4004667f // FIONREAD, which package unix lacks here
	terminals   = "/dev/ttys[0-9]*"
)
