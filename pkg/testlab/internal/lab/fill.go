package lab

import (
	"fmt"
	"path/filepath"

	"github.com/shirou/gopsutil/v3/mem"
)

// InstallHog puts on $PATH the program that plays a build. It is for Linux.
func (l *Lab) InstallHog() {
	l.t.Helper()
	l.check(goBuild("0", "-o", filepath.Join(l.Bin, "hog"), module+"/pkg/testlab/vm/hog"))
}

// Available is the memory that this machine has left.
func (l *Lab) Available() int64 {
	l.t.Helper()
	memory, err := mem.VirtualMemory()
	l.check(err)
	return int64(memory.Available)
}

// RaiseLines lets a bounded fill stand for one that would run this machine out. It
// sets the parking line so much room away, and the refusal line a gap below that.
func (l *Lab) RaiseLines(room, gap int64) (refuseBelow int64) {
	l.t.Helper()
	parkBelow := l.Available() - room
	l.Set("pressure.source", "host")
	l.Set("pressure.park_below", fmt.Sprint(parkBelow>>10, "KiB"))
	l.Set("pressure.refuse_below", fmt.Sprint((parkBelow-gap)>>10, "KiB"))
	return parkBelow - gap
}
