package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper"
)

func (a *app) orphansCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "orphans [--end PID...]",
		Short: "Show what dead sessions have left running, or end it",
		Long: `Show the processes that dead sessions have left running, each with the evidence.

The daemon ends the MCP and language servers that it saw under a session, once
orphans.grace has passed. The rest run until you end them with --end, which
sends SIGTERM and, 2 seconds later, SIGKILL. It takes only what is listed here.`,
		Example: "  reaper orphans --end 4242 4250",
	}
	end := command.Flags().Bool("end", false, "end the orphans with these pids")
	asJSON := jsonFlag(command)
	var pids []int
	command.Args = func(_ *cobra.Command, args []string) (err error) {
		pids, err = parsePIDs(args)
		switch {
		case err != nil:
			return err
		case *end && len(pids) == 0:
			return errors.New("give the pid of each orphan to end")
		case !*end && len(pids) > 0:
			return errors.New("pids go with --end")
		}
		return nil
	}
	command.RunE = a.with(func(ctx context.Context, _ []string) error {
		if *end {
			return a.endOrphans(ctx, pids, *asJSON)
		}
		orphans, err := a.Orphans(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.out, orphansJSON{orphans})
		}
		a.printOrphans(orphans)
		return nil
	})
	return command
}

type orphansJSON struct {
	Orphans []reaper.Orphan `json:"orphans"`
}

func parsePIDs(args []string) (pids []int, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(args, " "), ",", " ")) {
		pid, err := strconv.Atoi(word)
		if err != nil || pid <= 0 {
			return nil, fmt.Errorf("%q is not a pid", word)
		}
		pids = append(pids, pid)
	}
	return pids, nil
}

func (a *app) endOrphans(ctx context.Context, pids []int, asJSON bool) error {
	endings, err := a.EndOrphans(ctx, pids)
	if err != nil {
		return err
	}
	ended := []reaper.Orphan{}
	for _, e := range endings {
		if e.Err != nil {
			err = errors.Join(err, fmt.Errorf("%d was not ended: %w", e.PID, e.Err))
		} else if ended = append(ended, e.Orphan); !asJSON {
			a.out.Say("Ended %d, and freed %s: %s", e.PID, units.Size(e.Memory), e.Command)
		}
	}
	if asJSON {
		return errors.Join(printJSON(a.out, orphansJSON{ended}), err)
	}
	return err
}

func (a *app) printOrphans(orphans []reaper.Orphan) {
	if len(orphans) == 0 {
		a.out.Say("No dead session has left anything running.")
		return
	}
	daemon := a.Daemon()
	sweeps := daemon.Running && !daemon.Paused && !daemon.DryRun
	var held int64
	var staying int
	rows := make([]display.Row, len(orphans))
	for i, o := range orphans {
		ends := "by hand"
		if left := time.Until(o.Due); o.Due.IsZero() || !sweeps {
			staying++
		} else if ends = "now"; left >= time.Second {
			ends = "in " + units.Age(left)
		}
		rows[i].Cells = []display.Cell{
			{Text: strconv.Itoa(o.PID)}, {Text: string(o.Kind)}, {Text: units.Age(o.Age())}, {Text: units.Size(o.Memory)}, {Text: ends}, {Text: o.Command + "\n(" + o.Evidence + ")"},
		}
		held += o.Memory
	}
	a.out.Table([]display.Column{
		{Title: "PID", Right: true}, {Title: "KIND"}, {Title: "AGE", Right: true}, {Title: "MEMORY", Right: true}, {Title: "ENDS"}, {Title: "COMMAND"},
	}, rows)
	a.out.Say("\n%s, holding %s", units.Count(len(orphans), "orphan"), units.Size(held))
	if staying > 0 {
		a.out.Say(`"reaper orphans --end PID..." ends those that you name`)
	}
}
