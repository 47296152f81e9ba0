package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

// script is the launchctl calls that a test expects, in order. One that starts with ! fails.
type script struct {
	t     *testing.T
	calls []string
	// onBootstrap stands for whatever the daemon does as it starts.
	onBootstrap func()
}

// scripted returns a launchd that must make exactly these calls.
func scripted(t *testing.T, calls []string) (*launchd, *script) {
	t.Helper()
	s := &script{t: t, calls: calls, onBootstrap: func() {}}
	t.Cleanup(func() {
		if len(s.calls) > 0 {
			t.Errorf("never called: %q", s.calls)
		}
	})
	return newLaunchd(filepath.Join(t.TempDir(), "<Tom & Jo's>"), 501, s.run), s
}

func (s *script) run(_ context.Context, _ string, args ...string) (string, error) {
	if args[0] == "bootstrap" {
		if _, err := os.Stat(args[2]); err != nil {
			s.t.Error(err)
		}
		args = args[:2]
		s.onBootstrap()
	}
	got := strings.Join(args, " ")
	if len(s.calls) == 0 || strings.TrimPrefix(s.calls[0], "!") != got {
		s.t.Fatalf("called %q; still expected: %q", got, s.calls)
	}
	fails := s.calls[0] != got
	if s.calls = s.calls[1:]; fails {
		return "", errors.New("launchctl said no")
	}
	return "", nil
}

var (
	notLoaded    = []string{"!print gui/501/reaper", "!print user/501/reaper"}
	untilStarted = slices.Concat([]string{"print gui/501"}, notLoaded, []string{"enable gui/501/reaper"})
)

type plist struct {
	// Arrays holds the arguments, and then the session types.
	Arrays  []string `xml:"dict>array>string"`
	Names   []string `xml:"dict>dict>key"`
	Values  []string `xml:"dict>dict>string"`
	Strings []string `xml:"dict>string"`
}

func readPlist(t *testing.T, l *launchd) (p plist) {
	t.Helper()
	text, err := os.ReadFile(l.plist)
	must(t, err)
	must(t, xml.Unmarshal(text, &p))
	return p
}

func TestLaunchdInstallThenUninstall(t *testing.T) {
	calls := slices.Concat(untilStarted, []string{
		"bootstrap gui/501", "kill 28 gui/501/reaper",
		"kill 28 gui/501/reaper",
		"print gui/501/reaper", "bootout gui/501/reaper",
	}, notLoaded)
	synctest.Test(t, func(t *testing.T) {
		l, _ := scripted(t, calls)
		const odd = `/a b/<&>"'$%]]>{{.}}`
		must(t, l.Install(t.Context(), Options{Executable: odd, DryRun: true, Environ: []string{"PATH=" + odd, "TOKEN=secret"}}))
		want := plist{
			Arrays:  []string{odd, "run", "--dry-run", "--log-file", l.log, "Aqua"},
			Names:   []string{"PATH", "SuccessfulExit"},
			Values:  []string{odd},
			Strings: []string{label, "Interactive", l.log},
		}
		if diff := cmp.Diff(want, readPlist(t, l)); diff != "" {
			t.Error(diff)
		}
		wantState(t, l, "running")

		must(t, l.Uninstall(t.Context()))
		wantState(t, l, "not installed")
		must(t, l.Uninstall(t.Context()))
	})
}

func TestLaunchdUpgradeWaitsForTheOldJob(t *testing.T) {
	calls := []string{
		"print gui/501",
		"print gui/501/reaper", "!bootout gui/501/reaper", "print gui/501/reaper", "print gui/501/reaper", "!print gui/501/reaper",
		"!print user/501/reaper",
		"enable gui/501/reaper", "!bootstrap gui/501", "!bootstrap gui/501", "bootstrap gui/501",
		"kill 28 gui/501/reaper",
	}
	synctest.Test(t, func(t *testing.T) {
		l, _ := scripted(t, calls)
		must(t, l.Install(t.Context(), Options{Executable: "/reaper"}))
	})
}

func TestLaunchdWithoutADesktop(t *testing.T) {
	calls := slices.Concat([]string{"!print gui/501"}, notLoaded,
		[]string{"enable user/501/reaper", "bootstrap user/501", "kill 28 user/501/reaper"})
	synctest.Test(t, func(t *testing.T) {
		l, _ := scripted(t, calls)
		must(t, l.Install(t.Context(), Options{Executable: "/reaper"}))
		if got := readPlist(t, l).Arrays; !slices.Equal(got[len(got)-2:], []string{"Aqua", "Background"}) {
			t.Errorf("it would not load both now and after a reboot: %q", got)
		}
	})
}

func TestLaunchdFailedStartShowsOnlyTheNewLog(t *testing.T) {
	calls := slices.Concat(untilStarted, []string{
		"bootstrap gui/501", "!kill 28 gui/501/reaper", "print gui/501/reaper", "bootout gui/501/reaper",
	}, notLoaded)
	synctest.Test(t, func(t *testing.T) {
		l, s := scripted(t, calls)
		must(t, writeFile(l.log, "last week\n"))
		s.onBootstrap = func() { must(t, writeFile(l.log, "last week\nbad settings\n")) }
		err := l.Install(t.Context(), Options{Executable: "/reaper"})
		if want := "its log ends:\n  bad settings"; !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %q, want it to end in %q", err, want)
		}
	})
}

func TestLaunchdGivesUpOnBootstrap(t *testing.T) {
	calls := slices.Concat(untilStarted, slices.Repeat([]string{"!bootstrap gui/501"}, bootstrapAttempts), notLoaded)
	synctest.Test(t, func(t *testing.T) {
		l, _ := scripted(t, calls)
		if err := l.Install(t.Context(), Options{Executable: "/reaper"}); !strings.Contains(fmt.Sprint(err), "launchctl said no") {
			t.Errorf("got %v", err)
		}
	})
}

func TestLaunchdKeepsThePlistOfAJobThatWillNotStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLaunchd(t.TempDir(), 501, func(ctx context.Context, _ string, _ ...string) (string, error) { return "", ctx.Err() })
		must(t, writeFile(l.plist, ""))
		if err := l.Uninstall(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantState(t, l, "running")
	})
}
