package report

import (
	"context"
	"errors"
	"io/fs"

	"github.com/reaper/reaper/internal/plain"
	"github.com/reaper/reaper/pkg/shelf"
	"github.com/reaper/reaper/reaper/internal/cards"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/survey"
	"github.com/reaper/reaper/reaper/internal/world"
)

// Shelf returns the sessions that are waiting to be resumed, the last parked first,
// without their cards. The error may come with entries: it names records that are damaged.
func Shelf(ctx context.Context, w *world.World) ([]model.Entry, error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return nil, err
	}
	entries := make([]model.Entry, 0, len(v.Records))
	for _, parked := range standings(ctx, w, v) {
		if parked.State.Waiting() {
			entries = append(entries, model.Entry{Parked: parked})
		}
	}
	return entries, v.Problem()
}

// ReadCards gives entries the cards that are stored. One that is damaged, or has
// not been made yet, is empty.
func ReadCards(w *world.World, entries []model.Entry) {
	world.InParallel(entries, cards.ParallelReads, func(e *model.Entry) { e.Card, _ = w.Card(e.ID) })
}

// Show returns the session that query names, with its whole card.
func Show(ctx context.Context, w *world.World, query string) (model.Entry, error) {
	record, err := survey.FindRecord(ctx, w, query)
	if err != nil {
		return model.Entry{}, err
	}
	return model.Entry{Parked: model.Describe(record), Card: cards.Get(ctx, w, record)}, nil
}

// Screen returns what a session's pane showed before it was parked, safe to print.
func Screen(w *world.World, id string) (string, error) {
	screen, err := w.Store.Read(id, shelf.Screen)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("no screen was saved for this session")
	}
	return plain.Text(string(screen)), err
}

// Name is the ways to name one session.
type Name struct {
	Title string
	// Names are its id, its pane's target and id, its pid and its title, as far as it has them.
	Names []string
	Live  bool
}

// Names returns those of the sessions that are live or parked.
func Names(ctx context.Context, w *world.World) ([]Name, error) {
	v, err := survey.Quick(ctx, w)
	if err != nil {
		return nil, err
	}
	var all []Name
	for _, c := range v.Candidates() {
		names := c.Names()
		all = append(all, Name{Title: names[len(names)-1], Names: names, Live: c.Live != nil})
	}
	return all, nil
}
