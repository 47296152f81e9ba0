package proctree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The macOS kernel's structures, from xnu's sys/resource.h and sys/proc_info.h.
// They have no build tag, so that they are tested on every system.

// rusageInfo is struct rusage_info_v2. Its times are in Mach ticks.
type rusageInfo struct {
	_                            [16]byte
	User, System                 uint64
	_                            [5]uint64
	Footprint                    uint64
	_                            [2]uint64
	ChildrenUser, ChildrenSystem uint64
	_                            [6]uint64
}

func (r rusageInfo) usage(ticksPerSecond uint64) Usage {
	duration := func(ticks uint64) time.Duration {
		// In two parts, since ticks times a billion overflows after a quarter of an hour.
		seconds, rest := ticks/ticksPerSecond, ticks%ticksPerSecond
		return time.Duration(seconds)*time.Second + time.Duration(rest*uint64(time.Second)/ticksPerSecond)
	}
	reaped := r.ChildrenUser + r.ChildrenSystem
	return Usage{Memory: int64(r.Footprint), CPU: duration(r.User + r.System + reaped), Reaped: duration(reaped)}
}

// vnodePath is struct vnode_info_path.
type vnodePath struct {
	_      [4]byte
	Mode   uint16
	_      [110]byte
	Device uint32
	_      [32]byte
	Path   [1024]byte
}

func (v *vnodePath) path() string { return unix.ByteSliceToString(v.Path[:]) }

// stdin is the kind of input that the file makes for a process on terminal tty.
func (v *vnodePath) stdin(tty uint64) Stdin {
	switch kind := v.Mode & syscall.S_IFMT; {
	case kind == syscall.S_IFIFO, kind == syscall.S_IFSOCK:
		return StdinChannel
	case kind == syscall.S_IFCHR && (tty != 0 && uint64(v.Device) == tty || strings.HasPrefix(v.path(), "/dev/tty")):
		return StdinTerminal
	}
	return StdinFile
}

// parseProcArgs reads kern.procargs2: a count, the executable's path, padding,
// the arguments, the environment and the loader's own strings. An empty first
// argument cannot be told from the padding, nor the loader's strings from variables.
func parseProcArgs(data []byte) (exe string, argv, env []string, err error) {
	if len(data) < 4 {
		return "", nil, nil, errors.New("kern.procargs2 has no count")
	}
	count := uint64(binary.LittleEndian.Uint32(data))
	path, rest, _ := bytes.Cut(data[4:], []byte{0})
	words := splitTerminated(bytes.TrimLeft(rest, "\x00"))
	if uint64(len(words)) < count {
		return "", nil, nil, errors.New("kern.procargs2 is cut short")
	}
	// A program that sets its title, as Node's do, blanks the rest of its arguments.
	// That leaves any number of empty strings before the environment.
	env = slices.DeleteFunc(words[count:], func(word string) bool { return word == "" })
	return string(path), words[:count:count], env, nil
}
