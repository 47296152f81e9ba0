package opencode

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reaper/reaper/internal/bounded"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/proctree"
)

// chooseExit sees to it that reaper presses Enter only where that submits the box.
// opencode then takes "exit" itself, ahead of every command and plugin. On SIGTERM
// it leaves just as cleanly.
func chooseExit(p proctree.Detail, r report, s *agent.Session) {
	submits := r.Enter == "input.submit" || r.Enter == "prompt.submit"
	if r.Used == nil { // an older plugin, which does not say
		submits = !slices.ContainsFunc(keyFiles(p), mayBindEnter)
	}
	switch {
	case submits, r.Dialog != "":
	case len(s.Doubts) == 0:
		s.ExitBySignal = true
	case r.Used == nil:
		s.Skips.Add(agent.Unreadable, "Enter may have another use in its settings, and its plugin is too old to say; %s", installAdvice)
	default:
		s.Skips.Add(agent.Unreadable, "Enter does not submit its input box, and it has used a tool or an entry that reaper does not know")
	}
}

// keyFiles returns the files from which p may have taken key bindings.
func keyFiles(p proctree.Detail) []string {
	dirs := []string{
		filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), filepath.Join(p.Getenv("HOME"), ".config")), name),
		filepath.Join(p.Getenv("HOME"), ".opencode"),
		cmp.Or(p.Getenv("OPENCODE_CONFIG_DIR"), p.Dir),
	}
	for dir := p.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir, filepath.Join(dir, ".opencode"))
	}
	files := []string{p.Getenv("OPENCODE_TUI_CONFIG")}
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "tui.json"), filepath.Join(dir, "tui.jsonc"))
	}
	return files
}

// enterBinding matches the plain key in a list of keys, and the action that has it by default.
var enterBinding = regexp.MustCompile(`(?i)[",]\s*(?:return|enter|input_submit)\s*[",]`)

func mayBindEnter(path string) bool {
	data, err := bounded.ReadFile(path, bounded.Small) // opencode does without a file that it cannot read
	return errors.Is(err, bounded.ErrTooLarge) || enterBinding.Match(data)
}
