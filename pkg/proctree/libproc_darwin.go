package proctree

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// From xnu's sys/proc_info.h and sys/resource.h.
const (
	flavorListFDs     = 1 // PROC_PIDLISTFDS
	flavorDirectories = 9 // PROC_PIDVNODEPATHINFO
	flavorFDPath      = 2 // PROC_PIDFDVNODEPATHINFO
	flavorRusage      = 2 // RUSAGE_INFO_V2

	fdVnode  = 1 // PROX_FDTYPE_VNODE
	fdSocket = 2 // PROX_FDTYPE_SOCKET
	fdPipe   = 6 // PROX_FDTYPE_PIPE
)

var errWithheld = errors.New("the kernel withholds it")

// libproc is the calls that x/sys/unix does not wrap. Without cgo gopsutil
// answers these questions by running ps or lsof for each process, or not at all.
type libproc struct {
	pidInfo   func(pid, flavor int32, arg uint64, buffer unsafe.Pointer, size int32) int32
	pidFDInfo func(pid, fd, flavor int32, buffer unsafe.Pointer, size int32) int32
	pidPath   func(pid int32, buffer unsafe.Pointer, size uint32) int32
	pidRusage func(pid, flavor int32, buffer unsafe.Pointer) int32

	ticksPerSecond uint64
}

var loadLibproc = sync.OnceValues(func() (*libproc, error) {
	system, err := purego.Dlopen("/usr/lib/libSystem.B.dylib", purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	var lib libproc
	purego.RegisterLibFunc(&lib.pidInfo, system, "proc_pidinfo")
	purego.RegisterLibFunc(&lib.pidFDInfo, system, "proc_pidfdinfo")
	purego.RegisterLibFunc(&lib.pidPath, system, "proc_pidpath")
	purego.RegisterLibFunc(&lib.pidRusage, system, "proc_pid_rusage")
	// mach_timebase_info is wrong under Rosetta.
	if lib.ticksPerSecond, err = unix.SysctlUint64("hw.tbfrequency"); err != nil {
		return nil, fmt.Errorf("read hw.tbfrequency: %w", err)
	}
	return &lib, nil
})

func (l *libproc) usage(pid int) (Usage, error) {
	var info rusageInfo
	if l.pidRusage(int32(pid), flavorRusage, unsafe.Pointer(&info)) != 0 {
		return Usage{}, fmt.Errorf("read the usage of process %d: %w", pid, errWithheld)
	}
	return info.usage(l.ticksPerSecond), nil
}

func (l *libproc) exe(pid int) string {
	var path [4096]byte // PROC_PIDPATHINFO_MAXSIZE
	if l.pidPath(int32(pid), unsafe.Pointer(&path), uint32(len(path))) <= 0 {
		return ""
	}
	return unix.ByteSliceToString(path[:])
}

func (l *libproc) dir(pid int) string {
	var info struct{ Current, Root vnodePath } // struct proc_vnodepathinfo
	if l.pidInfo(int32(pid), flavorDirectories, 0, unsafe.Pointer(&info), int32(unsafe.Sizeof(info))) <= 0 {
		return ""
	}
	return info.Current.path()
}

// descriptor is struct proc_fdinfo.
type descriptor struct {
	FD   int32
	Type uint32
}

func (l *libproc) descriptors(pid int) ([]descriptor, error) {
	const each = int32(unsafe.Sizeof(descriptor{}))
	size := l.pidInfo(int32(pid), flavorListFDs, 0, nil, 0) // with room to spare
	if size < each {
		return nil, errWithheld
	}
	list := make([]descriptor, size/each)
	size = l.pidInfo(int32(pid), flavorListFDs, 0, unsafe.Pointer(&list[0]), size/each*each)
	if size < each { // libproc gives 0 for a failure, which must not pass for no open files
		return nil, errWithheld
	}
	return list[:size/each], nil
}

func (l *libproc) file(pid int, fd int32) (*vnodePath, bool) {
	var info struct { // struct vnode_fdinfowithpath
		_    [24]byte
		File vnodePath
	}
	size := l.pidFDInfo(int32(pid), fd, flavorFDPath, unsafe.Pointer(&info), int32(unsafe.Sizeof(info)))
	return &info.File, size > 0
}

func (l *libproc) stdin(p Process) Stdin {
	list, err := l.descriptors(p.PID)
	if err != nil || list[0].FD != 0 {
		return StdinUnknown
	}
	switch list[0].Type {
	case fdSocket, fdPipe:
		return StdinChannel
	case fdVnode:
		if file, ok := l.file(p.PID, 0); ok {
			return file.stdin(p.TTY)
		}
		return StdinUnknown
	}
	return StdinFile
}
