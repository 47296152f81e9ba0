package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/grid"
)

const (
	fewestRows      = 8
	exitDescription = "Exit the CLI"
)

var (
	// dialogSigns only choose between two reasons: without a box there is always one.
	dialogSigns   = regexp.MustCompile(`(?im)^\s*❯ |\besc to (cancel|exit|close)|search prompts:|showing detailed transcript`)
	chosenOption  = regexp.MustCompile(`^\s*❯ \d+\. `)
	chosenCommand = regexp.MustCompile(`(?m)^  ❯ /(\S+)  +(.*)$`)
	indentedTail  = regexp.MustCompile(`(?m)(?:^(?:  .*)?\n)*\z`)
	listedWork    = regexp.MustCompile(`(?m)^\s*([a-z][a-z ]*) · `)
	leadingUUID   = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
)

// ReadScreen implements agent.Agent.
func (Agent) ReadScreen(s agent.Screen) agent.View {
	rows := grid.Parse(s.Text)
	if s.CursorY < 0 || s.CursorY >= len(rows) {
		return agent.View{Skips: agent.Skips{{Code: agent.Unreadable, Detail: "the cursor is not on the screen"}}}
	}
	b, found := findBox(rows, s)
	if !found {
		return readWithoutBox(rows, s.CursorY)
	}
	view := agent.View{HasBox: true, Above: b.top}
	view.Input, view.AtEnd = b.input()
	if s.Height < fewestRows {
		view.Skips.Add(agent.Unreadable, "in fewer than %d rows, the menu that /exit opens could hide the input box", fewestRows)
	}
	if b.shellMode() {
		view.Skips.Add(agent.Draft, "the input box is in shell mode")
	}
	var above grid.Row
	if b.top > 0 {
		above = rows[b.top-1]
	}
	footer{view: &view, width: s.Width}.read(above, rows[b.bottom+1:])
	if view.Input == "/"+exitName && menuHasOtherExit(plain(rows[:b.top]), plain(rows[b.bottom+1:])) {
		view.Skips.Add(agent.Unsupported, "its menu shows that /exit would not run the built-in command")
	}
	return view
}

// menuHasOtherExit reads the command menu, which is below the box or, in
// fullscreen, just above it. It cannot tell until the menu is drawn.
func menuHasOtherExit(above, below string) bool {
	if strings.Contains(below, "No commands match") {
		return true
	}
	chosen := chosenCommand.FindStringSubmatch(below)
	if chosen == nil {
		chosen = chosenCommand.FindStringSubmatch(indentedTail.FindString(above))
	}
	if chosen == nil {
		return false
	}
	// A narrow pane wraps or cuts the description.
	command, description := chosen[1], strings.TrimRight(chosen[2], " "+ellipsis)
	return command != exitName || !strings.HasPrefix(exitDescription, description)
}

func readWithoutBox(rows []grid.Row, cursor int) agent.View {
	view := agent.View{ExitQuestion: exitQuestion(rows, cursor)}
	switch {
	case view.ExitQuestion != nil:
		view.Skips.Add(agent.Dialog, "it is asking whether to exit")
	case dialogSigns.MatchString(plain(rows[max(0, cursor-1):])):
		view.Skips.Add(agent.Dialog, "a question or another view is open")
	default:
		view.Skips.Add(agent.Unreadable, "the cursor is not in an input box")
	}
	return view
}

// exitQuestion reads the dialog that holds the cursor, from the rule above it.
func exitQuestion(rows []grid.Row, cursor int) *agent.Skip {
	if !chosenOption.MatchString(rows[cursor].String()) {
		return nil
	}
	top := cursor
	for top > 0 && !strings.HasPrefix(rows[top].String(), ruleCell) {
		top--
	}
	dialog := plain(rows[top:])
	switch {
	case strings.Contains(dialog, "Exiting worktree session"), strings.Contains(dialog, ". Keep worktree"):
		return &agent.Skip{Code: agent.Worktree, Detail: "/exit asked whether to remove its worktree"}
	case !strings.Contains(dialog, "Background work is running") && !strings.Contains(dialog, ". Exit and stop tasks"):
		return nil
	}
	// The work is listed above the options, and the keys below them.
	listed := listedWork.FindAllStringSubmatch(plain(rows[top:cursor]), -1)
	if len(listed) > 0 && !slices.ContainsFunc(listed, func(item []string) bool { return item[1] != "scheduled task" }) {
		return &agent.Skip{Code: agent.Scheduled, Detail: "/exit said that it would stop a scheduled task"}
	}
	return &agent.Skip{Code: agent.Background, Detail: "/exit said that it would stop background work"}
}

func plain(rows []grid.Row) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(row.String())
		text.WriteByte('\n')
	}
	return text.String()
}

// ExitHint implements agent.Agent. A hint that gives a session's name is no id.
func (Agent) ExitHint(text string) string {
	// A narrow pane may break the hint anywhere, so white space counts for nothing.
	text = strings.Join(strings.Fields(text), "")
	at := strings.LastIndex(text, "Resumethissessionwith:")
	if at < 0 {
		return ""
	}
	_, rest, _ := strings.Cut(text[at:], "--resume")
	return leadingUUID.FindString(rest)
}
