package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper"
)

// requestFlags adds the flags that list and park-now share.
func (a *app) requestFlags(command *cobra.Command, request *reaper.Request) {
	flags := command.Flags()
	flags.Func("idle", "count sessions idle for `D` as due: 90s, 30m, 6h, 2d", func(text string) error {
		idle, err := units.ParseDuration(text)
		request.Idle = &idle
		a.doubt("--idle", text)
		return err
	})
	flags.Func("only", "a `LIST` of titles, panes, pids or session ids", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				request.Only = append(request.Only, name)
			}
		}
		if len(request.Only) == 0 {
			// An empty variable in a script must not come to mean every session.
			return errors.New("the list is empty")
		}
		return nil
	})
	_ = command.RegisterFlagCompletionFunc("only", a.completeLive) // the flag is there
	flags.BoolVar(&request.NoClose, "no-close", false, "keep the windows of finished sessions")
}

// doubt warns of a duration that may not mean what it says.
func (a *app) doubt(flag, duration string) {
	if doubt := units.DoubtDuration(duration); doubt != "" {
		a.err.Say("warning: %s %s", flag, doubt)
	}
}

// amountFlags adds the flags that say how much to park.
func amountFlags(command *cobra.Command, request *reaper.Request) {
	command.Flags().Func("limit", "park `N` sessions at most", func(text string) (err error) {
		if request.Limit, err = strconv.Atoi(text); err != nil || request.Limit < 0 {
			return errors.New("give a number of sessions, or 0 for no limit")
		}
		return nil
	})
	command.Flags().Func("free", "park just enough to free `SIZE`, such as 4GiB", func(text string) (err error) {
		if request.Free, err = units.ParseSize(text); err == nil && request.Free == 0 {
			return errors.New("give a size above zero")
		}
		return err
	})
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}
