package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// The loads, besides a number, which is a steady rate in MiB/s.
const (
	unthrottled = "max"
	compile     = "compile"
	runaway     = "runaway"
	realAgents  = "real"
)

// What can come of a build.
const (
	finished = "finished"
	ended    = "ended" // by reaper, with a message in its pane
	killed   = "killed"
	paneLost = "pane lost"
	hung     = "hung"
)

const (
	buildMiB     = 896
	buildWorkers = 14
	// runawayMiB is more than any arena has.
	runawayMiB = 2240
	// firstCheck is the average wait for a check that comes every 60 s.
	firstCheck = 30 * time.Second
	// hangsAfter is how long a build may take. The slowest needs about half of that.
	hangsAfter = 90 * time.Second
)

// The compiler needs about 150 MiB to join this file's million strings.
const (
	source   = "#define TEN(x) x x x x x x x x x x\nconst char text[] = TEN(TEN(TEN(TEN(TEN(TEN(\"abcdefgh\"))))));\n"
	makefile = "all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\tgcc -S -o /dev/null text.c\n"
)

// command returns the command line for a load.
func (a *arena) command(load string) string {
	size, rate := buildMiB, "1e9"
	switch load {
	case compile:
		a.WriteFile("build/text.c", source)
		dir := filepath.Dir(a.WriteFile("build/Makefile", makefile))
		return fmt.Sprintf("PATH=/usr/bin timeout -s KILL %.0f make -s -j6 -C %s", hangsAfter.Seconds(), dir)
	case runaway:
		size = runawayMiB
	case realAgents:
		size = a.sizeToNeedParks()
	case unthrottled:
	default:
		rate = load
	}
	return fmt.Sprintf("hog -size %d -workers %d -rate %s -limit %v", size, buildWorkers, rate, hangsAfter)
}

// sizeToNeedParks is all that is free, and half of what the idle sessions hold.
func (a *arena) sizeToNeedParks() int {
	size := int64(math.MaxInt64)
	for _, scope := range a.Status().Scopes {
		size = min(size, scope.HeadroomBytes)
	}
	list := a.List()
	for _, session := range a.sessions[:idleSessions] {
		size += list.Of(session).MemoryBytes / 2
	}
	return int(size >> 20)
}

// build types a command at a pane's shell, and waits for its end. achieved is its rate, if it tells.
func (a *arena) build(command string) (outcome, achieved string) {
	output := a.WriteFile("build.log", "")
	pane := a.Shell(lab.Bash)
	shell, err := strconv.Atoi(pane.Format("#{pane_pid}"))
	if err != nil {
		a.t.Fatalf("the pane's pid: %v", err)
	}
	pane.Run(fmt.Sprintf("%s >>%s; echo status $? >>%[2]s", command, output))

	start := time.Now()
	check := start.Add(firstCheck)
	var marks map[string]float64
	a.Until("the build to end", func() bool {
		if *defence == "reaper-60s" && time.Now().After(check) {
			check = check.Add(time.Minute)
			a.Reaper("park-now")
		}
		marks = readMarks(output)
		_, done := marks["status"]
		return done || !lab.Alive(shell)
	})
	if rate, told := marks["rate"]; told {
		achieved = fmt.Sprintf("%.0f", rate)
	}

	status, done := marks["status"]
	switch {
	case done && status == 0:
		outcome = finished
	case time.Since(start) > hangsAfter:
		outcome = hung
	case !done || a.dies(shell):
		return paneLost, achieved
	case strings.Contains(pane.Screen(), "as the last resort"):
		outcome = ended
	default:
		outcome = killed
	}
	if pane.Exists() {
		pane.Kill() // and with it any worker that is left
	}
	return outcome, achieved
}

// dies gives systemd the time to end a scope in which the kernel has killed.
func (*arena) dies(pid int) bool {
	time.Sleep(2 * time.Second)
	return !lab.Alive(pid)
}

func readMarks(path string) map[string]float64 {
	marks := map[string]float64{}
	text, _ := os.ReadFile(path) // a failed read is tried again
	for line := range strings.Lines(string(text)) {
		if name, number, _ := strings.Cut(line, " "); strings.HasSuffix(line, "\n") {
			marks[name], _ = strconv.ParseFloat(strings.TrimSpace(number), 64) // not every mark has a number
		}
	}
	return marks
}
