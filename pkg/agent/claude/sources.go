package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/reaper/reaper/pkg/agent"
)

// Sources implements agent.Agent.
func (Agent) Sources(in agent.Input) []agent.Source {
	if len(in.Tree) == 0 {
		return nil
	}
	l := takeLook(in)
	registry := agent.Source{Name: "registry", Fields: l.entry.fields(), Problem: describe(l.registryErr)}
	if home := cmp.Or(append([]string{l.entry.home}, homes(l.own[0])...)...); home != "" {
		registry.Path = registryPath(home, l.own[0].PID)
	}
	sources := []agent.Source{registry}
	if path := l.conversation.Transcript; path != "" {
		sources = append(sources, agent.Source{
			Name:    "transcript",
			Path:    path,
			Fields:  slices.Sorted(slices.Values(l.Digest.Types)),
			Problem: cmp.Or(describe(l.transcriptErr), l.Digest.problem()),
		})
		if l.Subagents.Bytes > 0 || l.subagentsErr != nil {
			sources = append(sources, agent.Source{Name: "subagents", Path: subagentsDir(path), Problem: describe(l.subagentsErr)})
		}
	}
	if !l.statement.written.IsZero() {
		sources = append(sources, agent.Source{Name: "stop hook", Path: statementPath(l.entry)})
	}
	return sources
}

// fields names the fields that the entry had, of those that we read.
func (r registration) fields() []string {
	var set map[string]json.RawMessage
	if data, err := json.Marshal(r); err != nil || json.Unmarshal(data, &set) != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(set))
}
