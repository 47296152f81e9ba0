package report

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
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/peers"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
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
func Diagnose(ctx context.Context, w *world.World, query string) ([]Finding, error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return nil, err
	}
	sessions := examples(v)
	if query != "" {
		found, err := survey.Pick(w, query, v.LiveCandidates())
		if err != nil {
			return nil, err
		}
		sessions = []*model.Live{found.Live}
	}
	findings := slices.Concat(checkTmux(ctx, v), checkShells(v), checkMemory(w, v), checkBrake(w, v), checkShelf(w), checkPeers(w, v), checkUnknowns(v), checkGrowth(v), checkOrphans(w, v), checkHolds(v))
	for _, s := range sessions {
		findings = append(findings, checkSession(ctx, w, s)...)
	}
	if len(sessions) == 0 {
		findings = append(findings, Finding{"agents", Warning, "no session is running, so none could be examined", "start an agent in tmux, and run this again"})
	}
	return findings, nil
}

func checkTmux(ctx context.Context, v *survey.Survey) []Finding {
	version, err := tmuxctl.Version(ctx)
	if err != nil {
		return []Finding{{"tmux", Broken, err.Error(), "install tmux 3.2 or later, and put it on PATH"}}
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major*100+minor < 302 {
		return []Finding{{"tmux", Broken, "version " + version + " is too old", "install tmux 3.2 or later"}}
	}
	findings := []Finding{{"tmux", Healthy, "version " + version, ""}}
	for _, socket := range slices.Sorted(maps.Keys(v.Machine.Servers)) {
		finding := Finding{"tmux server", Healthy, socket + ": " + units.Count(len(v.Machine.Servers[socket].Panes), "pane"), ""}
		switch err := v.Machine.Servers[socket].Err; {
		case errors.Is(err, tmuxctl.ErrNoServer):
			finding = Finding{finding.Check, Warning, socket + ": nothing answers there", "start it or, if it is running, send it SIGUSR1 to bring its socket back"}
		case err != nil:
			finding = Finding{finding.Check, Broken, socket + ": " + err.Error(), "see that the server runs, and that the tmux on PATH is of its version"}
		}
		findings = append(findings, finding)
	}
	return findings
}

func checkShells(v *survey.Survey) (findings []Finding) {
	programs := map[string]bool{}
	for _, s := range v.Sessions {
		if s.Shell.Program != "" {
			programs[s.Shell.Program] = true
		}
	}
	if len(programs) == 0 {
		return append(findings, Finding{"shells", Healthy, "no pane to check; reaper knows bash, zsh, fish and dash", ""})
	}
	return append(findings, Finding{"shells", Healthy, strings.Join(slices.Sorted(maps.Keys(programs)), ", "), ""})
}

func checkMemory(w *world.World, v *survey.Survey) (findings []Finding) {
	groups := append(v.Groups(), w.OwnGroup())
	for _, s := range v.Sessions {
		if s.Pane != nil {
			groups = append(groups, w.Memory.GroupOf(s.Pane.Server.PID))
		}
	}
	scopes, err := w.Meter.Read(groups, v.Memory())
	if err != nil {
		findings = append(findings, Finding{"memory", Warning, err.Error(), "choose another pressure.source, or set a budget"})
	}
	if len(scopes) == 0 {
		findings = append(findings, Finding{"memory", Warning, "nothing is measured, so nothing is parked for memory", `set pressure.source = "auto", cap the agents, or set a budget`})
	}
	for _, scope := range scopes {
		findings = append(findings, Finding{"memory", Healthy, fmt.Sprintf("%s: %s (%s)", scope.Name, model.Headroom(scope), scope.Level), ""})
		// tmux moves each pane into a scope of its own, beside the server's and so outside a cap on that.
		escaped := slices.DeleteFunc(slices.Clone(v.Sessions), func(s *model.Live) bool {
			return s.Pane == nil || scope.Holds(s.Group()) || !scope.Holds(w.Memory.GroupOf(s.Pane.Server.PID))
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

func checkShelf(w *world.World) []Finding {
	const check = "state folder"
	dir := w.Store.Dir()
	if err := w.Store.CheckWritable(); err != nil {
		return []Finding{{check, Broken, err.Error(), "make " + dir + " writable, or set XDG_STATE_HOME"}}
	}
	records, damaged := w.Store.Records()
	if damaged != nil {
		return checkDamage(check, damaged)
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 {
		return []Finding{{check, Warning, dir + " is open to other users", "chmod 700 " + dir}}
	}
	return []Finding{{check, Healthy, dir + ": " + units.Count(len(records), "record"), ""}}
}

func checkDamage(check string, damaged error) (findings []Finding) {
	for _, damage := range shelf.Damages(damaged) {
		findings = append(findings, Finding{check, Warning, damage.Error(), survey.WayAround(damage)})
	}
	if len(findings) == 0 {
		return []Finding{{check, Warning, damaged.Error(), "make it readable"}}
	}
	return findings
}

func checkPeers(w *world.World, v *survey.Survey) (findings []Finding) {
	const check = "other parkers"
	folders := peers.Locate(w.Getenv)
	if path, paused := folders.CCParkSchedule(); path != "" && !paused {
		findings = append(findings, Finding{check, Warning, "cc-park also runs on a schedule (" + path + ")", "cc-park auto off"})
	}
	entries, _ := folders.Read() // the import reports damage
	unknown := slices.DeleteFunc(entries, func(e peers.Entry) bool {
		return slices.ContainsFunc(v.Records, func(record shelf.Record) bool { return record.ID == e.Conversation.ID }) ||
			slices.ContainsFunc(v.Sessions, func(s *model.Live) bool { return s.ID == e.Conversation.ID })
	})
	if len(unknown) > 0 {
		findings = append(findings, Finding{check, Warning, fmt.Sprintf("%s has %s that reaper does not know", unknown[0].Tool, units.Count(len(unknown), "parked session")), "reaper import"})
	}
	if len(findings) == 0 {
		return []Finding{{check, Healthy, "none", ""}}
	}
	return findings
}

// checkUnknowns names each thing that an agent has shown, that reaper's tables lack,
// and that therefore holds a session back.
func checkUnknowns(v *survey.Survey) (findings []Finding) {
	holding := map[string][]string{}
	for _, s := range v.Sessions {
		for _, item := range s.Unknowns() {
			name := fmt.Sprintf("%s's %s %q", s.Agent, item.Kind, item.Name)
			holding[name] = append(holding[name], s.Name())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(holding)) {
		findings = append(findings, Finding{
			"unknown item", Warning, name + " holds back " + strings.Join(holding[name], ", "),
			"update reaper; until then an unknown footer keeps a session running, and any other item keeps it until the schedule's idle time",
		})
	}
	return findings
}

// checkHolds names the sessions that no amount of waiting would free.
func checkHolds(v *survey.Survey) (findings []Finding) {
	for _, s := range v.Sessions {
		for _, skip := range s.Skips {
			switch finding := (Finding{string(skip.Code), Warning, s.Name() + ": " + skip.Detail, skip.Code.Remedy()}); skip.Code {
			case agent.UnknownFlag:
				finding.Check = "launch"
				findings = append(findings, finding)
			case agent.Unsaved, agent.MissingFile, agent.Worktree, agent.Suspended:
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// examples returns one session of each agent and version: the one with the least in its way.
func examples(v *survey.Survey) []*model.Live {
	sessions := slices.SortedFunc(slices.Values(v.Where(func(s *model.Live) bool { return !s.InBackground })), func(a, b *model.Live) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Version, b.Version), cmp.Compare(len(a.Skips), len(b.Skips)))
	})
	return slices.CompactFunc(sessions, func(a, b *model.Live) bool { return a.Agent == b.Agent && a.Version == b.Version })
}

// checkSession says whether the agent's files and screen are in a form that reaper knows.
func checkSession(ctx context.Context, w *world.World, s *model.Live) []Finding {
	const newer = "if the agent has been updated, update reaper; until then such sessions are left running"
	if len(s.Skips) > 0 && (s.InBackground || s.Skips[0].Code == agent.Unsupported) {
		return []Finding{{s.Agent, Warning, s.Name() + " is counted, and never parked", s.Skips[0].Detail}}
	}
	unknown := Warning
	if !s.Skips.Has(agent.NoConversation) {
		unknown = Broken
	}
	findings := []Finding{{s.Agent, Healthy, fmt.Sprintf("version %s, as seen in %s (pid %d)", cmp.Or(s.Version, "unknown"), s.Name(), s.Process.PID), ""}}
	for _, source := range s.Kind.Sources(survey.Input(w, s, time.Now())) {
		finding := Finding{s.Agent + " " + source.Name, Healthy, strings.Join(source.Fields, ", "), ""}
		if source.Problem != "" {
			finding = Finding{finding.Check, unknown, strings.TrimPrefix(source.Path+": "+source.Problem, ": "), newer}
		}
		findings = append(findings, finding)
	}

	screen := Finding{s.Agent + " screen", Warning, "it is not in a tmux pane", agent.NotInTmux.Remedy()}
	if s.Pane != nil {
		look, err := w.Look(ctx, s.Pane.Ref)
		switch view := model.ReadScreen(s.Kind, look); {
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
