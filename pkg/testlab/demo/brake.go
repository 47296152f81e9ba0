package main

import (
	"runtime"
	"slices"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// brakeDemo has a build outrun the parks. The lines are raised to meet it, so nothing really runs out.
func brakeDemo(t lab.T) {
	l := lab.New(t)
	if runtime.GOOS != "linux" || l.Available() < 3<<30 {
		heading("The rest of the demo, in which a build is paused, needs Linux and 3 GiB of free memory.")
		return
	}
	heading("Now a build wants 768 MiB at once, with 256 MiB to go before memory counts as low.")
	l.InstallHog()
	l.Set("pressure.idle", "0")
	l.Set("pressure.host_idle", "0")
	for _, name := range []string{"search", "reports", "mobile", "website"} {
		l.Claude(lab.Launch{Flags: []string{"--name", name}, Env: []string{"STANDIN_HOLD_MIB=300"}})
	}
	pane := l.Open(lab.Window{Name: "build"})
	pane.Resize(78, 20)
	l.RaiseLines(256<<20, 64<<20)
	daemon := l.Daemon()
	l.Until("the sessions to go quiet", func() bool {
		return !slices.ContainsFunc(l.List("--idle", "0").Sessions, func(s lab.Listed) bool { return len(s.Skip) > 0 })
	})
	pane.Run(`hog -size 768 -workers 4 -rate 1024; echo "exit status $?"`)
	pane.WaitFor("exit status 0")
	quote("$ reaper run\n" + daemon.Stop().WantCode(0).Stderr)

	heading("The build waited while sessions were parked, and neither it nor its shell noticed.")
	quote(pane.Screen())
}
