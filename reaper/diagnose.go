package reaper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/peers"
	"github.com/reaper/reaper/tmuxctl"
)

// Health is the result of one check.
type Health string

// The results. Broken means that parking cannot work.
const (
	Healthy Health = "ok"
	Warning Health = "warn"
	Broken  Health = "fail"
)

// Finding is one check of "reaper doctor".
type Finding struct {
	Check  string `json:"check"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Diagnose checks all that parking depends on, and changes nothing. With a query
// it examines that session's files; without, one session of each agent and version.
func (r *Reaper) Diagnose(ctx context.Context, query string) ([]Finding, error) {
	v, err := r.quickSurvey(ctx)
	if err != nil {
		return nil, err
	}
	examples := v.examples()
	if query != "" {
		found, err := pick(query, v.liveCandidates())
		if err != nil {
			return nil, err
		}
		examples = []*session{found.live}
	}
	findings := slices.Concat(checkTmux(ctx, v), checkShells(v), r.checkMemory(v), r.checkShelf(), checkPeers(v))
	for _, s := range examples {
		findings = append(findings, r.checkSession(ctx, s)...)
	}
	if len(examples) == 0 {
		findings = append(findings, Finding{"agents", Warning, "no session is running, so none could be examined", "start an agent in tmux, and run this again"})
	}
	return findings, nil
}

func checkTmux(ctx context.Context, v *survey) []Finding {
	version, err := tmuxctl.Version(ctx)
	if err != nil {
		return []Finding{{"tmux", Broken, err.Error(), "install tmux 3.2 or later, and put it on PATH"}}
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major*100+minor < 302 {
		return []Finding{{"tmux", Broken, "version " + version + " is too old", "install tmux 3.2 or later"}}
	}
	findings := []Finding{{"tmux", Healthy, "version " + version, ""}}
	for _, socket := range slices.Sorted(maps.Keys(v.machine.servers)) {
		finding := Finding{"tmux server", Healthy, socket + ": " + units.Count(len(v.machine.servers[socket].panes), "pane"), ""}
		switch err := v.machine.servers[socket].err; {
		case errors.Is(err, tmuxctl.ErrNoServer):
			finding = Finding{finding.Check, Warning, socket + ": nothing answers there", "start it or, if it is running, send it SIGUSR1 to bring its socket back"}
		case err != nil:
			finding = Finding{finding.Check, Broken, socket + ": " + err.Error(), "see that the server runs, and that the tmux on PATH is of its version"}
		}
		findings = append(findings, finding)
	}
	return findings
}

func checkShells(v *survey) (findings []Finding) {
	programs := map[string]bool{}
	for _, s := range v.sessions {
		if s.shell.Program != "" {
			programs[s.shell.Program] = true
		}
		if i := slices.IndexFunc(s.Skips, func(skip agent.Skip) bool { return skip.Code == agent.UnknownFlag }); i >= 0 {
			findings = append(findings, Finding{"launch", Warning, s.name() + ": " + s.Skips[i].Detail, "start it straight from a bash, zsh, fish or dash prompt, with flags that can be replayed"})
		}
	}
	if len(programs) == 0 {
		return append(findings, Finding{"shells", Healthy, "no pane to check; reaper knows bash, zsh, fish and dash", ""})
	}
	return append(findings, Finding{"shells", Healthy, strings.Join(slices.Sorted(maps.Keys(programs)), ", "), ""})
}

func (r *Reaper) checkMemory(v *survey) (findings []Finding) {
	groups := append(v.groups(), ownGroup())
	for _, s := range v.sessions {
		if s.pane != nil {
			groups = append(groups, pressure.GroupOf(s.pane.Server.PID))
		}
	}
	scopes, err := r.meter.Read(groups, v.memory())
	if err != nil {
		findings = append(findings, Finding{"memory", Warning, err.Error(), "choose another pressure.source, or set a budget"})
	}
	if len(scopes) == 0 {
		findings = append(findings, Finding{"memory", Warning, "nothing is measured, so nothing is parked for memory", `set pressure.source = "auto", cap the agents, or set a budget`})
	}
	for _, scope := range scopes {
		findings = append(findings, Finding{"memory", Healthy, fmt.Sprintf("%s: %s (%s)", scope.Name, headroom(scope), scope.Level), ""})
		// tmux moves each pane into a scope of its own, beside the server's and so outside a cap on that.
		escaped := slices.DeleteFunc(slices.Clone(v.sessions), func(s *session) bool {
			return s.pane == nil || scope.Holds(s.group()) || !scope.Holds(pressure.GroupOf(s.pane.Server.PID))
		})
		if len(escaped) > 0 {
			findings = append(findings, Finding{
				"cap", Warning, fmt.Sprintf("%s escaped the cap on their tmux server, %s", units.Count(len(escaped), "session"), scope.Name),
				"cap a slice, not a scope or a service: see docs/memory.md",
			})
		}
	}
	return findings
}

func (r *Reaper) checkShelf() []Finding {
	const check = "state folder"
	dir := r.shelf.Dir()
	if err := r.shelf.CheckWritable(); err != nil {
		return []Finding{{check, Broken, err.Error(), "make " + dir + " writable, or set XDG_STATE_HOME"}}
	}
	records, damaged := r.shelf.Records()
	if damaged != nil {
		return []Finding{{check, Warning, damaged.Error(), "the conversation is still the agent's own to resume; then delete that record's folder"}}
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 {
		return []Finding{{check, Warning, dir + " is open to other users", "chmod 700 " + dir}}
	}
	return []Finding{{check, Healthy, dir + ": " + units.Count(len(records), "record"), ""}}
}

func checkPeers(v *survey) (findings []Finding) {
	const check = "other parkers"
	folders := peers.Locate(os.Getenv)
	if path, paused := folders.CCParkSchedule(); path != "" && !paused {
		findings = append(findings, Finding{check, Warning, "cc-park also runs on a schedule (" + path + ")", "cc-park auto off"})
	}
	entries, _ := folders.Read() // the import reports damage
	unknown := slices.DeleteFunc(entries, func(e peers.Entry) bool {
		return slices.ContainsFunc(v.records, func(record shelf.Record) bool { return record.ID == e.Conversation.ID }) ||
			slices.ContainsFunc(v.sessions, func(s *session) bool { return s.ID == e.Conversation.ID })
	})
	if len(unknown) > 0 {
		findings = append(findings, Finding{check, Warning, fmt.Sprintf("%s has %s that reaper does not know", unknown[0].Tool, units.Count(len(unknown), "parked session")), "reaper import"})
	}
	if len(findings) == 0 {
		return []Finding{{check, Healthy, "none", ""}}
	}
	return findings
}

// examples returns one session of each agent and version: the one with the least in its way.
func (v *survey) examples() []*session {
	sessions := slices.SortedFunc(slices.Values(v.sessions), func(a, b *session) int {
		return cmp.Or(cmp.Compare(a.agent, b.agent), cmp.Compare(a.Version, b.Version), cmp.Compare(len(a.Skips), len(b.Skips)))
	})
	return slices.CompactFunc(sessions, func(a, b *session) bool { return a.agent == b.agent && a.Version == b.Version })
}

// checkSession says whether the agent's files and screen are in a form that reaper knows.
func (r *Reaper) checkSession(ctx context.Context, s *session) []Finding {
	const newer = "if the agent has been updated, update reaper; until then such sessions are left running"
	if len(s.Skips) > 0 && s.Skips[0].Code == agent.Unsupported {
		return []Finding{{s.agent, Warning, s.name() + " is counted, and never parked", s.Skips[0].Detail}}
	}
	unknown := Warning
	if !s.Skips.Has(agent.NoConversation) {
		unknown = Broken
	}
	findings := []Finding{{s.agent, Healthy, fmt.Sprintf("version %s, as seen in %s (pid %d)", cmp.Or(s.Version, "unknown"), s.name(), s.Process.PID), ""}}
	for _, source := range s.kind.Sources(r.input(s, time.Now())) {
		finding := Finding{s.agent + " " + source.Name, Healthy, strings.Join(source.Fields, ", "), ""}
		if source.Problem != "" {
			finding = Finding{finding.Check, unknown, strings.TrimPrefix(source.Path+": "+source.Problem, ": "), newer}
		}
		findings = append(findings, finding)
	}

	screen := Finding{s.agent + " screen", Warning, "it is not in a tmux pane", "start it in tmux"}
	if s.pane != nil {
		look, err := lookAt(ctx, s.pane.Ref)
		switch view := readScreen(s.kind, look); {
		case err != nil:
			screen.Detail, screen.Fix = err.Error(), "see that its tmux server answers"
		case view.HasBox:
			screen = Finding{screen.Check, Healthy, fmt.Sprintf("input box found below row %d", view.Above), ""}
		default:
			screen.Detail, screen.Fix = "no input box was found", "close any dialog or view; "+newer
		}
	}
	return append(findings, screen)
}
