package brake

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reaper/reaper/tmuxctl"
)

const (
	// listingLasts is how long a listing of the panes is current.
	listingLasts = 2 * time.Second
	// listingWait is how long a pause waits for tmux. It then goes by the listing before.
	listingWait = 300 * time.Millisecond
)

// paneList keeps the watched panes. A build may be in a pane that is newer than the
// last survey, or that has opted out since, so the brake asks for itself.
type paneList struct {
	asking sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*listing
}

type listing struct {
	panes []Pane
	// at is when the panes were listed, and asked when a question was put that is still open.
	at, asked time.Time
}

// refresh asks each server again, in the background, before its listing is out of
// date. It reports whether there is no answer that is worth waiting for.
func (l *paneList) refresh(ctx context.Context, machine Machine, sockets []string) (current bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, servers := time.Now(), make(map[string]*listing, len(sockets))
	current = true
	for _, socket := range sockets {
		server := l.servers[socket]
		if server == nil {
			server = &listing{}
		}
		servers[socket] = server
		if now.Sub(server.at) >= listingLasts/2 && server.asked.IsZero() {
			server.asked = now
			l.asking.Go(func() { l.ask(ctx, machine, socket, server) })
		}
		current = current && (now.Sub(server.at) < listingLasts || now.Sub(server.asked) >= listingWait)
	}
	l.servers = servers
	return current
}

func (l *paneList) ask(ctx context.Context, machine Machine, socket string, server *listing) {
	panes, err := machine.Panes(ctx, socket)
	l.mu.Lock()
	defer l.mu.Unlock()
	// The survey reports a server that fails.
	if server.at, server.asked = time.Now(), (time.Time{}); err == nil {
		server.panes = panes
	}
}

// without returns the panes, each once, less those that are spared.
func (l *paneList) without(spared []tmuxctl.Ref) (panes []Pane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, server := range l.servers {
		panes = append(panes, server.panes...)
	}
	panes = slices.DeleteFunc(panes, func(p Pane) bool { return slices.Contains(spared, p.Ref) })
	slices.SortStableFunc(panes, func(a, b Pane) int { return a.Root - b.Root })
	return slices.CompactFunc(panes, func(a, b Pane) bool { return a.Root == b.Root })
}

func (l *paneList) wait() { l.asking.Wait() }
