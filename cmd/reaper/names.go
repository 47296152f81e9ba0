package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/reaper/reaper/reaper"
)

const sessionHelp = `

SESSION is an id or its start, a title or part of one, a pid, a pane (%4 or
work:2.0), or "." for the session in this pane.`

const hereHelp = sessionHelp + " That is also the default."

// sessionArg takes one session, or none.
func sessionArg(command *cobra.Command, args []string) error {
	// An empty variable in a script must not come to mean this pane, or every session.
	if len(args) == 1 && strings.TrimSpace(args[0]) == "" {
		return errors.New("the session's name is empty")
	}
	return cobra.MaximumNArgs(1)(command, args)
}

// sessionOrHere is sessionArg for a command that needs one. In tmux, the pane will do.
func sessionOrHere(command *cobra.Command, args []string) error {
	if len(args) == 0 && os.Getenv("TMUX_PANE") == "" {
		return errors.New("name a session, or run this in its pane")
	}
	return cobra.MaximumNArgs(1)(command, args)
}

func sessionOf(args []string) string {
	if len(args) == 0 {
		return reaper.Here
	}
	return args[0]
}

// The sessions that a command can be given.
func anySession(reaper.Name) bool       { return true }
func liveSession(n reaper.Name) bool    { return n.Live }
func shelvedSession(n reaper.Name) bool { return !n.Live }

// completeSession completes a command's first argument.
func (a *app) completeSession(wanted func(reaper.Name) bool) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.offer(command.Context(), wanted, "", typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeLive completes a flag's live session, which may be the last of a list.
func (a *app) completeLive(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	last := strings.LastIndexByte(typed, ',') + 1
	return a.offer(command.Context(), liveSession, typed[:last], typed[last:]), cobra.ShellCompDirectiveNoFileComp
}

// offer gives each session once, by the first of its names that begins as typed does.
func (a *app) offer(ctx context.Context, wanted func(reaper.Name) bool, before, typed string) (offers []string) {
	if a.openDespite(zap.NewNop()) != nil {
		return nil
	}
	sessions, _ := a.Names(ctx) // completion has no room for an error
	for _, s := range sessions {
		i := slices.IndexFunc(s.Names, func(name string) bool { return strings.HasPrefix(name, typed) })
		if i >= 0 && wanted(s) {
			offers = append(offers, cobra.CompletionWithDesc(before+s.Names[i], s.Title))
		}
	}
	return offers
}

// shortID is enough of an id to name a session by.
func shortID(id string) string {
	// opencode's and Codex's ids begin with the time, and need more to differ.
	if len(id) == 36 && id[14] == '4' {
		return id[:8]
	}
	return id[:min(len(id), 13)]
}
