package brake

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reaper/reaper/pkg/proctree"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/tmuxctl"
)

const (
	// listingLasts is how long a listing of a server's panes is current.
	listingLasts = 2 * time.Second
	// listingWait is how long a pause waits for tmux, which a build can starve for seconds.
	listingWait = 100 * time.Millisecond
)

// Listing is a tmux server's panes at one time.
type Listing struct {
	Server tmuxctl.Server
	Panes  []Pane
	At     time.Time
}

// Pane is a live pane. One that tmux has yet to list has only its Server and Root.
type Pane struct {
	tmuxctl.Ref
	Target string
	TTY    string
	// Root is the pid of its first process.
	Root    int
	OptsOut bool
}

// PanesOf returns each live pane once.
func PanesOf(listed []tmuxctl.Pane) (panes []Pane) {
	index := map[tmuxctl.Ref]int{}
	for _, p := range listed {
		if p.Dead {
			continue
		}
		// A pane is listed once for each session that it is in, and any of them can opt out.
		if _, seen := index[p.Ref]; !seen {
			index[p.Ref], panes = len(panes), append(panes, Pane{Ref: p.Ref, Target: p.Target, TTY: p.TTY, Root: p.PID})
		}
		if model.IsOff(p, model.BrakeOption) {
			panes[index[p.Ref]].OptsOut = true
		}
	}
	return panes
}

func (p Pane) listed() bool { return p.ID != "" }

// paneOf returns the pane that a child of the server is the root of, if it may be paused.
func (l Listing) paneOf(root proctree.Process) (pane Pane, allowed bool) {
	if i := slices.IndexFunc(l.Panes, func(p Pane) bool { return p.Root == root.PID }); i >= 0 {
		return l.Panes[i], !l.Panes[i].OptsOut
	}
	// A new pane opts out with its server. An older child that is not listed is a popup or a hook.
	isNew := root.TTY != 0 && root.Started.After(l.At.Add(-listingWait))
	return Pane{Ref: tmuxctl.Ref{Server: l.Server}, Root: root.PID}, isNew && slices.ContainsFunc(l.Panes, func(p Pane) bool { return !p.OptsOut })
}

// Lister lists the panes of the tmux server at a socket. It may be slow.
type Lister func(ctx context.Context, socket string) ([]tmuxctl.Pane, error)

// listings keeps the watched servers' panes. A build may be in a pane that is newer
// than the last survey, or that has opted out since, so the brake also asks for itself.
type listings struct {
	list   Lister
	asking sync.WaitGroup

	mu     sync.Mutex
	latest map[tmuxctl.Server]Listing
	// asked is when each question that is still open was put.
	asked map[tmuxctl.Server]time.Time
}

// watch sets the servers, and takes those of their listings that are news.
func (l *listings) watch(surveyed []Listing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := make(map[tmuxctl.Server]Listing, len(surveyed))
	for _, listing := range surveyed {
		if own := l.latest[listing.Server]; own.At.After(listing.At) {
			listing = own
		}
		latest[listing.Server] = listing
	}
	l.latest = latest
}

func (l *listings) of(server tmuxctl.Server) Listing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest[server]
}

// confirm has a pane's server asked again, in the background, before its listing
// is out of date. It reports whether an answer is still worth waiting for.
func (l *listings) confirm(ctx context.Context, pane Pane) (pending bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	age := time.Since(l.latest[pane.Server].At)
	if _, open := l.asked[pane.Server]; !open && (age >= listingLasts/2 || !pane.listed()) {
		l.asked[pane.Server] = time.Now()
		l.asking.Go(func() { l.ask(ctx, pane.Server) })
	}
	return (age >= listingLasts || !pane.listed()) && time.Since(l.asked[pane.Server]) < listingWait
}

func (l *listings) ask(ctx context.Context, server tmuxctl.Server) {
	began := time.Now()
	panes, err := l.list(ctx, server.Socket)
	if err != nil { // the survey reports that
		// The question stays open, so that no pause waits for such a server again at once.
		select {
		case <-ctx.Done():
		case <-time.After(listingLasts):
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.asked, server)
	if _, watched := l.latest[server]; watched && err == nil {
		l.latest[server] = Listing{server, PanesOf(panes), began}
	}
}
