package world

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reaper/reaper/pkg/proctree"
)

// census is what the last look found. A look races a build for the CPU as well
// as for memory, so it reads only what is new or has changed in size.
type census struct {
	servers []int
	entries entries
}

type entries map[int]entry

type entry struct {
	Process
	// inode tells a process from an earlier one with its pid.
	inode  uint64
	inside bool
	statm  string
}

func (c *census) Processes(servers []int) (inside []Process, err error) {
	inodes, err := listProc()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	if !slices.Equal(servers, c.servers) {
		c.servers, c.entries = servers, nil
	}
	now := make(entries, len(inodes))
	for pid, inode := range inodes {
		if e, known := c.entries[pid]; known && e.inode == inode {
			now[pid] = e
		} else if p, err := proctree.Lookup(pid); err == nil {
			now[pid] = entry{Process: Process{Process: p}, inode: inode}
		}
	}
	buffer := make([]byte, 4096)
	for pid, e := range now {
		if e.inside = now.within(e, servers); e.inside && e.refresh(buffer) == nil {
			now[pid], inside = e, append(inside, e.Process)
		}
	}
	c.entries = now
	slices.SortFunc(inside, func(a, b Process) int { return a.PID - b.PID })
	return inside, nil
}

// within reports whether a process descends from a server, or is in the session of one's child.
func (c entries) within(e entry, servers []int) bool {
	for range len(c) { // a reused pid can close a loop
		if e.inside || slices.Contains(servers, e.PID) || slices.Contains(servers, c[e.Session].Parent) {
			return true
		}
		if e = c[e.Parent]; e.PID == 0 {
			break
		}
	}
	return false
}

func (e *entry) refresh(buffer []byte) error {
	statm, err := readProc(e.PID, "statm", buffer)
	if err != nil || string(statm) == e.statm {
		return err
	}
	if e.statm != "" {
		if e.Process.Process, err = proctree.Lookup(e.PID); err != nil {
			return err
		}
	}
	e.statm, e.Memory = string(statm), 0
	status, err := readProc(e.PID, "status", buffer)
	// Unlike a session's usage this counts shared mappings: a build can fill memory with those too.
	for _, name := range []string{"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"} {
		_, rest, _ := bytes.Cut(status, []byte(name))
		size, _, _ := bytes.Cut(rest, []byte("kB"))
		kibibytes, _ := strconv.ParseInt(string(bytes.TrimSpace(size)), 10, 64) // one that is exiting has none
		e.Memory += kibibytes << 10
	}
	return err
}

// readProc returns the start of a file, in a third of the system calls that os.ReadFile makes.
func readProc(pid int, name string, buffer []byte) ([]byte, error) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // it was only read
	n, err := unix.Read(fd, buffer)
	return buffer[:max(n, 0)], err
}

// listProc returns the inode of each process's folder, which package os does not give without a stat.
func listProc() (map[int]uint64, error) {
	const lengthAt, nameAt = 16, 19 // in struct linux_dirent64, which begins with the inode
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	inodes, buffer := map[int]uint64{}, make([]byte, 16<<10)
	for {
		n, err := unix.ReadDirent(int(proc.Fd()), buffer)
		if n <= 0 {
			return inodes, err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			if pid, err := strconv.Atoi(unix.ByteSliceToString(rest[nameAt:])); err == nil {
				inodes[pid] = binary.NativeEndian.Uint64(rest)
			}
		}
	}
}

// readsTerminal is the cheap sign without which a process is no agent's session.
func readsTerminal(p proctree.Process) bool {
	input, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", p.PID))
	return err != nil || strings.HasPrefix(input, "/dev/") && input != os.DevNull
}

func (*growers) SetOOMScore(id proctree.ID, adjustment int) (former int, err error) {
	// An open file stays with its process, so the check that follows holds for the write.
	file, err := os.OpenFile(fmt.Sprintf("/proc/%d/oom_score_adj", id.PID), os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if !id.Alive() {
		return 0, proctree.ErrGone
	}
	if _, err := fmt.Fscan(file, &former); err != nil {
		return 0, err
	}
	_, err = file.WriteString(strconv.Itoa(adjustment))
	return former, err
}
