package pressure

import "strings"

// Group is a process's memory cgroup, as a path from the root of this process's
// cgroup namespace, or "" if it has none.
type Group string

// Holds reports whether memory freed in g gives s more room.
func (s Scope) Holds(g Group) bool {
	return s.Kind != Cgroup || g.within(Group(s.Name))
}

// within reports whether g is ancestor or lies below it. A group outside the
// namespace begins with /.. and lies below nothing that can be seen.
func (g Group) within(ancestor Group) bool {
	rest, ok := strings.CutPrefix(string(g)+"/", strings.TrimSuffix(string(ancestor), "/")+"/")
	return ok && g != "" && !strings.HasPrefix(rest, "../")
}
