package agent

import (
	"cmp"
	"fmt"
	"slices"
)

// Code is a reason to leave a session running. The set is closed, and shared by
// the commands, the log, the metrics and the docs.
type Code string

// The skip codes. docs/safety.md gives each one's reason, and [Code.Remedy] its remedy.
const (
	Unsupported    Code = "unsupported"
	Suspended      Code = "suspended"
	Dialog         Code = "dialog"
	Busy           Code = "busy"
	Background     Code = "background"
	Scheduled      Code = "scheduled"
	Child          Code = "child"
	NoConversation Code = "no-conversation"
	Unsaved        Code = "unsaved"
	Draft          Code = "draft"
	Unreadable     Code = "unreadable"
	NotInTmux      Code = "not-in-tmux"
	Worktree       Code = "worktree"
	UnknownFlag    Code = "unknown-flag"
	MissingFile    Code = "missing-file"
	Kept           Code = "kept"
	OnScreen       Code = "on-screen"
	CopyMode       Code = "copy-mode"
	Synchronized   Code = "synchronized"
	Backoff        Code = "backoff"
	Active         Code = "active"
	CPU            Code = "cpu"
	FirstSight     Code = "first-sight"
)

// precedence holds every code, the most telling first.
var precedence = []Code{
	Unsupported, Suspended, Dialog, Busy, Background, Scheduled, Child, NoConversation, Unsaved, Draft, Unreadable,
	NotInTmux, Worktree, UnknownFlag, MissingFile, Kept, OnScreen, CopyMode, Synchronized,
	Backoff, Active, CPU, FirstSight,
}

// Skip is a code with a sentence of detail. The detail is logged, so it holds
// no prompt, draft, flag value or variable value.
type Skip struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

// Skips is a set of reasons, at most one for each code, the most telling first.
type Skips []Skip

// Add records a reason, unless its code is already there.
func (s *Skips) Add(code Code, format string, args ...any) {
	if !s.Has(code) {
		s.Merge(Skips{{Code: code, Detail: fmt.Sprintf(format, args...)}})
	}
}

// Merge adds the reasons in other. It never writes to a slice that s shares.
func (s *Skips) Merge(other Skips) {
	for _, skip := range other {
		at, found := slices.BinarySearchFunc(*s, skip, func(a, b Skip) int {
			return cmp.Compare(slices.Index(precedence, a.Code), slices.Index(precedence, b.Code))
		})
		if !found {
			*s = slices.Insert(slices.Clip(*s), at, skip)
		}
	}
}

// Has reports whether code is among the reasons.
func (s Skips) Has(code Code) bool {
	return slices.ContainsFunc(s, func(skip Skip) bool { return skip.Code == code })
}

// Without returns the reasons that remain when codes are waived.
func (s Skips) Without(codes ...Code) Skips {
	return slices.DeleteFunc(slices.Clone(s), func(skip Skip) bool { return slices.Contains(codes, skip.Code) })
}
