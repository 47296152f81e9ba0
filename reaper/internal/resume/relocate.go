package resume

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shell"
	"github.com/reaper/reaper/reaper/internal/world"
)

// checkDir fails, with the remedy, if a session's directory is gone.
func checkDir(w *world.World, record shelf.Record) error {
	_, err := w.Projects.Stat(record.Launch.Dir)
	if err == nil {
		return nil
	}
	remedy := "reaper resume --dir DIR " + record.ID
	if kind, unknown := w.Agent(record.Agent); unknown == nil && kind.Traits().FixedDir {
		remedy = "ln -s DIR " + plain.Command(shell.Quote(record.Launch.Dir))
	}
	return fmt.Errorf("the directory of %s is not there: %w; if it has moved to DIR, run: %s", model.Name(record), err, remedy)
}

// relocated returns the record of a session that is to go on in dir, unless that is "".
// Paths in its flags that lay in the old directory, and are gone from there, move with it.
func relocated(w *world.World, record shelf.Record, traits agent.Traits, dir string) (shelf.Record, error) {
	old := record.Launch.Dir
	if dir == "" || dir == old {
		return record, nil
	}
	if traits.FixedDir {
		return record, fmt.Errorf("%s keeps a session in the directory where it began; if that has moved, run: ln -s %s",
			traits.Name, plain.Command(shell.Join([]string{dir, old})))
	}
	move := func(word string) string {
		at := strings.Index(word, "=") + 1
		if !strings.HasPrefix(word, "--") {
			at = 0
		}
		if path := word[at:]; path == old || strings.HasPrefix(path, old+"/") {
			if _, err := w.Projects.Stat(path); err != nil {
				return word[:at] + dir + path[len(old):]
			}
		}
		return word
	}

	record = model.Clone(record)
	launch := &record.Launch
	for _, argv := range []*[]string{&launch.Resume, &launch.Fresh, &launch.Launcher} {
		*argv = slices.Clone(*argv)
		for i, word := range *argv {
			(*argv)[i] = move(word)
		}
	}
	if launch.Dir = dir; traits.DirFlag != "" && !slices.Contains(launch.Resume, traits.DirFlag) {
		launch.Resume = slices.Insert(launch.Resume, len(launch.Resume)-1, traits.DirFlag, ".")
	}
	if record.Shelving != nil {
		record.Shelving.Worktree = move(record.Shelving.Worktree)
	}
	return record, nil
}
