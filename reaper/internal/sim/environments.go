package sim

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/reaper/reaper/reaper/internal/environ"
)

type savedEnvironment struct {
	environ.Environment
	at time.Time
}

// environments is what processes inherit, as one reaper sees it. There are no
// sandboxes or scripts, and every program is installed.
type environments struct{ *Reaper }

func (environments) Attributes(int) *environ.Attributes         { return nil }
func (environments) Sandbox(_, _ int) string                    { return "" }
func (environments) LookPath(program string, _ []string) string { return "/bin/" + program }
func (environments) Script(string) (string, error)              { return "", fs.ErrNotExist }

func (e environments) Has(key string) (found bool) {
	e.m.Do(func() { _, found = e.m.disk.environments[key] })
	return found
}

func (e environments) Save(_ context.Context, key string, saved environ.Environment, _ string) error {
	return store(e).write("keep environment "+key, func() { e.m.disk.environments[key] = savedEnvironment{saved, time.Now()} })
}

func (e environments) Load(_ context.Context, key string) (environ.Environment, error) {
	return fetch(e.Reaper, "environment "+key, func() (environ.Environment, error) {
		if saved, found := e.m.disk.environments[key]; found {
			return saved.Environment, nil
		}
		return environ.Environment{}, fs.ErrNotExist
	})
}

func (e environments) Forget(_ context.Context, key string) error {
	return e.call("forget environment "+key, func(dice) error {
		delete(e.m.disk.environments, key)
		for _, s := range e.m.sessions {
			e.m.checkWayBack(s)
		}
		return nil
	})
}

func (e environments) Keys(before time.Time) []string {
	return ask(e.Reaper, "environments", func() []string {
		saved := e.m.disk.environments
		return slices.DeleteFunc(slices.Sorted(maps.Keys(saved)), func(key string) bool { return !saved[key].at.Before(before) })
	})
}
