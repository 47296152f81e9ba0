// Contest runs a build that needs the memory of idle sessions, once for each fill
// rate that it is given, and prints a table row for each. scripts/vm/job.sh starts
// it in the guest, with earlyoom or systemd-oomd running when it is their turn.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/vm"
)

const (
	idleSessions = 4
	sessionMiB   = 140
	buildMiB     = 896
	buildWorkers = 14
	// firstCheck is the average wait for a check that comes every 60 s.
	firstCheck = 30 * time.Second
	// hangsAfter is how long a build may take. The slowest needs 29 s.
	hangsAfter = time.Minute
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
		for _, rate := range flag.Args() {
			a.play(rate)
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

func (a *arena) play(rate string) {
	a.reset()
	stop := a.defend()

	stalledBefore := a.stalled()
	build, took := a.build(rate)
	stalled := a.stalled() - stalledBefore
	stop()

	outcome := "killed"
	if _, finished := build["finished"]; finished {
		outcome = "finished"
	} else if took > hangsAfter-time.Second {
		outcome = "hung"
	}
	achieved := "?"
	if seconds, ok := build["half"]; ok {
		achieved = fmt.Sprintf("%.0f", buildMiB/2/seconds)
	}
	killed, resumed := a.count()
	fmt.Printf("| %-12s | %5s | %8s | %-8s | %6d | %9d | %5.1f s |\n",
		*defence, rate, achieved, outcome, killed, resumed, stalled.Seconds())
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
		group.Go(func() { a.sessions[i] = a.Claude(launch) })
	}
	group.Wait()
}

// defend starts what the user must start, and returns how to stop it.
func (a *arena) defend() (stop func()) {
	switch *defence {
	case "systemd-oomd":
		a.Limit(vm.Agents, "ManagedOOMMemoryPressure=kill", "ManagedOOMMemoryPressureLimit=10%")
	case "reaper":
		daemon := a.Daemon()
		a.WaitReady(a.sessions[:idleSessions]...)
		return func() {
			daemon.Stop()
			a.Reaper("park-now") // nothing is due, but it finishes what a hang interrupted, as the next survey would
		}
	}
	return func() {}
}

// build runs the build in a pane to its end, and returns the marks that it printed.
func (a *arena) build(rate string) (marks map[string]float64, took time.Duration) {
	output := filepath.Join(a.Home, "build-"+rate+".log")
	pane := a.Shell(lab.Bash)
	shell, err := strconv.Atoi(pane.Format("#{pane_pid}"))
	if err != nil {
		a.t.Fatalf("the pane's pid: %v", err)
	}
	pane.Run(fmt.Sprintf("exec hog -size %d -workers %d -rate %s -limit %v >%s", buildMiB, buildWorkers, rate, hangsAfter, output))
	a.Until("the build to start", func() bool { _, started := readMarks(output)["started"]; return started })

	start := time.Now()
	check := start.Add(firstCheck)
	a.Until("the build to end", func() bool {
		if *defence == "reaper-60s" && time.Now().After(check) {
			check = check.Add(time.Minute)
			a.Reaper("park-now")
		}
		return !lab.Alive(shell)
	})
	return readMarks(output), time.Since(start)
}

func readMarks(path string) map[string]float64 {
	marks := map[string]float64{}
	text, _ := os.ReadFile(path) // it may not be there yet
	for line := range strings.Lines(string(text)) {
		name, seconds, _ := strings.Cut(strings.TrimSpace(line), " ")
		marks[name], _ = strconv.ParseFloat(seconds, 64) // not every mark has a time
	}
	return marks
}

// stalled is how long, since boot, at least one task has waited for memory.
func (a *arena) stalled() time.Duration {
	return time.Duration(a.Counter("/proc/pressure/memory", "total=")) * time.Microsecond
}

// count sorts the sessions that have ended. Enter is pressed in the pane of each
// that was parked, and the contest fails unless that brings its conversation back.
func (a *arena) count() (killed, resumed int) {
	status := a.Status()
	var group sync.WaitGroup
	for _, session := range a.sessions {
		switch {
		case session.Alive():
		case status.Of(session).State == "parked":
			if resumed++; status.Of(session).Warning != "" {
				killed++ // in mid-park
			}
			group.Go(func() { session.Resume() })
		default:
			killed++
		}
	}
	group.Wait()
	return killed, resumed
}
