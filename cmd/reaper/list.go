package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper"
)

func (a *app) listCommand() *cobra.Command {
	var request reaper.Request
	command := &cobra.Command{
		Use:   "list",
		Short: "Show the live sessions, and what a pass would do with each",
		Long: `Show the live sessions: their memory, how long each has been idle, and what
"reaper park-now" would do with it and why. It changes nothing.`,
		Example: "  reaper list --idle 30m",
		Args:    cobra.NoArgs,
	}
	a.requestFlags(command, &request)
	asJSON := jsonFlag(command)
	command.RunE = a.with(func(ctx context.Context, _ []string) error {
		report, err := a.List(ctx, request)
		if err != nil {
			return err
		}
		return a.printReport(report, request, *asJSON)
	})
	return command
}

// printReport prints what a pass did or would do.
func (a *app) printReport(report reaper.Report, request reaper.Request, asJSON bool) error {
	a.warn(report.Problem)
	for _, name := range report.Unmatched {
		a.err.Say("No live session matches %q. Give its pane, or a title that no other has.", name)
	}
	switch {
	case asJSON:
		return printJSON(a.out, report)
	case len(report.Sessions) > 0:
		shared := sharedWindowReason(report.Sessions)
		a.printSessions(report.Sessions, shared)
		a.printGrowth(report.Sessions)
		a.printRemedies(report.Sessions)
		if fmt.Fprintln(a.out); shared != "" {
			a.out.Say("No window is closed: %s.", shared)
		}
		a.out.Say("%s", total(report.Sessions))
		if hint := shorterIdle(report.Sessions, request); hint != "" {
			a.out.Say("%s", hint)
		}
	case len(report.Unmatched) == 0:
		a.out.Say("%s", a.noSessions())
	}
	return nil
}

func (a *app) noSessions() string {
	if _, err := exec.LookPath("tmux"); err != nil {
		return "No sessions found. Install tmux, and start Claude Code, Codex or opencode in it."
	}
	if sockets := a.config.Survey.TmuxSockets; len(sockets) > 0 {
		return "No sessions found. tmux_sockets keeps reaper to: " + strings.Join(sockets, ", ")
	}
	return "No sessions found. Start Claude Code, Codex or opencode in tmux."
}

func (a *app) printSessions(sessions []reaper.Session, sharedReason string) {
	rows := make([]display.Row, len(sessions))
	for i, s := range sessions {
		name := s.Name()
		if s.Agent != agents[0].Traits().Name {
			name = s.Agent + ": " + name
		}
		if s.Window == sharedReason {
			s.Window = ""
		}
		rows[i].Cells = []display.Cell{
			{Text: name}, {Text: cmp.Or(s.Target, "-")}, {Text: units.Age(s.Idle())}, {Text: units.Size(s.Memory)}, verdict(s),
		}
	}
	a.out.Table([]display.Column{
		{Title: "SESSION", Share: 24}, {Title: "PANE", Share: 13}, {Title: "IDLE", Right: true}, {Title: "MEMORY", Right: true}, {Title: "VERDICT"},
	}, rows)
}

// printGrowth points out the sessions that may be leaking.
func (a *app) printGrowth(sessions []reaper.Session) {
	for _, s := range sessions {
		if s.Grown > 0 && s.InBackground {
			a.out.Say("\n%s has kept growing while idle, by %s.", s.Name(), units.Size(s.Grown))
		} else if s.Grown > 0 && !s.Freed() {
			a.out.Say("\n%s has kept growing while idle, by %s. Parking frees that; pressure.session_limit does so unasked.", s.Name(), units.Size(s.Grown))
		}
	}
}

// printRemedies says once for each verdict what lifts it, unless time will.
func (a *app) printRemedies(sessions []reaper.Session) {
	var shown agent.Skips
	for _, s := range sessions {
		if !s.InBackground { // its verdict has the remedy
			shown.Merge(s.Skip[:min(len(s.Skip), 1)])
		}
	}
	var rows []display.Row
	for _, skip := range shown.Without(agent.Active, agent.Busy, agent.FirstSight) {
		rows = append(rows, display.Row{Cells: []display.Cell{{Text: string(skip.Code), Style: display.Yellow}, {Text: skip.Code.Remedy()}}})
	}
	if len(rows) > 0 {
		fmt.Fprintln(a.out)
		a.out.Table([]display.Column{{Title: "VERDICT"}, {Title: "REMEDY"}}, rows)
	}
}

// sharedWindowReason returns why windows stay, if that is the same for every
// session that is due, as it is when a setting decides. It is then said once.
func sharedWindowReason(sessions []reaper.Session) (reason string) {
	for _, s := range sessions {
		if !picked(s) || s.Scope != "" || s.OverLimit > 0 || s.Result != "" {
			continue
		}
		if s.Action == reaper.ActionClose || reason != "" && s.Window != reason {
			return ""
		}
		reason = s.Window
	}
	return reason
}

func verdict(s reaper.Session) display.Cell {
	switch {
	case s.Result == shelf.ResultFailed:
		return display.Cell{Text: "failed: " + s.Error, Style: display.Red}
	case s.Warning != "":
		return display.Cell{Text: string(s.Result) + ", but " + s.Warning, Style: display.Red}
	case s.Freed():
		return display.Cell{Text: string(s.Result), Style: display.Green}
	case s.Action == reaper.ActionClose:
		return display.Cell{Text: "close: " + s.Window, Style: display.Green}
	case s.Action == reaper.ActionPark && s.Scope != "":
		return display.Cell{Text: "park: memory is low", Style: display.Green}
	case s.Action == reaper.ActionPark && s.OverLimit > 0:
		return display.Cell{Text: "park: over the session limit of " + units.Size(s.OverLimit), Style: display.Green}
	case s.Action == reaper.ActionPark && s.Window == "":
		return display.Cell{Text: "park", Style: display.Green}
	case s.Action == reaper.ActionPark:
		return display.Cell{Text: "park in place: " + s.Window, Style: display.Green}
	case onlyActive(s):
		return display.Cell{Text: "active: " + s.Skip[0].Detail, Style: display.Dim}
	}
	return display.Cell{Text: fmt.Sprintf("%s: %s", s.Skip[0].Code, s.Skip[0].Detail), Style: display.Yellow}
}

func onlyActive(s reaper.Session) bool { return len(s.Skip) == 1 && s.Skip[0].Code == agent.Active }

// sum counts the sessions that match, and their memory.
func sum(sessions []reaper.Session, match func(reaper.Session) bool) (n int, bytes int64) {
	for _, s := range sessions {
		if match(s) {
			n, bytes = n+1, bytes+s.Memory
		}
	}
	return n, bytes
}

func picked(s reaper.Session) bool { return s.Action != reaper.ActionSkip }

func total(sessions []reaper.Session) string {
	all, held := sum(sessions, func(reaper.Session) bool { return true })
	if sessions[0].Result != "" {
		n, freed := sum(sessions, reaper.Session.Freed)
		return fmt.Sprintf("parked %d of %s, freeing %s of %s", n, units.Count(all, "session"), units.Size(freed), units.Size(held))
	}
	line := fmt.Sprintf("%d sessions hold %s", all, units.Size(held))
	if all == 1 {
		line = "1 session holds " + units.Size(held)
	}
	if n, freed := sum(sessions, picked); n > 0 {
		return fmt.Sprintf("%s; %d can be parked, freeing %s", line, n, units.Size(freed))
	}
	return line + "; none can be parked now"
}

// shorterIdle says what a shorter --idle would free, if that is more than is due.
func shorterIdle(sessions []reaper.Session, request reaper.Request) string {
	if request.Limit > 0 || request.Free > 0 {
		return ""
	}
	_, due := sum(sessions, picked)
	for _, idle := range []string{"2h", "30m", "5m", "0"} {
		after, _ := units.ParseDuration(idle) // each is well formed
		n, more := sum(sessions, func(s reaper.Session) bool { return onlyActive(s) && s.Idle() >= after })
		if more > due && (request.Idle == nil || after < *request.Idle) {
			return fmt.Sprintf(`"reaper park-now --idle %s" would park %d more, freeing %s`, idle, n, units.Size(more))
		}
	}
	return ""
}
