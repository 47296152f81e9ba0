package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/reaper/reaper/cmd/reaper/internal/logging"
	"github.com/reaper/reaper/cmd/reaper/internal/service"
	"github.com/reaper/reaper/pkg/metrics"
	"github.com/reaper/reaper/reaper"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon in the foreground",
		Long: `Watch memory and idle time, and park sessions as the settings say. SIGHUP reads
the settings again. SIGTERM or Ctrl-C lets a park in flight finish.

"reaper service install" runs this in the background.`,
		Args: cobra.NoArgs,
	}
	dryRun := command.Flags().Bool("dry-run", false, "log what would be parked, and touch nothing")
	logFile := command.Flags().String("log-file", "", "log to `FILE`, which is kept small")
	verbose := command.Flags().BoolP("verbose", "v", false, "also log what is retried or passed over")
	command.RunE = a.do(func(ctx context.Context, _ []string) error {
		level := zap.InfoLevel
		if *verbose {
			level = zap.DebugLevel
		}
		log, err := logging.New(*logFile, level)
		if err != nil {
			return err
		}
		if err := a.runDaemon(ctx, log, *dryRun); err != nil {
			log.Error(err.Error())
			return silentError{err}
		}
		return nil
	})
	return command
}

func (a *app) runDaemon(ctx context.Context, log *zap.Logger, dryRun bool) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	if err := a.open(log); err != nil {
		return err
	}
	guard, err := a.guardCommand()
	if err != nil {
		return err
	}
	// The heap is a megabyte or two, so collecting it sooner costs next to nothing.
	debug.SetGCPercent(50)

	notifier := service.NewNotifier()
	context.AfterFunc(ctx, notifier.Stopping)
	server := &metricsServer{Metrics: metrics.New(buildVersion()), log: log.Sugar()}
	defer server.listen("")
	if !a.Daemon().Running {
		server.listen(a.config.MetricsListen)
	}

	reloads := make(chan reaper.Settings)
	go func() {
		for range hangUps {
			notifier.Reloading()
			if loaded, err := loadConfig(a.configPath, log); err != nil {
				log.Sugar().Errorf("keeping the old settings: %v", err)
			} else {
				server.listen(loaded.MetricsListen)
				reloads <- loaded.Settings
			}
			notifier.Ready()
		}
	}()
	return a.Run(ctx, reaper.DaemonOptions{
		DryRun: dryRun, Version: buildVersion(), Supervisor: notifier, Reload: reloads,
		Metrics: server.Metrics, Serving: server.address, BrakeGuard: guard,
	})
}

// metricsServer serves the metrics wherever the settings say at the time.
type metricsServer struct {
	*metrics.Metrics
	log *zap.SugaredLogger

	mu           sync.Mutex
	asked, bound string
	stop         func()
}

// listen moves the server to address, or stops it for "". A port that is taken is no reason to stop parking.
func (s *metricsServer) listen(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		if address == s.asked {
			return
		}
		s.stop()
	}
	if s.asked, s.bound, s.stop = address, "", nil; address == "" {
		return
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		s.log.Warnf("metrics are not served, and parking goes on: %v", err)
		return
	}
	s.bound, s.stop = listener.Addr().String(), s.Serve(listener)
	s.log.Infof("serving metrics at http://%s/metrics", s.bound)
}

func (s *metricsServer) address() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}
