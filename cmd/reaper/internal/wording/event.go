// Package wording puts the log's events in plain words.
package wording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pkg/shelf"
)

// Tells reports whether an event is worth a line. A pass only adds up the parks before it.
func Tells(e shelf.Event) bool { return e.Kind != shelf.EventPass }

// Event says what happened and why. An event may lack any field, or be of a kind
// from another release.
func Event(e shelf.Event) string {
	who := subject(e)
	switch e.Kind {
	case shelf.EventPark:
		return attempt(e, who)
	case shelf.EventLeft:
		return sentence("left "+who+" running", reasons(e), e.Detail, shortage(e.Memory))
	case shelf.EventResume:
		return fmt.Sprintf("%s was resumed after %s", who, age(e.Seconds))
	case shelf.EventLost:
		return who + " was lost while it ran, and is on the shelf"
	case shelf.EventDrop:
		return "dropped " + who + " from the shelf"
	case shelf.EventRefusal:
		return sentence("refused to start an agent", cmp.Or(shortage(e.Memory), e.Detail))
	case shelf.EventBrake:
		return sentence(fmt.Sprintf("paused %s for %.1fs", who, e.Seconds), headroom(e.Memory), prefixed("it went on because ", e.Detail))
	case shelf.EventLastResort:
		return sentence("ended "+who+" as the last resort", headroom(e.Memory), freed(e))
	case shelf.EventOrphan:
		who = fmt.Sprintf("the orphan %s (pid %d)", e.Title, e.PID)
		if e.Trigger == shelf.Manual {
			who += " on request"
		}
		return sentence("ended "+who, e.Detail, freed(e))
	}
	return sentence(strings.TrimSpace(string(e.Kind)+" "+who), e.Detail)
}

func attempt(e shelf.Event, who string) string {
	switch e.Result {
	case shelf.ResultParked:
		return sentence("parked "+who, Cause(e), freed(e), e.Detail)
	case shelf.ResultClosed:
		return sentence("parked "+who+" and closed its pane", Cause(e), freed(e), e.Detail)
	case shelf.ResultSkipped:
		return sentence("called off parking "+who, cmp.Or(reasons(e), e.Detail))
	}
	return sentence("could not park "+who, e.Detail)
}

var triggers = map[shelf.Trigger]string{
	shelf.Pressure: "memory was short",
	shelf.Schedule: "on schedule",
	shelf.Manual:   "on request",
	shelf.Self:     "at its own request",
	shelf.Lost:     "it was found stopped",
	shelf.Imported: "another tool had parked it",
}

// Cause says what set a park off, and how things stood.
func Cause(e shelf.Event) string {
	cause, room, idle := cmp.Or(triggers[e.Trigger], string(e.Trigger)), headroom(e.Memory), ""
	if e.Trigger == shelf.Pressure && shortage(e.Memory) != "" {
		cause, room = shortage(e.Memory), ""
	} else if e.Trigger == shelf.Pressure && e.OverLimit > 0 {
		cause = "over the session limit of " + units.Size(e.OverLimit)
	}
	if e.IdleSeconds > 0 {
		idle = "idle for " + age(float64(e.IdleSeconds))
	}
	return join(", ", cause, idle, room)
}

func subject(e shelf.Event) string {
	name := cmp.Or(e.Title, e.ID)
	if e.Target == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, e.Target)
}

func reasons(e shelf.Event) string {
	var each []string
	if e.Skip != nil {
		for _, skip := range *e.Skip {
			each = append(each, fmt.Sprintf("%s (%s)", skip.Detail, skip.Code))
		}
	}
	return join("; ", each...)
}

func shortage(r shelf.Reading) string {
	if r.Level == "" || r.Level == "ok" {
		return ""
	}
	if room := headroom(r); room != "" {
		return fmt.Sprintf("memory was %s (%s)", r.Level, room)
	}
	return "memory was " + r.Level
}

func headroom(r shelf.Reading) string {
	where := ""
	switch r.Scope {
	case "host":
	case "budget":
		where = " in the budget"
	default:
		where = " in " + path.Base(r.Scope)
	}
	switch {
	case r.Limit <= 0:
		return ""
	case r.Headroom < 0:
		return fmt.Sprintf("%s over %s%s", units.Size(-r.Headroom), units.Size(r.Limit), where)
	}
	return units.Share(r.Headroom, r.Limit) + " free" + where
}

func freed(e shelf.Event) string { return "freed " + units.Size(e.Freed) }

func age(seconds float64) string { return units.Age(time.Duration(seconds * float64(time.Second))) }

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func sentence(what string, why ...string) string { return join(": ", what, join("; ", why...)) }

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
