package reaper

import (
	"context"
	"math"
	"strings"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/iterm"
	"github.com/reaper/reaper/reaper/internal/shell"
)

// noteTerminal records where an agent outside tmux is running.
func noteTerminal(attempt *shelf.Attempt, root proctree.Detail) {
	attempt.Terminal, _ = shell.Terminal(root.Process) // with none, there is nobody to tell
	attempt.InITerm = iterm.Hosts(root.Getenv) && root.Getenv("TMUX") == ""
	if parent, err := proctree.Lookup(root.Parent); err == nil && shell.Known(parent.Name) {
		attempt.Root = parent.ID
	}
}

// leaveTerminal is leavePane outside tmux, where nothing can be typed: it closes
// the tab, or leaves the command on the screen.
func (p *parking) leaveTerminal(ctx context.Context) {
	attempt := p.record.Attempt
	// After a break, the terminal's name may be another terminal's.
	if attempt.Terminal == "" || p.late {
		return
	}
	if attempt.Close && attempt.InITerm {
		err := iterm.Close(ctx, attempt.Terminal)
		if err == nil {
			p.record.State = shelf.Closed
			return
		}
		p.warn(err)
	}
	command := shell.Resume(p.record.Launch)
	if !shell.Typeable(command, math.MaxInt) {
		command = "reaper resume " + p.record.ID
	}
	rows := []string{"", "── reaper parked this session; this brings it back ──", command}
	for _, note := range describeRecord(p.record).Aftermath() {
		rows = append(rows, plain.Line(note))
	}
	if err := shell.Show(attempt.Terminal, strings.Join(rows, "\r\n")+"\r\n"); err != nil {
		p.log.Debugf("cannot write to %s: %v", attempt.Terminal, err)
	}
}
