package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	contrib "github.com/reaper/reaper/contrib/systemd"
	"github.com/reaper/reaper/internal/bounded"
)

const (
	unitName = "reaper.service"
	// dropInName sorts before the override.conf of "systemctl edit", so that the user's wins.
	dropInName     = unitName + ".d/10-install.conf"
	paneDropInName = "tmux-spawn-.scope.d/10-reaper.conf"
	// exitedItself is CLD_EXITED, as opposed to an end by a signal.
	exitedItself = 1
)

type systemd struct {
	home string
	// packagedUnit is where the .deb and the .rpm put the unit.
	packagedUnit string
	connect      func(context.Context) (bus, error)
	run          runner
}

func detectSystemd(home string) (Manager, error) {
	runtimeDir := os.Getenv("XDG_RUNTIME_DIR")
	if !filepath.IsAbs(runtimeDir) {
		return nil, fmt.Errorf("%w (XDG_RUNTIME_DIR is not set, as in a container or after su)", ErrNoManager)
	}
	if _, err := os.Stat(privateSocket(runtimeDir)); err != nil {
		return nil, fmt.Errorf("%w (systemd is not running for this user)", ErrNoManager)
	}
	return &systemd{
		home:         home,
		packagedUnit: "/usr/lib/systemd/user/" + unitName,
		connect:      func(ctx context.Context) (bus, error) { return connect(ctx, runtimeDir) },
		run:          runProgram,
	}, nil
}

func (*systemd) Name() string { return "systemd" }

// session runs do with a connection that lasts at most timeout.
func (s *systemd) session(ctx context.Context, timeout time.Duration, do func(context.Context, bus) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	b, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer b.Close()
	return do(ctx, b)
}

func (s *systemd) Install(ctx context.Context, o Options) error {
	c, err := o.command()
	if err != nil {
		return err
	}
	return s.session(ctx, changeTimeout, func(ctx context.Context, b bus) error {
		if err := s.writeUnit(b, c); err != nil {
			return fmt.Errorf("write %s: %w", unitName, err)
		}
		if err := s.protectPanes(b, o); err != nil {
			return fmt.Errorf("write %s: %w", paneDropInName, err)
		}
		if _, _, err := b.EnableUnitFilesContext(ctx, []string{unitName}, false, true); err != nil {
			return fmt.Errorf("enable %s: %w", unitName, err)
		}
		if err := b.ReloadContext(ctx); err != nil {
			return fmt.Errorf("reload systemd: %w", err)
		}
		return s.restart(ctx, b)
	})
}

// unitDir asks the manager where the user's units go. It started before any
// shell did, so the shell's XDG_CONFIG_HOME says nothing about that.
func (s *systemd) unitDir(b bus) (string, error) {
	dirs, err := unitPath(b)
	if err != nil {
		return "", fmt.Errorf("ask systemd where units go: %w", err)
	}
	// Beside the user's folder, and first in the path, is that of "systemctl set-property".
	if len(dirs) > 0 && strings.HasSuffix(dirs[0], "/systemd/user.control") && !strings.HasPrefix(dirs[0], "/run/") {
		return strings.TrimSuffix(dirs[0], ".control"), nil
	}
	return filepath.Join(s.home, ".config/systemd/user"), nil
}

func (s *systemd) writeUnit(b bus, c command) error {
	dir, err := s.unitDir(b)
	if err != nil {
		return err
	}
	if err := writeFile(filepath.Join(dir, dropInName), dropIn(c)); err != nil {
		return err
	}
	// A copy of the package's unit would hide the package's later upgrades.
	if packaged, err := bounded.ReadFile(s.packagedUnit, bounded.Small); err == nil && string(packaged) == contrib.Unit {
		return removeFile(filepath.Join(dir, unitName))
	}
	return writeFile(filepath.Join(dir, unitName), contrib.Unit)
}

func (s *systemd) protectPanes(b bus, o Options) error {
	dir, err := s.unitDir(b)
	switch {
	case err != nil:
		return err
	case o.DryRun: // an earlier install may have written it
		return removeDropIn(filepath.Join(dir, paneDropInName))
	}
	return writeFile(filepath.Join(dir, paneDropInName), paneDropIn)
}

func removeDropIn(path string) error {
	err := removeFile(path)
	_ = os.Remove(filepath.Dir(path)) // stays if it holds the user's own drop-ins
	return err
}

// restart returns once the daemon has said that it is ready, as the unit is of Type=notify.
func (s *systemd) restart(ctx context.Context, b bus) error {
	// This lifts a limit on starts. It fails for a unit that is not loaded, and so has none.
	_ = b.ResetFailedUnitContext(ctx, unitName)
	began := time.Now()
	cause := runJob(ctx, b.RestartUnitContext)
	if cause == nil {
		return nil
	}
	if status, err := readStatus(ctx, b); err == nil {
		cause = fmt.Errorf("%w, and the unit is %s", cause, status.State)
	}
	// Left to retry, it could begin to park long after the user was told that it failed.
	cause = errors.Join(cause, runJob(ctx, b.StopUnitContext))
	// Not every user may read the journal; the cause then stands alone.
	log, _ := s.run(ctx, "journalctl", "--user-unit", unitName, "--since", fmt.Sprint("@", began.Unix()),
		"--lines", strconv.Itoa(logLines), "--output", "cat", "--quiet", "--no-pager")
	return startError(cause, log)
}

func (s *systemd) Uninstall(ctx context.Context) error {
	return s.session(ctx, changeTimeout, func(ctx context.Context, b bus) error {
		if err := stopAndDisable(ctx, b); err != nil {
			return err
		}
		dir, err := s.unitDir(b)
		if err != nil {
			return err
		}
		if err := removeFile(filepath.Join(dir, unitName)); err != nil {
			return err
		}
		for _, name := range []string{dropInName, paneDropInName} {
			if err := removeDropIn(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return b.ReloadContext(ctx)
	})
}

func stopAndDisable(ctx context.Context, b bus) error {
	status, err := readStatus(ctx, b)
	if err != nil {
		return err
	}
	if status.Path != "" || status.Running {
		if err := runJob(ctx, b.StopUnitContext); err != nil {
			return fmt.Errorf("stop %s: %w", unitName, err)
		}
		_ = b.ResetFailedUnitContext(ctx, unitName) // fails if there is no failure to forget
	}
	if status.Installed {
		if _, err := b.DisableUnitFilesContext(ctx, []string{unitName}, false); err != nil {
			return fmt.Errorf("disable %s: %w", unitName, err)
		}
	}
	return nil
}

func (s *systemd) Status(ctx context.Context) (status Status, err error) {
	err = s.session(ctx, queryTimeout, func(ctx context.Context, b bus) error {
		status, err = readStatus(ctx, b)
		return err
	})
	return status, err
}

func readStatus(ctx context.Context, b bus) (Status, error) {
	unit, err := b.GetUnitPropertiesContext(ctx, unitName)
	if err != nil {
		return Status{}, fmt.Errorf("ask systemd about %s: %w", unitName, err)
	}
	service, err := b.GetUnitTypePropertiesContext(ctx, unitName, "Service")
	if err != nil {
		return Status{}, fmt.Errorf("ask systemd about %s: %w", unitName, err)
	}
	active := property[string](unit, "ActiveState")
	status := Status{
		Installed:  property[string](unit, "UnitFileState") == "enabled",
		Running:    active == "active" || active == "reloading",
		Path:       property[string](unit, "FragmentPath"),
		LogCommand: "journalctl --user-unit reaper",
	}
	switch {
	case status.Running:
		status.State, status.Line = "running", property[string](service, "StatusText")
	case active == "failed":
		status.State = "failed (" + failure(service) + ")"
	case property[string](unit, "SubState") == "auto-restart":
		status.State = "waiting to restart (" + failure(service) + ")"
	case active != "inactive":
		status.State = active
	case status.Installed:
		status.State = "stopped"
	default:
		status.State = "not installed"
	}
	return status, nil
}

func failure(service map[string]any) string {
	result := property[string](service, "Result")
	if result == "exit-code" && property[int32](service, "ExecMainCode") == exitedItself {
		return fmt.Sprint("exit code ", property[int32](service, "ExecMainStatus"))
	}
	return result
}

func (s *systemd) Linger(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := s.run(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value")
	return answer == "yes", err
}

// EnableLinger runs loginctl, which unlike a D-Bus call can ask for a password on the terminal.
func (s *systemd) EnableLinger(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	uid := strconv.Itoa(os.Getuid())
	if _, err := s.run(ctx, "loginctl", "enable-linger", uid); err != nil {
		return fmt.Errorf("%w; an administrator can run: sudo %s %s", err, LingerCommand, uid)
	}
	return nil
}
