package card

import (
	"slices"
	"strings"
)

// Preview is a summary at a glance.
type Preview struct {
	Title  string   `json:"title,omitempty"`
	Phase  Phase    `json:"phase,omitempty"`
	Status string   `json:"status,omitempty"`
	Next   []string `json:"next,omitempty"`
}

// NewPreview tidies its arguments into a preview: single lines, three next steps
// at most, and no phase unless it is a known one.
func NewPreview(title, phase, status string, next []string) Preview {
	return Preview{Title: Line(title), Phase: parsePhase(phase), Status: Line(status), Next: lines(next, 3)}
}

// Phase is how far the work has come: research, design, build, review or
// wrap-up. It is "" when nobody has said.
type Phase string

var phases = []Phase{"research", "design", "build", "review", "wrap-up"}

func parsePhase(text string) Phase {
	squeeze := strings.NewReplacer("-", "", "_", "", " ", "")
	text = squeeze.Replace(strings.ToLower(strings.Trim(text, " \t`*\"'")))
	for _, phase := range phases {
		if strings.HasPrefix(text, squeeze.Replace(string(phase))) {
			return phase
		}
	}
	return ""
}

// Bar draws the phase as a progress bar five cells wide, or "" if there is none.
func (p Phase) Bar() string {
	step := slices.Index(phases, p) + 1
	if step == 0 {
		return ""
	}
	return strings.Repeat("▰", step) + strings.Repeat("▱", len(phases)-step)
}
