package shell

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	terminals  = "/dev/ttys[0-9]*"
)
