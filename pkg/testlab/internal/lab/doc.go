// Package lab builds a sealed world in which to run reaper: a home directory,
// a private tmux server, real shells, agents, and a mock of the model API.
// Nothing in it can see or touch the developer's own sessions.
//
//	func TestIdleSessionIsParked(t *testing.T) {
//		t.Parallel()
//		l := lab.New(t)
//		idle := l.Claude(lab.Launch{Shell: lab.Fish, Flags: []string{"--effort", "low"}})
//		draft := l.Claude(lab.Launch{State: lab.Draft})
//
//		pass := l.ParkNow("--idle", "0")
//		pass.WantParked(idle)
//		pass.WantSkipped(draft, "draft")
//
//		if sent := idle.Resume(); sent.Effort != "low" {
//			t.Errorf("resumed with effort %q", sent.Effort)
//		}
//	}
//
// No method returns an error: each fails the test, and a failed wait prints the
// screens and reaper's logs. Wait with [Lab.Until] and the Wait methods, never by
// sleeping. Clean-up ends every process that the lab started, detached ones too.
//
// # Where things are
//
//   - Panes: [Lab.Shell], [Lab.Open], [Pane], [Lab.Tmux], and [Pane.Attach] for a real client.
//   - Agents: [Lab.Claude], [Launch], [State], [Agent], and [Lab.API] for what they sent.
//   - reaper: [Lab.List], [Lab.ParkNow], [Lab.Status], [Lab.Reaper], [Lab.Daemon], [Lab.Set].
//   - Faults: [Lab.At] runs a callback at a step of the pipeline; [Launch.Env] takes the
//     stand-in's knobs, which pkg/testlab/standin lists.
//
// # Stand-in and real agents
//
// A scenario is written once and runs with both. A test named TestStandin… is
// left out of the real run, and one named TestReal… out of the other; neither
// shows as skipped. This needs [Main] as the package's TestMain.
//
// Real agents run only in network and pid namespaces of their own, so only on
// Linux. [Main] and [Run] start the program again inside them.
//
// # Outside go test
//
// [Run] supplies the [T]. On a machine without Go or the source, such as a
// virtual one, call [Build] beforehand and set REAPER_LAB_BIN.
//
// # Environment
//
//	REAPER_LAB_AGENTS   a node_modules folder with the real agents; unset, the stand-in plays
//	REAPER_LAB_TMUX     the tmux to use, instead of the one on PATH
//	REAPER_LAB_REAPER   the reaper to use, instead of one built with -tags testhooks
//	REAPER_LAB_BIN      a folder that Build filled, so that nothing is compiled
//	REAPER_LAB_TIMEOUT  how long a wait may take (2m)
//	REAPER_LAB_KEEP     if set, a lab's files outlive it
package lab
