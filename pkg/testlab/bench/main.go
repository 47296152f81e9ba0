// Bench measures the production binary against its targets, on Linux.
// docs/performance.md gives the method for each row.
//
//	make bench
//	make bench BENCHFLAGS='-only gate,list'
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
)

// experiment gives one or more rows of the table.
type experiment struct {
	name       string
	realAgents bool
	run        func(*bench)
}

var experiments = []experiment{
	{"react", false, (*bench).reaction},
	{"brake", false, (*bench).brake},
	{"disturbed", false, (*bench).disturbedReaction},
	{"one", true, (*bench).onePark},
	{"bulk", true, (*bench).bulkPark},
	{"list", false, (*bench).list},
	{"status", false, (*bench).status},
	{"scale", false, (*bench).scale},
	{"transcript", false, (*bench).transcript},
	{"rest", false, (*bench).rest},
	{"gate", false, (*bench).gate},
	{"exec", false, (*bench).exec},
}

// experimentVar makes this program run one experiment. Each needs a process of
// its own, since a process has either the stand-in or the real agents.
const experimentVar = "REAPER_LAB_EXPERIMENT"

func main() {
	log.SetFlags(0)
	var names []string
	for _, e := range experiments {
		if e.name == os.Getenv(experimentVar) {
			if err := lab.Run(func(t lab.T) { e.run(&bench{t}) }); err != nil {
				log.Fatal(err)
			}
			return
		}
		names = append(names, e.name)
	}

	only := flag.String("only", strings.Join(names, ","), "the experiments to run")
	flag.Parse()
	var chosen []experiment
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			log.Fatalf("there is no experiment %q; choose from %s", name, strings.Join(names, ", "))
		}
		if experiments[i].realAgents && !lab.Real() {
			log.Fatalf("%s needs the real agents, which make bench installs", name)
		}
		chosen = append(chosen, experiments[i])
	}
	if err := measure(chosen); err != nil {
		log.Fatal(err)
	}
}

// measure prints the table, and fails if an experiment did or a target was missed.
func measure(chosen []experiment) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	bin, err := os.MkdirTemp("", "bench-bin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin) //nolint:errcheck // it is a temporary folder
	if err := build(ctx, bin); err != nil {
		return err
	}

	var rows []row
	var errs []error
	for _, e := range chosen {
		start := time.Now()
		found, err := e.runApart(ctx, bin)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", e.name, err))
		}
		if rows = append(rows, found...); ctx.Err() != nil {
			break
		}
		log.Printf("%s took %v; load average %s", e.name, time.Since(start).Round(time.Second), loadAverage())
	}
	if slices.ContainsFunc(rows, func(r row) bool { return !r.Met }) {
		errs = append(errs, errors.New("a target was missed"))
	}
	return errors.Join(printTable(rows), errors.Join(errs...))
}

// build makes reaper as make build does, without test hooks, and the lab's programs beside it.
func build(ctx context.Context, bin string) error {
	reaper := filepath.Join(bin, "reaper")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", reaper, "github.com/reaper/reaper/cmd/reaper")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := errors.Join(cmd.Run(), os.Setenv("REAPER_LAB_REAPER", reaper)); err != nil {
		return fmt.Errorf("building reaper: %w", err)
	}
	return lab.Build(bin)
}

func (e experiment) runApart(ctx context.Context, bin string) (rows []row, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it cleans up
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), experimentVar+"="+e.name, "REAPER_LAB_BIN="+bin)
	if !e.realAgents {
		cmd.Env = append(cmd.Env, "REAPER_LAB_AGENTS=")
	}
	out, err := cmd.Output()
	for line := range bytes.Lines(out) {
		var r row
		err = errors.Join(err, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows, err
}

func loadAverage() string {
	text, _ := os.ReadFile("/proc/loadavg") // it is only for the reader
	minute, _, _ := strings.Cut(string(text), " ")
	return minute
}
