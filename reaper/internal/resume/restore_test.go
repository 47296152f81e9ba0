package resume

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/world"
	"github.com/reaper/reaper/tmuxctl"
)

type fullDisk struct{ world.Store }

func (fullDisk) Save(shelf.Record) error { return shelf.ErrUnwritable }

type readOnlyDisk struct{ fullDisk }

func (readOnlyDisk) LockSession(context.Context, string, time.Duration, ...string) (func(), error) {
	return nil, shelf.ErrUnwritable
}

func TestRestoreNeedsNoWritableDisk(t *testing.T) {
	for name, spoil := range map[string]func(world.Store) world.Store{
		"full":      func(s world.Store) world.Store { return fullDisk{s} },
		"read-only": func(s world.Store) world.Store { return readOnlyDisk{fullDisk{s}} },
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := os.MkdirTemp("/tmp", "restore") //nolint:usetesting // a socket's path must be short
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("HOME", dir)
			socket := filepath.Join(dir, "s")
			tmux := func(args ...string) string {
				out, _ := exec.Command("tmux", append([]string{"-f", os.DevNull, "-S", socket}, args...)...).CombinedOutput()
				return string(out)
			}
			tmux("new-session", "-d", "-s", "work", "-x", "200", "cat")
			t.Cleanup(func() { tmux("kill-server"); _ = os.RemoveAll(dir) })

			w := withParked(t, agent.Launch{Resume: []string{"codex", "resume", parkedID}})
			w.Settings.Survey.TmuxSockets = []string{socket}
			record, _ := w.Store.Load(parkedID)
			record.State, record.Pane = shelf.PaneGone, &shelf.Pane{
				Ref: tmuxctl.Ref{Server: tmuxctl.Server{Socket: socket}, ID: "%9"}, Session: "work", Shell: shelf.Shell{Program: "/bin/sh"},
			}
			if err := w.Store.Save(record); err != nil {
				t.Fatal(err)
			}
			w.Store = spoil(w.Store)

			for range 2 {
				if err := Restore(t.Context(), w, func(_ model.Parked, err error) {
					if err != nil {
						t.Error(err)
					}
				}); err != nil {
					t.Fatal(err)
				}
			}
			panes, screen := tmux("list-panes", "-a"), tmux("capture-pane", "-pJ", "-t", "%1")
			if strings.Count(panes, "\n") != 2 || !strings.Contains(screen, "codex resume "+parkedID) {
				t.Errorf("the panes are\n%sand the first new one shows\n%s", panes, screen)
			}
		})
	}
}
