package environ

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/internal/unwritable"
	"github.com/reaper/reaper/reaper/internal/secret"
)

var parked = []string{
	"PATH=/venv/bin:/bin", "TMUX_PANE=%1", "ANTHROPIC_API_KEY=MARK-1", "ANTHROPIC_BASE_URL=https://MARK.example.com",
	"ODD=MARK\xff\n=", "EMPTY=", "KUBECONFIG=/work/kube", "SAME=MARK-2", "EDITOR=ed token=MARK", "SSH_AUTH_SOCK=/old",
}

func TestRestore(t *testing.T) {
	present := []string{"TMUX_PANE=%2", "PATH=/bin", "ANTHROPIC_API_KEY=other", "SAME=MARK-2", "AWS_PROFILE=new"}
	e := Capture(parked, nil, nil)

	env, changed := e.Restore(present)
	if want := slices.Concat(parked[:1], present[:1], parked[2:9]); !slices.Equal(env, want) || changed != nil {
		t.Errorf("with its secrets, got %q and the changes %q", env, changed)
	}

	e.Secrets = nil
	env, changed = e.Restore(present)
	want := []string{"PATH=/venv/bin:/bin", "ANTHROPIC_API_KEY=other", "EMPTY=", "KUBECONFIG=/work/kube", "SAME=MARK-2", "TMUX_PANE=%2"}
	if !slices.Equal(env, want) || !slices.Equal(changed, []string{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ODD", "EDITOR"}) {
		t.Errorf("without its secrets, got %q and the changes %q", env, changed)
	}
	if got := Accounts(changed, nil); !slices.Equal(got, changed[:2]) {
		t.Errorf("the accounts are %q", got)
	}

	if env, _ = Capture(nil, nil, nil).Restore(present); !slices.Equal(env, present) {
		t.Errorf("for a process that could not be read, got %q", env)
	}
}

func TestNoSecretLasts(t *testing.T) {
	env := append([]string{"LC_GITHUB=MARK", "XDG_ACTIVATION_TOKEN=MARK"}, parked...)
	data, err := json.Marshal(Capture(env, secret.Values{"MARK"}, nil).Lasting)
	if err != nil || strings.Contains(string(data), "MARK") {
		t.Errorf("%s, %v", data, err)
	}
}

// privateServer starts a tmux server that ends with the test.
func privateServer(t *testing.T) (socket string, tmux func(...string) string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "env") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	socket = filepath.Join(dir, "s")
	tmux = func(args ...string) string {
		out, _ := exec.Command("tmux", append([]string{"-f", os.DevNull, "-S", socket}, args...)...).CombinedOutput()
		return string(out)
	}
	tmux("new-session", "-d", "cat")
	t.Cleanup(func() { tmux("kill-server"); _ = os.RemoveAll(dir) })
	return socket, tmux
}

func TestSecretsLastWhileEitherHomeDoes(t *testing.T) {
	socket, tmux := privateServer(t)
	store := Store{StateDir: t.TempDir(), RuntimeDir: t.TempDir()}
	// More than one of tmux's command lines can hold.
	e := Capture(append([]string{"BIG=" + strings.Repeat("x", 100_000)}, parked...), secret.Values{`{"a":"MARK"}`}, ReadAttributes(os.Getpid()))
	want := func(key string, e Environment) {
		t.Helper()
		got, err := store.Load(t.Context(), key)
		if diff := cmp.Diff(e, got); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%.2000s", key, err, diff)
		}
	}
	for _, key := range []string{"logout", "crash", "dropped"} {
		if err := store.Save(t.Context(), key, e, socket); err != nil {
			t.Fatal(err)
		}
	}
	if info, err := os.Stat(filepath.Join(store.RuntimeDir, "reaper", "crash")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the secrets' file is %v, %v", info, err)
	}
	if shown := tmux("show-environment", "-g"); strings.Contains(shown, hiddenName("")) {
		t.Error("a new pane would inherit the secrets")
	}

	if err := store.Forget(t.Context(), "dropped"); err != nil || strings.Contains(tmux("show-environment", "-gh"), "dropped") {
		t.Errorf("tmux still holds what was forgotten: %v", err)
	}
	if held, _ := os.ReadDir(filepath.Join(store.RuntimeDir, "reaper")); len(held) != 2 || len(store.Keys(time.Now().Add(time.Hour))) != 2 {
		t.Errorf("left %v", held)
	}

	if err := os.Remove(filepath.Join(store.RuntimeDir, "reaper", "logout")); err != nil {
		t.Fatal(err)
	}
	want("logout", e)
	tmux("kill-server")
	want("crash", e)
	want("logout", Environment{Lasting: e.Lasting})
}

func TestAFolderThatCannotBeWrittenIsToldAsSuch(t *testing.T) {
	err := Store{StateDir: "/sys/reaper"}.Save(t.Context(), "key", Capture(nil, nil, nil), "")
	if !errors.Is(err, unwritable.Err) {
		t.Errorf("got %v", err)
	}
}

func TestOutsideTmuxSecretsMustReachTheRuntimeDirectory(t *testing.T) {
	store := Store{StateDir: t.TempDir(), RuntimeDir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(store.RuntimeDir, "reaper"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := store.Save(t.Context(), "key", Capture(parked, nil, nil), ""); err == nil || store.Has("key") {
		t.Errorf("with one that takes no file, got %v", err)
	}
	store.RuntimeDir = filepath.Join(store.RuntimeDir, "gone")
	if err := store.Save(t.Context(), "key", Capture(parked, nil, nil), ""); err != nil {
		t.Errorf("with none, got %v", err)
	}
}
