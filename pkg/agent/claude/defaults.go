package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/proctree"
)

// defaults are what a new process would start with, where its flags say nothing.
type defaults struct {
	Permissions struct {
		DefaultMode string `json:"defaultMode"`
	} `json:"permissions"`
	EffortLevel   effort `json:"effortLevel"`
	ModelSettings map[string]struct {
		EffortLevel effort `json:"effortLevel"`
	} `json:"modelSettings"`
	StatusLine struct {
		Command string `json:"command"`
	} `json:"statusLine"`

	// model is that of $ANTHROPIC_MODEL, which outranks a resumed conversation's own.
	model string
}

func (l *look) defaults() defaults {
	d := readDefaults(l.line, l.conversation.Home, cmp.Or(l.entry.Cwd, l.own[0].Dir), l.typedIn())
	d.model = l.own[0].Getenv("ANTHROPIC_MODEL")
	return d
}

// typedIn is the directory that the paths on its command line start from.
func (l *look) typedIn() string { return cmp.Or(l.Tree[0].Getenv("PWD"), l.entry.Cwd, l.own[0].Dir) }

// readDefaults lays the settings files over one another, as Claude Code does. One
// that cannot be read says nothing.
func readDefaults(line commandLine, home, dir, typedIn string) (d defaults) {
	for _, path := range []string{
		filepath.Join(home, "settings.json"), filepath.Join(dir, ".claude/settings.json"), filepath.Join(dir, ".claude/settings.local.json"),
	} {
		_ = readSmallJSON(path, &d)
	}
	readGivenSettings(line, typedIn, &d)
	return d
}

// readGivenSettings reads what --settings gives, inline or in a file, as far as it can.
func readGivenSettings[T any](line commandLine, typedIn string, into *T) {
	if given := strings.TrimSpace(line.value("--settings")); strings.HasPrefix(given, "{") {
		_ = json.Unmarshal([]byte(given), into)
	} else if given != "" {
		_ = readSmallJSON(resolve(typedIn, given), into)
	}
}

func (d defaults) effort(model string) effort {
	return cmp.Or(d.ModelSettings[model].EffortLevel, d.EffortLevel)
}

// withoutStatusLine returns a session's tree, less the command that draws its status line.
func (d defaults) withoutStatusLine(tree []proctree.Detail) []proctree.Detail {
	drawing := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(tree), func(p proctree.Detail) bool {
		runsIt := p.Parent == tree[0].PID && len(p.Argv) == 3 && p.Argv[1] == "-c" && p.Argv[2] == d.StatusLine.Command
		drawing[p.PID] = runsIt || drawing[p.Parent]
		return drawing[p.PID]
	})
}
