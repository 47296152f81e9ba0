package shell

import "golang.org/x/sys/unix"

const (
	getTermios  = unix.TCGETS
	setTermios  = unix.TCSETS
	countUnread = unix.TIOCINQ
	terminals   = "/dev/pts/[0-9]*"
)
