package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"github.com/google/go-cmp/cmp"

	contrib "github.com/reaper/reaper/contrib/systemd"
)

// fakeSystemd is a user manager that knows one unit, and only as of its last reload.
type fakeSystemd struct {
	unitDir, packagedUnit string
	badSettings           bool

	fragment, dropIn  string // as loaded
	enabled           bool
	active, sub, with string // with is the drop-in of the running daemon
}

func newSystemd(t *testing.T) (*systemd, *fakeSystemd) {
	t.Helper()
	fake := &fakeSystemd{
		unitDir:      filepath.Join(t.TempDir(), `the "manager's" café`, "systemd/user"),
		packagedUnit: filepath.Join(t.TempDir(), unitName),
		active:       "inactive",
	}
	return &systemd{
		home:         t.TempDir(),
		packagedUnit: fake.packagedUnit,
		connect:      func(context.Context) (bus, error) { return fake, nil },
		run: func(_ context.Context, name string, _ ...string) (string, error) {
			return "from " + name + "\x1b[2J", nil
		},
	}, fake
}

func (f *fakeSystemd) onDisk() string {
	for _, path := range []string{filepath.Join(f.unitDir, unitName), f.packagedUnit} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func (f *fakeSystemd) GetManagerProperty(string) (string, error) {
	return dbus.MakeVariant([]string{f.unitDir + ".control", "/run/user/1/systemd/user.control", f.unitDir}).String(), nil
}

func (f *fakeSystemd) GetUnitPropertiesContext(context.Context, string) (map[string]any, error) {
	state := map[bool]string{true: "enabled", false: "disabled"}[f.enabled]
	return map[string]any{"ActiveState": f.active, "SubState": f.sub, "UnitFileState": state, "FragmentPath": f.fragment}, nil
}

func (f *fakeSystemd) GetUnitTypePropertiesContext(context.Context, string, string) (map[string]any, error) {
	return map[string]any{"StatusText": "Watching.", "Result": "exit-code", "ExecMainCode": int32(1), "ExecMainStatus": int32(2)}, nil
}

func (f *fakeSystemd) ReloadContext(context.Context) error {
	text, _ := os.ReadFile(filepath.Join(f.unitDir, dropInName))
	f.fragment, f.dropIn = f.onDisk(), string(text)
	return nil
}

func (f *fakeSystemd) setEnabled(enabled bool) error {
	if f.onDisk() == "" {
		return fs.ErrNotExist
	}
	f.enabled = enabled
	return nil
}

func (f *fakeSystemd) EnableUnitFilesContext(context.Context, []string, bool, bool) (bool, []sdbus.EnableUnitFileChange, error) {
	return true, nil, f.setEnabled(true)
}

func (f *fakeSystemd) DisableUnitFilesContext(context.Context, []string, bool) ([]sdbus.DisableUnitFileChange, error) {
	return nil, f.setEnabled(false)
}

func (f *fakeSystemd) ResetFailedUnitContext(context.Context, string) error {
	return errors.New("not loaded")
}

func (f *fakeSystemd) job(result chan<- string, outcome, active string) (int, error) {
	if f.fragment == "" {
		return 0, fs.ErrNotExist
	}
	f.active, f.with = active, f.dropIn
	result <- outcome
	return 1, nil
}

func (f *fakeSystemd) RestartUnitContext(_ context.Context, _, _ string, result chan<- string) (int, error) {
	if f.badSettings {
		return f.job(result, "failed", "failed")
	}
	return f.job(result, "done", "active")
}

func (f *fakeSystemd) StopUnitContext(_ context.Context, _, _ string, result chan<- string) (int, error) {
	return f.job(result, "done", "inactive")
}

func (*fakeSystemd) Close() {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantState(t *testing.T, m Manager, want string) Status {
	t.Helper()
	status, err := m.Status(t.Context())
	if err != nil || status.State != want || status.Running != (want == "running") || status.Installed == (want == "not installed") {
		t.Fatalf("the status is %+v, %v; want %s", status, err, want)
	}
	return status
}

func TestSystemdInstallUpgradeUninstall(t *testing.T) {
	s, fake := newSystemd(t)
	must(t, s.Uninstall(t.Context()))
	wantState(t, s, "not installed")

	must(t, s.Install(t.Context(), Options{Executable: "/bin/reaper", DryRun: true}))
	status := wantState(t, s, "running")
	if unit, _ := os.ReadFile(status.Path); string(unit) != contrib.Unit || status.Line != "Watching." {
		t.Errorf("the status is %+v, and the unit:\n%s", status, unit)
	}

	forPanes := filepath.Join(fake.unitDir, paneDropInName)
	if _, err := os.Stat(forPanes); err == nil {
		t.Error("a service that only observes changed tmux's scopes")
	}

	must(t, s.Install(t.Context(), Options{Executable: "/new/reaper"}))
	if text, _ := os.ReadFile(forPanes); !strings.HasSuffix(string(text), "[Scope]\nOOMPolicy=continue\n") {
		t.Errorf("tmux's scopes get %q", text)
	}
	if !strings.Contains(fake.with, "\nExecStart=\"/new/reaper\" \"run\"\n") {
		t.Errorf("after an upgrade the daemon runs with:\n%s", fake.with)
	}

	override := filepath.Join(fake.unitDir, unitName+".d/override.conf")
	must(t, os.WriteFile(override, nil, 0o600))
	must(t, s.Uninstall(t.Context()))
	wantState(t, s, "not installed")
	if left, _ := filepath.Glob(filepath.Join(fake.unitDir, "*", "*")); !cmp.Equal(left, []string{override}) || fake.fragment != "" {
		t.Errorf("left behind: %q, and the unit %q", left, fake.fragment)
	}
}

func TestSystemdGivesScopesBackWhenItOnlyObserves(t *testing.T) {
	s, fake := newSystemd(t)
	must(t, s.Install(t.Context(), Options{Executable: "/bin/reaper"}))
	must(t, s.Install(t.Context(), Options{Executable: "/bin/reaper", DryRun: true}))
	if _, err := os.Stat(filepath.Join(fake.unitDir, filepath.Dir(paneDropInName))); err == nil {
		t.Error("the drop-in for tmux's scopes is still there")
	}
}

func TestSystemdPrefersThePackagesUnit(t *testing.T) {
	s, fake := newSystemd(t)
	must(t, os.WriteFile(fake.packagedUnit, []byte("# an older release's"), 0o600))
	must(t, s.Install(t.Context(), Options{Executable: "/home/reaper"}))
	if wantState(t, s, "running").Path == fake.packagedUnit {
		t.Error("another release's unit is in use")
	}
	must(t, os.WriteFile(fake.packagedUnit, []byte(contrib.Unit), 0o600))
	must(t, s.Install(t.Context(), Options{Executable: "/usr/bin/reaper"}))
	if wantState(t, s, "running").Path != fake.packagedUnit {
		t.Error("a copy hides the package's unit")
	}
	must(t, s.Uninstall(t.Context()))
	wantState(t, s, "not installed")
}

func TestSystemdFailedStartSaysWhy(t *testing.T) {
	s, fake := newSystemd(t)
	fake.badSettings = true
	err := s.Install(t.Context(), Options{Executable: "/bin/reaper"})
	if want := "failed (exit code 2); its log ends:\n  from journalctl"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %q, want it to end in %q", err, want)
	}
	wantState(t, s, "stopped")
}

func TestNoSystemd(t *testing.T) {
	for _, runtimeDir := range []string{"", t.TempDir()} {
		t.Setenv("XDG_RUNTIME_DIR", runtimeDir)
		if _, err := detectSystemd(t.TempDir()); !errors.Is(err, ErrNoManager) {
			t.Errorf("XDG_RUNTIME_DIR=%q gives %v", runtimeDir, err)
		}
	}
}

func TestLinger(t *testing.T) {
	answer, denied := "no", errors.New("access denied")
	s := &systemd{run: func(_ context.Context, _ string, args ...string) (string, error) {
		if args[0] == "enable-linger" {
			return "", denied
		}
		return answer, nil
	}}
	for _, answer = range []string{"no", "yes"} {
		if got, err := s.Linger(t.Context()); got != (answer == "yes") || err != nil {
			t.Errorf("Linger=%s gives %v, %v", answer, got, err)
		}
	}
	if err := s.EnableLinger(t.Context()); !errors.Is(err, denied) || !strings.Contains(err.Error(), "sudo "+LingerCommand) {
		t.Errorf("a refusal gives %v", err)
	}
}

func TestProgramsGetOurInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	must(t, writeFile(path, "typed"))
	input, err := os.Open(path)
	must(t, err)
	defer input.Close()
	defer func(ours *os.File) { os.Stdin = ours }(os.Stdin)
	os.Stdin = input
	if got, err := runProgram(t.Context(), "cat"); got != "typed" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDropInKeepsTextAsText(t *testing.T) {
	c, err := Options{
		Executable: `/it's 100%/reaper`,
		ConfigPath: `/a "b"\ $HOME ${X} %h.toml`,
		Environ:    []string{"ANTHROPIC_API_KEY=secret", "PATH=/a b:.::bin:/$c", `XDG_STATE_HOME=/%h/"s"\`, "TMUX_TMPDIR="},
	}.command()
	must(t, err)
	_, got, _ := strings.Cut(dropIn(c), "\n")
	want := `[Service]
ExecStart=
ExecStart="/bin/sh" "-c" "exec \"$$@\"" "sh" "/it's 100%%/reaper" "run" "--config" "/a \"b\"\\ $$HOME $${X} %%h.toml"
ExecStopPost=
ExecStopPost=-"/bin/sh" "-c" "exec \"$$@\"" "sh" "/it's 100%%/reaper" "brake-release"
UnsetEnvironment=HOME
Environment="PATH=/a b:/$c"
UnsetEnvironment=SHELL
UnsetEnvironment=TMUX_TMPDIR
UnsetEnvironment=CC_PARK_OWNER
UnsetEnvironment=XDG_CONFIG_HOME
UnsetEnvironment=XDG_DATA_HOME
Environment="XDG_STATE_HOME=/%%h/\"s\"\\"
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLineBreaksAreRefused(t *testing.T) {
	for _, o := range []Options{
		{Executable: "/a\nb"},
		{Executable: "/a", ConfigPath: "/\xff"},
		{Executable: "/a", Environ: []string{"CC_PARK_OWNER=x\nExecStartPre=/bin/false"}},
	} {
		if _, err := o.command(); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

func TestUnitHasNoUserNamespace(t *testing.T) {
	blinding := regexp.MustCompile(`(?m)^(Protect|Private|Read(Write|Only)Paths|CapabilityBoundingSet).*`)
	if lines := blinding.FindAllString(contrib.Unit, -1); lines != nil {
		t.Errorf("these would hide sessions from the daemon: %q", lines)
	}
}

func TestUnitLetsNodeRun(t *testing.T) {
	if strings.Contains(contrib.Unit, "\nMemoryDenyWriteExecute=") {
		t.Error("Drover would crash as it compiles its JavaScript")
	}
	if !strings.Contains(contrib.Unit, "\nSystemCallErrorNumber=EPERM\n") {
		t.Error("a call outside the filter would kill its process")
	}
}
