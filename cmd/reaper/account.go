package main

import (
	"fmt"
	"strconv"

	"github.com/reaper/reaper/cmd/reaper/internal/display"
	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/reaper"
)

// printAccount shows all that agents hold, and what a shortage would do about each part.
func (a *app) printAccount(account reaper.Account) {
	var rows []display.Row
	add := func(memory int64, count int, text string) {
		if count > 0 {
			rows = append(rows, display.Row{Cells: []display.Cell{{Text: units.Size(memory)}, {Text: strconv.Itoa(count)}, {Text: text}}})
		}
	}
	for _, h := range account.Reasons {
		if h.Verdict == reaper.Eligible {
			add(h.Memory, h.Sessions, "parkable")
		}
	}
	for _, h := range account.Reasons {
		if h.Verdict != reaper.Eligible {
			add(h.Memory, h.Sessions, "held: "+h.Verdict)
		}
	}
	add(account.Background, account.InBackground, "in the background, with an agent's own daemon")
	hasSessions := len(rows) > 0
	add(account.Orphaned, account.Orphans, `orphaned; "reaper orphans" lists them`)
	if len(rows) == 0 {
		return
	}
	if len(rows) > 1 {
		rows = append(rows, display.Row{Cells: []display.Cell{{Text: units.Size(account.Total), Style: display.Bold}, {}, {Text: "in all", Style: display.Bold}}})
	}
	fmt.Fprintln(a.out)
	a.out.Table([]display.Column{{Title: "MEMORY", Right: true}, {Title: "COUNT", Right: true}, {Title: "IF MEMORY RAN LOW"}}, rows)
	if hasSessions {
		a.out.Say(`"reaper why --all" names the sessions, and says what to do`)
	}
}
