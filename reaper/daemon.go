package reaper

import (
	"context"

	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/reaper/internal/daemon"
	"github.com/reaper/reaper/reaper/internal/model"
)

// DaemonOptions connect the daemon to whatever runs it.
type DaemonOptions struct {
	// DryRun decides and logs, and changes no pane and no record.
	DryRun  bool
	Version string
	Metrics *metrics.Metrics
	// Serving returns the address at which Metrics is served, or "".
	Serving    func() string
	Supervisor Supervisor
	// Reload brings new settings.
	Reload <-chan Settings
	// BrakeGuard is a command that calls GuardBrake. Without one there is no brake.
	BrakeGuard []string
}

// Supervisor is told how the daemon is doing.
type Supervisor daemon.Supervisor

// ErrRunning means that another daemon has the same state folder.
var ErrRunning = daemon.ErrRunning

// Run is the daemon. It returns once ctx is done and any park in flight has finished.
func (r *Reaper) Run(ctx context.Context, options DaemonOptions) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reload := make(chan model.Settings)
	go func() {
		var next chan<- model.Settings
		var settings Settings
		for {
			select {
			case settings = <-options.Reload:
				next = reload
			case next <- settings.core():
				next = nil
			case <-ctx.Done():
				return
			}
		}
	}()
	return daemon.Run(ctx, r.w, daemon.Options{
		DryRun: options.DryRun, Version: options.Version, Metrics: options.Metrics, Serving: options.Serving,
		Supervisor: options.Supervisor, Reload: reload, BrakeGuard: options.BrakeGuard,
	})
}
