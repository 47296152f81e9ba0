package daemon

import (
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
)

// answerLasts is how long a tmux server that has fallen silent is taken to be as it was.
const answerLasts = 3 * time.Minute

// answers holds, by socket, the last survey that each tmux server answered. A build can
// starve tmux, and that must hide neither the build's pane nor the cap that it is filling.
// Nothing is parked on the word of an old answer.
type answers map[string]*survey.Survey

func (a answers) take(v *survey.Survey) {
	maps.DeleteFunc(a, func(socket string, old *survey.Survey) bool {
		return v.Machine.Servers[socket].Err == nil || v.Began.Sub(old.Began) > answerLasts
	})
	for socket, listing := range v.Machine.Servers {
		if len(listing.Panes) > 0 {
			a[socket] = v
		}
	}
}

// silent returns the sessions that were on the servers which did not answer v.
func (a answers) silent(v *survey.Survey) (sessions []*model.Live) {
	for _, socket := range slices.Sorted(maps.Keys(a)) {
		if a[socket] != v {
			sessions = append(sessions, a[socket].Where(func(s *model.Live) bool { return s.Pane != nil && s.Pane.Server.Socket == socket })...)
		}
	}
	return sessions
}

// groups returns the cgroups to read.
func (a answers) groups(v *survey.Survey) []pressure.Group {
	groups := v.Groups()
	for _, s := range a.silent(v) {
		groups = append(groups, s.Group())
	}
	return groups
}
