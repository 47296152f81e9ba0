// Contest runs a build that needs the memory of idle sessions, once for each load
// that it is given, and prints a table row for each. scripts/vm/job.sh starts it
// in the guest, with earlyoom or systemd-oomd running when it is their turn.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/vm"
)

const (
	idleSessions = 4
	sessionMiB   = 140
)

var (
	defence = flag.String("defence", "kernel", "kernel, earlyoom, systemd-oomd, reaper-60s or reaper")
	capSize = flag.String("cap", "infinity", "the slice's MemoryMax")
)

func main() {
	flag.Parse()
	if err := lab.AcceptGuest(); err != nil {
		log.Fatal(err)
	}
	err := lab.Run(func(t lab.T) {
		a := &arena{Guest: vm.New(t, vm.InSlice, lab.WithEnv(fmt.Sprint("STANDIN_HOLD_MIB=", sessionMiB))), t: t}
		a.Limit(vm.Agents, "MemoryMax="+*capSize)
		a.Set("metrics.listen", "127.0.0.1:0")
		for _, load := range flag.Args() {
			a.play(load)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
}

type arena struct {
	*vm.Guest
	t lab.T
	// sessions are the idle ones, and last the one at work.
	sessions [idleSessions + 1]*lab.Agent
}

func (a *arena) play(load string) {
	a.reset()
	stop := a.defend(load)
	command := a.command(load)

	stalledBefore := a.stalled()
	outcome, achieved := a.build(command)
	stalled := a.stalled() - stalledBefore
	paused, story := stop()

	lost, resumed := a.count()
	fmt.Printf("| %-12s | %-7s | %8s | %-9s | %6d | %9d | %5.1f s | %6s |\n",
		*defence, load, achieved, outcome, lost, resumed, stalled.Seconds(), paused)
	if lost > 0 || outcome != finished && outcome != ended || stalled > 3*time.Second {
		fmt.Print(story)
	}
}

// reset starts each round afresh.
func (a *arena) reset() {
	for _, session := range a.sessions {
		if session != nil && session.Alive() {
			session.Kill()
			session.WaitExit()
		}
	}
	if err := os.RemoveAll(a.StateDir); err != nil {
		a.t.Fatalf("%v", err)
	}
	var group sync.WaitGroup
	for i := range a.sessions {
		launch := lab.Launch{}
		if i == idleSessions {
			launch.State = lab.Busy
		}
		a.sessions[i] = nil
		group.Go(func() { a.sessions[i] = a.Claude(launch) })
		if lab.Real() && i%2 == 1 { // one for each CPU
			group.Wait()
		}
	}
	if group.Wait(); slices.Contains(a.sessions[:], nil) {
		a.t.Fatalf("not every session started")
	}
}

// defend starts what the user must start. stop returns the time for which reaper paused the build, and its log.
func (a *arena) defend(load string) (stop func() (paused, story string)) {
	switch *defence {
	case "systemd-oomd":
		// The pressure of one round lingers, and oomd would go on to kill the tmux server for it.
		pressure := "/sys/fs/cgroup" + a.Systemctl("show", "-P", "ControlGroup", vm.Agents) + "/memory.pressure"
		a.Until("the last round's pressure to fade", func() bool {
			text, _ := os.ReadFile(pressure) // a failed read is tried again
			return strings.Contains(string(text), "full avg10=0.")
		})
		a.Limit(vm.Agents, "ManagedOOMMemoryPressure=kill", "ManagedOOMMemoryPressureLimit=10%")
		return func() (paused, story string) {
			a.Limit(vm.Agents, "ManagedOOMMemoryPressure=auto")
			return "", ""
		}
	case "reaper":
		if a.Set("pressure.last_resort", "off"); load == runaway {
			a.Set("pressure.last_resort", "end")
		}
		daemon := a.Daemon()
		a.WaitReady(a.sessions[:idleSessions]...)
		return func() (paused, story string) {
			paused = fmt.Sprintf("%.1f s", daemon.Metric("reaper_brake_seconds_total"))
			story = daemon.Stop().Stderr
			a.Reaper("park-now") // nothing is due, but it finishes what a hang interrupted, as the next survey would
			return paused, story
		}
	}
	return func() (string, string) { return "", "" }
}

// stalled is how long, since boot, at least one task has waited for memory.
func (a *arena) stalled() time.Duration {
	return time.Duration(a.Counter("/proc/pressure/memory", "total=")) * time.Microsecond
}

// count sorts the sessions that have ended. Enter is pressed in the pane of each
// that was parked, and the contest fails unless that brings its conversation back.
func (a *arena) count() (lost, resumed int) {
	status := a.Status()
	var group sync.WaitGroup
	for _, session := range a.sessions {
		switch {
		case session.Alive():
		case status.Of(session).State == "parked":
			if resumed++; status.Of(session).Warning != "" {
				lost++ // in mid-park
			}
			group.Go(func() { session.Resume() })
		default:
			lost++
		}
	}
	group.Wait()
	return lost, resumed
}
