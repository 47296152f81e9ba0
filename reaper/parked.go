package reaper

import (
	"github.com/reaper/reaper/pkg/card"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/shelve"
)

type (
	// ShelveOptions say how a session is put away.
	ShelveOptions model.ShelveOptions
	// ResumeOptions say how a session is brought back.
	ResumeOptions model.ResumeOptions
	// ShelvePlan is what Shelve would do.
	ShelvePlan = shelve.Plan
)

// Parked is a session on the shelf.
type Parked model.Parked

// Name is the session's title or, without one, its directory's name. It is safe to print.
func (p Parked) Name() string { return model.Parked(p).Name() }

// Aftermath returns what a park has to tell, the most pressing first.
func (p Parked) Aftermath() []string { return model.Parked(p).Aftermath() }

func parkedOf(p model.Parked, err error) (Parked, error) { return Parked(p), err }

func allParked(all []model.Parked) []Parked {
	return each(all, func(p model.Parked) Parked { return Parked(p) })
}

// Entry is a parked session with its card.
type Entry struct {
	Parked
	Card card.Card `json:"card"`
}

func entryOf(e model.Entry) Entry { return Entry{Parked(e.Parked), e.Card} }

// Depth says how much of a card a model writes again.
type Depth cards.Depth

// The depths.
const (
	NewTurns    = Depth(cards.NewTurns)    // brings the summary up to date, and makes no call if it is
	PreviewOnly = Depth(cards.PreviewOnly) // makes the preview again from the summary
	Everything  = Depth(cards.Everything)  // writes the summary again from the whole conversation
	NoModel     = Depth(cards.NoModel)     // renews only what costs nothing
)

// Imported is what Import did.
type Imported struct {
	Added []Parked
	// Known counts the sessions that were on the shelf already, or are running.
	Known int
	// Skipped says, for each line, file or session that was passed over, why.
	Skipped []string
}
