package model

import (
	"cmp"
	"slices"
)

// Account is all the memory that agents hold, in bytes. Each process counts in one part.
type Account struct {
	Total int64 `json:"total_bytes"`
	// Parkable would be freed in a shortage, and Held would not.
	Parkable int64 `json:"parkable_bytes"`
	Held     int64 `json:"held_bytes"`
	// Background is what the agents' own daemons hold, with their workers and views.
	Background int64 `json:"background_bytes"`
	Orphaned   int64 `json:"orphaned_bytes"`

	// Reasons divides Parkable and Held by verdict.
	Reasons []Holding `json:"reasons"`
	// InBackground and Orphans are how many entries the last two parts have in their lists.
	InBackground int `json:"in_background"`
	Orphans      int `json:"orphans"`
}

// Reckon draws up the account of one survey. An agent that has lost its terminal is
// both a session and an orphan, and counts as the latter.
func Reckon(verdicts []*Verdict, orphans []Orphan) Account {
	a := Account{Orphans: len(orphans)}
	for _, o := range orphans {
		a.Orphaned += o.Memory
	}
	var ordinary []*Verdict
	for _, v := range verdicts {
		switch {
		case slices.ContainsFunc(orphans, func(o Orphan) bool { return o.Process.ID == v.Process }):
		case v.InBackground:
			a.InBackground, a.Background = a.InBackground+1, a.Background+v.Memory
		case len(v.Reasons) == 0:
			ordinary, a.Parkable = append(ordinary, v), a.Parkable+v.Memory
		default:
			ordinary, a.Held = append(ordinary, v), a.Held+v.Memory
		}
	}
	a.Reasons, a.Total = Holdings(ordinary), a.Parkable+a.Held+a.Background+a.Orphaned
	return a
}

// Eligible is the verdict on a session that nothing would keep from being parked in a shortage.
const Eligible = "eligible"

// Holding is the memory that is held for one reason.
type Holding struct {
	// Verdict is a skip code, or "eligible".
	Verdict  string `json:"verdict"`
	Sessions int    `json:"sessions"`
	Memory   int64  `json:"memory_bytes"`
}

// Holdings adds sessions up by their main reason, the largest sum first.
func Holdings(verdicts []*Verdict) []Holding {
	held := []Holding{}
	for _, v := range verdicts {
		reason := Eligible
		if len(v.Reasons) > 0 {
			reason = string(v.Reasons[0].Code)
		}
		i := slices.IndexFunc(held, func(h Holding) bool { return h.Verdict == reason })
		if i < 0 {
			i, held = len(held), append(held, Holding{Verdict: reason})
		}
		held[i].Sessions++
		held[i].Memory += v.Memory
	}
	slices.SortStableFunc(held, func(a, b Holding) int { return cmp.Compare(b.Memory, a.Memory) })
	return held
}
