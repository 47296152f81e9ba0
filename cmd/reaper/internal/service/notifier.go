package service

import (
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/reaper/reaper/internal/plain"
)

// pingsPerTimeout is the most pings that are sent within one watchdog timeout.
const pingsPerTimeout = 10

// Notifier tells systemd how the daemon is doing. Elsewhere it does nothing.
// Its methods may be called concurrently.
type Notifier struct {
	pingGap time.Duration // 0 without a watchdog

	mu       sync.Mutex
	lastPing time.Time
}

// NewNotifier returns the notifier for this process.
func NewNotifier() *Notifier {
	timeout, _ := daemon.SdWatchdogEnabled(false) // a malformed value is no watchdog
	return &Notifier{pingGap: timeout / pingsPerTimeout}
}

// Ready says that start-up, or a reload whether good or bad, is over.
func (*Notifier) Ready() { notify(daemon.SdNotifyReady) }

// Reloading says that the settings are being read again. Ready must follow.
func (*Notifier) Reloading() { notify(daemon.SdNotifyReloading) }

// Stopping says that the daemon is on its way out.
func (*Notifier) Stopping() { notify(daemon.SdNotifyStopping) }

// Status sets the line that "systemctl status" shows.
func (*Notifier) Status(line string) { notify("STATUS=" + plain.Line(line)) }

// Progress feeds the watchdog. The loop calls it whenever it gets somewhere, and
// at least every 5 s; calling it more often costs next to nothing.
func (n *Notifier) Progress() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pingGap > 0 && time.Since(n.lastPing) >= n.pingGap {
		n.lastPing = time.Now()
		notify(daemon.SdNotifyWatchdog)
	}
}

// notify drops errors: systemd acts on silence, and parking must go on meanwhile.
func notify(state string) { _, _ = daemon.SdNotify(false, state) }
