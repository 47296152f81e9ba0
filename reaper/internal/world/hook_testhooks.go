//go:build testhooks

package world

import (
	"os"
	"os/exec"

	"github.com/reaper/reaper/pkg/shelf"
)

// Reached runs the program in $REAPER_HOOK with the step and the pane, and waits for it.
func Reached(step string, record shelf.Record) {
	if hook := os.Getenv("REAPER_HOOK"); hook != "" && record.Pane != nil {
		_ = exec.Command(hook, step, record.Pane.ID).Run() // the test sees for itself what came of it
	}
}

// panesOnly keeps a test that shares its machine from looking at the developer's processes.
func panesOnly() bool { return os.Getenv("REAPER_PANES_ONLY") != "" }
