package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show memory headroom, the daemon's health and what is parked",
		Args:  cobra.NoArgs,
	}
	short := command.Flags().Bool("short", false, "print one line, quickly, for a status bar")
	all := command.Flags().Bool("all", false, "list every parked session, not only the newest")
	asJSON := jsonFlag(command)
	command.MarkFlagsMutuallyExclusive("short", "json")
	command.RunE = a.despite(func(ctx context.Context, _ []string) error {
		if *short {
			fmt.Fprintln(a.out, shortStatus(a.Glance()))
			return nil
		}
		status, err := a.Status(ctx)
		if err != nil {
			return err
		}
		a.warn(status.Problem)
		if *asJSON {
			return printJSON(a.out, newStatusJSON(status))
		}
		a.printScopes(status.Scopes)
		a.out.Say("\n%s", daemonLine(status.Daemon))
		a.printAccount(status.Account)
		a.printParked(status.Parked, *all)
		a.out.Say("\n%s", weekLine(status.Week))
		return nil
	})
	return command
}

type statusJSON struct {
	Scopes  []scopeJSON         `json:"scopes"`
	Daemon  reaper.DaemonStatus `json:"daemon"`
	Held    []reaper.Holding    `json:"held"`
	Account reaper.Account      `json:"account"`
	Parked  []reaper.Parked     `json:"parked"`
	Week    reaper.Savings      `json:"last_week"`
}

// scopeJSON has null for a size that the kernel does not give.
type scopeJSON struct {
	Kind        pressure.Kind `json:"kind"`
	Name        string        `json:"name"`
	Used        *int64        `json:"used_bytes"`
	Limit       *int64        `json:"limit_bytes"`
	Headroom    *int64        `json:"headroom_bytes"`
	Cache       *int64        `json:"cache_bytes"`
	ParkBelow   *int64        `json:"park_below_bytes"`
	RefuseBelow *int64        `json:"refuse_below_bytes"`
	Level       string        `json:"level"`
}

func newStatusJSON(status reaper.Status) statusJSON {
	scopes := make([]scopeJSON, len(status.Scopes))
	for i, s := range status.Scopes {
		j := &scopes[i]
		j.Kind, j.Name, j.Level = s.Kind, s.Name, s.Level.String()
		if s.Sized {
			j.Used, j.Limit, j.Headroom, j.Cache, j.ParkBelow = &s.Used, &s.Limit, new(s.Headroom()), &s.Cache, &s.ParkBelow
		}
		if s.Sized && s.Refuses {
			j.RefuseBelow = &s.RefuseBelow
		}
	}
	return statusJSON{scopes, status.Daemon, status.Held, status.Account, status.Parked, status.Week}
}

func shortStatus(status reaper.Status) string {
	var parts []string
	if len(status.Scopes) > 0 {
		tightest := slices.MinFunc(status.Scopes, func(a, b pressure.Scope) int {
			return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(a.Headroom(), b.Headroom()))
		})
		switch free := units.Size(max(tightest.Headroom(), 0)) + " free"; {
		case !tightest.Sized:
			parts = append(parts, "memory "+tightest.Level.String())
		case tightest.Level == pressure.OK:
			parts = append(parts, free)
		default:
			parts = append(parts, strings.ToUpper(tightest.Level.String())+" "+free)
		}
	}
	parts = append(parts, fmt.Sprintf("%d parked", len(waiting(status.Parked))))
	switch d := status.Daemon; {
	case !d.Running:
		parts = append(parts, "no daemon")
	case d.Stalled:
		parts = append(parts, "stalled")
	case d.Paused:
		parts = append(parts, "paused")
	case d.Braking:
		parts = append(parts, "braking")
	}
	return strings.Join(parts, " · ")
}

func waiting(parked []reaper.Parked) []reaper.Parked {
	return slices.DeleteFunc(slices.Clone(parked), func(p reaper.Parked) bool { return !p.State.Waiting() })
}

var levelStyles = map[pressure.Level]display.Style{pressure.OK: display.Green, pressure.Low: display.Yellow, pressure.Critical: display.Red}

func (a *app) printScopes(scopes []pressure.Scope) {
	if len(scopes) == 0 {
		a.out.Say("Memory is not measured, so only the schedule parks sessions.")
	}
	for _, s := range scopes {
		level := a.out.Paint(levelStyles[s.Level], s.Level.String())
		a.out.Say("%s", s.Name)
		if !s.Sized {
			fmt.Fprintf(a.out, "  %s, by the kernel's pressure level\n", level)
			continue
		}
		fmt.Fprintf(a.out, "  %s %s used · %s\n", a.out.Paint(levelStyles[s.Level], bar(s, 36)), units.Share(s.Used, s.Limit), level)
		lines := fmt.Sprintf("  %s free; parks below %s (|)", units.Size(s.Headroom()), units.Size(s.ParkBelow))
		if s.Refuses {
			lines += fmt.Sprintf(", refuses below %s (!)", units.Size(s.RefuseBelow))
		}
		a.out.Say("%s", lines)
		if s.Cache > 0 {
			a.out.Say("  %s free counting the cache that the kernel can drop; stalled %.0f%%", units.Size(s.Headroom()+s.Cache), s.Stall)
		}
	}
}

// bar draws what is used of a scope, with its parking line and its refusal line.
func bar(s pressure.Scope, width int) string {
	at := func(bytes int64) int { return int(float64(bytes) / float64(max(s.Limit, 1)) * float64(width)) }
	cells := slices.Repeat([]string{"░"}, width)
	for i := range min(at(s.Used), width) {
		cells[i] = "█"
	}
	mark := func(headroom int64, sign string) { cells[max(min(at(s.Limit-headroom), width-1), 0)] = sign }
	if s.Refuses {
		mark(s.RefuseBelow, "!")
	}
	mark(s.ParkBelow, "|")
	return strings.Join(cells, "")
}

func daemonLine(d reaper.DaemonStatus) string {
	var line string
	switch {
	case !d.Running:
		line = `The daemon is not running; "reaper service install" or "reaper run" starts it.`
	case d.Stalled:
		line = fmt.Sprintf("The daemon (pid %d) is STALLED: its last survey was %s ago.", d.PID, units.Age(time.Since(d.LastSurvey)))
	default:
		line = fmt.Sprintf("The daemon is running (pid %d); its last survey was %s ago.", d.PID, units.Age(time.Since(d.LastSurvey)))
	}
	if d.DryRun {
		line += "\nIt only observes (--dry-run)."
	}
	if d.Paused {
		line += "\n" + pausedLine
	}
	return line + brakeLine(d)
}

const pausedLine = `Automatic parking is off; "reaper auto on" turns it back on.`

// newestShown keeps status to about a screen.
const newestShown = 10

func (a *app) printParked(parked []reaper.Parked, all bool) {
	if parked = slices.DeleteFunc(parked, func(p reaper.Parked) bool { return p.State.Archived() }); len(parked) == 0 {
		a.out.Say("\nNothing is parked.")
		return
	}
	var rows []display.Row
	var freed int64
	var open, hiddenWarnings int
	var restorable bool
	for _, p := range parked {
		if all || len(rows) < newestShown {
			rows = append(rows, parkedRow(p))
		} else if p.Warning != "" {
			hiddenWarnings++
		}
		if p.State == shelf.Parking {
			open++
		} else {
			freed += p.Freed
		}
		restorable = restorable || p.State == shelf.PaneGone && p.Pane != ""
	}
	fmt.Fprintln(a.out)
	a.out.Table([]display.Column{
		{Title: "PARKED", Share: 35}, {Title: "PANE", Share: 13}, {Title: "AGO", Right: true}, {Title: "FREED", Right: true}, {Title: "STATE"},
	}, rows)
	if older := len(parked) - len(rows); hiddenWarnings > 0 {
		a.out.Say(`and %d older, %d with a warning; "reaper status --all" lists them`, older, hiddenWarnings)
	} else if older > 0 {
		a.out.Say(`and %d older; "reaper status --all" lists them`, older)
	}
	a.out.Say("\n%s parked, which freed %s", units.Count(len(parked)-open, "session"), units.Size(freed))
	if open > 0 {
		a.out.Say("%s still open, for the next survey to finish or undo", units.Count(open, "attempt"))
	}
	if restorable {
		a.out.Say(`"reaper restore" gives a window to each whose pane is gone`)
	}
}

func parkedRow(p reaper.Parked) display.Row {
	state := display.Cell{Text: fmt.Sprintf("%s (%s)", p.State, p.Trigger)}
	if p.State == shelf.Parking {
		state = display.Cell{Text: fmt.Sprintf("still open (%s)", p.Trigger), Style: display.Yellow}
		p.Freed, p.Resume = 0, ""
	}
	if p.Warning != "" {
		state = display.Cell{Text: state.Text + ", but " + p.Warning, Style: display.Red}
	}
	if p.State != shelf.Parked && p.State != shelf.Parking {
		p.Target = ""
	}
	return display.Row{Command: p.Resume, Cells: []display.Cell{
		{Text: p.Name()}, {Text: cmp.Or(p.Target, "-")}, {Text: units.Age(time.Since(p.ParkedAt))}, {Text: units.Size(p.Freed)}, state,
	}}
}

func weekLine(week reaper.Savings) string {
	return fmt.Sprintf("In the last 7 days: %s parked, %s freed, %s paused.",
		units.Count(week.Parked, "session"), units.Size(week.Freed), units.Count(week.Paused, "build"))
}
