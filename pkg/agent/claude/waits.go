package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	limitWait = "it will go on by itself when its usage limit resets"
	goalWait  = "it has a /goal, and will go on towards it by itself"
	// limitSlack is how long after a reset the turn may still begin. The footer shows it if it is later.
	limitSlack = 15 * time.Minute
	idleNotice = "[Cross-session idle notice]"
)

var (
	willContinue = regexp.MustCompile(`(?i)^(?:usage limit|goal paused).*continu\w+ automatically`)
	subscribedTo = regexp.MustCompile(`(?m)^Subscri[^"\n]*"([^"\n]+)"`)
)

// waits are what a live process will go on from by itself while its status is
// idle, and that its exit command does not ask about.
type waits struct {
	Limit  bool      `json:"limit,omitzero"`
	Resets time.Time `json:"resets,omitzero"`
	Goal   bool      `json:"goal,omitzero"`
	// Peers has the sessions that are to say when they are idle, and when each was asked.
	Peers map[string]time.Time `json:"peers,omitempty"`
}

// add takes in an entry of the live process.
func (w *waits) add(e *entry) {
	switch {
	case e.Attachment.Type == "goal_status":
		w.Goal = !e.Attachment.Met && !e.Attachment.Failed
	case e.IsAPIError:
		if resets := (1000 * e.QuotaLimits.ResetsAt).time(); !resets.IsZero() {
			w.Resets = resets
		}
	case e.Type == "assistant":
		if !e.synthetic() {
			w.Limit, w.Resets = false, time.Time{}
		}
	case e.Subtype == "informational":
		w.informed(e.text())
	case strings.HasPrefix(e.text(), idleNotice):
		_, rest, _ := strings.Cut(e.text(), `"`)
		peer, _, _ := strings.Cut(rest, `"`)
		delete(w.Peers, peer)
	}
}

// informed takes in a notice that was shown to the user.
func (w *waits) informed(text string) {
	switch {
	case willContinue.MatchString(text):
		w.Limit = true
	case strings.HasPrefix(text, "Automatic continue "): // cancelled, stopped or turned off
		w.Limit = false
	case strings.HasPrefix(text, "Goal paused"):
		w.Goal = false
	case strings.HasPrefix(text, "Goal still active"):
		w.Goal = true
	}
	// A session that holds its messages for approval is given only these.
	maps.DeleteFunc(w.Peers, func(peer string, _ time.Time) bool {
		forms := []string{peer + " is idle", peer + " exited", peer + " is not holding", "No idle signal from " + peer + " "}
		return slices.ContainsFunc(forms, func(form string) bool { return strings.HasPrefix(text, form) })
	})
}

// awaitedPeer returns whom a call of SendMessage asks for an idle notice, or "".
func awaitedPeer(input json.RawMessage) string {
	var message struct {
		To     string `json:"to"`
		Notify bool   `json:"notify_when_idle"`
	}
	if json.Unmarshal(input, &message) != nil || !message.Notify {
		return ""
	}
	return clip(message.To, maxTitle)
}

// subscribed takes in e, the result of such a call. It gives the name that the notice will bear.
func (w *waits) subscribed(to string, e *entry) error {
	result := struct {
		Success bool   `json:"success"`
		Message string `json:"message"`
	}{Success: true}
	if json.Unmarshal(e.ToolUseResult, &result) == nil && !result.Success {
		return nil
	}
	if match := subscribedTo.FindStringSubmatch(result.Message); match != nil {
		to = clip(match[1], maxTitle)
	}
	return put(&w.Peers, to, e.Timestamp)
}

// pending describes a wait that is not over, or is "".
func (w *waits) pending(self registration, now time.Time) string {
	switch {
	case w.Limit && now.Before(cmp.Or(w.Resets, now).Add(limitSlack)):
		return limitWait
	case w.Goal:
		return goalWait
	}
	for peer, asked := range w.Peers {
		if self.mayHavePeer(peer, asked) {
			return "it is waiting to be told that another session is idle"
		}
	}
	return ""
}
