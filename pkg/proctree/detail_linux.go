package proctree

import (
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

func readDetail(p Process) Detail {
	// NewProcess would add a check of identity by the wall clock; Describe has a better one.
	source := process.Process{Pid: int32(p.PID)}
	detail := Detail{Process: p, Stdin: readStdin(p.PID)}
	detail.Dir, _ = source.Cwd()
	// An update replaces the binary under a running agent.
	exe, _ := source.Exe()
	detail.Exe = strings.TrimSuffix(exe, " (deleted)")
	// gopsutil drops empty arguments from the end, and a resume must replay them.
	detail.Argv = readStrings(procPath(p.PID, "/cmdline"))
	detail.Env = readStrings(procPath(p.PID, "/environ"))
	return detail
}

func readStrings(path string) []string {
	data, err := readFile(path, make([]byte, 8<<10))
	if err != nil {
		return nil
	}
	return splitTerminated(data)
}

func readStdin(pid int) Stdin {
	var file unix.Stat_t
	if err := unix.Stat(procPath(pid, "/fd/0"), &file); err != nil {
		return StdinUnknown
	}
	switch kind := file.Mode & unix.S_IFMT; {
	case kind == unix.S_IFSOCK, kind == unix.S_IFIFO:
		return StdinChannel
	case kind == unix.S_IFCHR && isTerminal(file.Rdev):
		return StdinTerminal
	}
	return StdinFile
}

// isTerminal knows consoles, serial lines, /dev/tty and pseudo-terminals by the
// numbers in the kernel's devices.txt.
func isTerminal(device uint64) bool {
	major := unix.Major(device)
	return major == 4 || major == 5 || 136 <= major && major <= 143
}

func readOpenFiles(pid int) ([]string, error) {
	files, err := (&process.Process{Pid: int32(pid)}).OpenFiles()
	var paths []string
	for _, file := range files {
		if filepath.IsAbs(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}
