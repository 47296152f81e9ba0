package shell

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TCGETS
	terminals  = "/dev/pts/[0-9]*"
)
