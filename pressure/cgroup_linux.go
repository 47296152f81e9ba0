package pressure

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"
)

// uncappedFor is how long a cgroup with no cap is not looked at again. Every
// pane may have a cgroup of its own, and hardly any has a cap.
const uncappedFor = 30 * time.Second

func (k *kernel) cgroups(groups []Group, settings Settings) ([]Scope, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	if k.mount == nil {
		var err error
		if k.mount, err = findMount(k.proc); err != nil {
			return nil, fmt.Errorf("find the cgroup file system: %w", err)
		}
	}
	if now := k.now(); now.Sub(k.uncappedSince) >= uncappedFor {
		k.uncapped, k.uncappedSince = map[Group]bool{}, now
	}

	var scopes []Scope
	var errs []error
	for _, g := range k.worthReading(groups) {
		scope, err := k.mount.read(g)
		switch {
		case errors.Is(err, errUncapped):
			k.uncapped[g] = true
		case err != nil:
			errs = append(errs, fmt.Errorf("read cgroup %s: %w", g, err))
		default:
			scopes = append(scopes, scope.withLines(settings))
		}
	}
	return scopes, errors.Join(errs...)
}

// worthReading returns those of groups and their ancestors that the mount shows
// and that may have a cap, each once and in order.
func (k *kernel) worthReading(groups []Group) []Group {
	if k.mount.dir == "" {
		return nil
	}
	levels := make(map[Group]bool, len(groups))
	for _, g := range groups {
		for ; !levels[g] && g.within(k.mount.top); g = Group(path.Dir(string(g))) {
			levels[g] = true
		}
	}
	maps.DeleteFunc(levels, func(g Group, _ bool) bool { return k.uncapped[g] })
	return slices.Sorted(maps.Keys(levels))
}
