package scenario

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/testlab/internal/lab"
	"github.com/reaper/reaper/pkg/testlab/internal/mockapi"
)

// wantDelivered fails unless the model is sent text as exactly one prompt.
func wantDelivered(t *testing.T, a *lab.Agent, text string) {
	t.Helper()
	var last mockapi.Request
	a.Until("the model to get the message", func() bool {
		for _, last = range a.Requests() {
			if strings.HasSuffix(strings.TrimSpace(last.Prompt()), text) {
				return true
			}
		}
		return false
	})
	if n := last.Count(text); n != 1 {
		t.Errorf("the model was sent %.40q %d times", text, n)
	}
}

// wantKept fails unless a send failed for a reason, and kept its text.
func wantKept(t *testing.T, r lab.Result, why, text string) {
	t.Helper()
	wantRefusal(t, r, 1, why)
	_, path, _ := strings.Cut(strings.TrimSpace(r.Stderr), "the message is kept in ")
	if kept, err := os.ReadFile(path); err != nil || string(kept) != text+"\n" {
		t.Errorf("kept %.40q (%v), want %.40q", kept, err, text)
	}
}

func TestSendToAParkedSessionAndThenALiveOne(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)

	l.Reaper("send", a.SessionID[:8], mockapi.Say("Awake again.")).WantCode(0)
	wantDelivered(t, a, mockapi.Say("Awake again."))
	a.WaitFor("● Awake again.")

	for _, text := range []string{
		"two lines\nof `$text` #{pane_id};",
		`ends with \`,
		"look at @READ",
		strings.Repeat("日本語 wrapped ", 30) + "end",
		strings.Repeat("a line\n", 40) + "end",
		strings.Repeat("0123456789 ", 5000) + "end",
	} {
		l.RunWithInput("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")+"\r\n", "reaper", "send", a.ID).WantCode(0)
		wantDelivered(t, a, text)
	}
}

func TestRealSendOfTextThatNoScreenShowsExactly(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	for text, sent := range map[string]string{
		"cafe\u0301 soft\u00adhyphen 👍🏽 🇵🇱 1️⃣ end": "caf\u00e9 softhyphen 👍🏽 🇵🇱 1️⃣ end",
		"zero\u200bwidth \u202eturned\u202c":        "zerowidth turned",
		"🙏🏿":                                        "🙏🏿",
	} {
		l.Reaper("send", a.ID, text).WantCode(0)
		wantDelivered(t, a, sent)
	}
}

func TestStandinSendToAPaneThatHasBeenUsed(t *testing.T) {
	l := newLab(t)
	agents := startAll(l, inEachShell("claude")...)
	parkAll(l, agents...)
	for _, a := range agents {
		a.Keys("C-c")
		a.WaitPrompt()
		a.Run("cd /; echo $HOME.")
		a.WaitFor(l.Home + ".")
		a.WaitPrompt()
		l.Reaper("send", a.SessionID, "in place").WantCode(0)
		a.WantResumed()
	}

	a := agents[0]
	parkAll(l, a)
	a.Keys("C-u")
	a.Type("git sta")
	a.WaitFor("git sta")
	l.Reaper("send", a.SessionID, "elsewhere").WantCode(0)
	wantDelivered(t, a, "elsewhere")
	if line, mark := a.CommandLine(), a.Format("#{@reaper-parked}"); line != "git sta" || mark != "" {
		t.Errorf("the old pane holds %q, and is marked %q", line, mark)
	}
}

func TestSendTouchesNothingThatIsInUse(t *testing.T) {
	t.Parallel()
	for state, why := range map[lab.State]string{lab.Busy: "turn", lab.Draft: "unsent text", lab.Permission: "waiting for an answer"} {
		t.Run(string(state), func(t *testing.T) {
			l := newLab(t)
			a := l.Claude(lab.Launch{State: state})
			refused := l.Reaper("send", "--timeout", "1s", a.ID, "yes please")
			wantKept(t, refused, "was not ready", "yes please")
			wantRefusal(t, refused, 1, why)
			if screen := a.Screen(); strings.Contains(screen, "yes please") {
				t.Errorf("the text was typed:\n%s", screen)
			}

			waiting := l.StartReaper("send", a.ID, "after you")
			if state == lab.Draft {
				a.Keys("Enter")
				wantDelivered(t, a, lab.DraftText)
			} else {
				a.Until("the essay to begin", func() bool { return state != lab.Busy || strings.Contains(a.Screen(), "● ") })
				a.Keys("Escape")
			}
			waiting.Wait().WantCode(0)
			wantDelivered(t, a, "after you")
		})
	}
}

func TestStandinSendDoesNotEnterKeysThatHadYetToShow(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{State: lab.Fresh, Env: []string{"STANDIN_KEY_DELAY=1s"}})
	a.Type(lab.DraftText)
	l.Reaper("send", "--timeout", "1s", a.ID, "hello").WantCode(1)
	if box, _ := a.Box(); strings.TrimSpace(box) != lab.DraftText {
		t.Errorf("the box holds %q", box)
	}
	if n := len(a.Requests()); n != 0 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestStandinSendRefusesWhatIsNoMessage(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	for text, why := range map[string]string{
		"/clear": "as a command", "!rm x": "as a command", "exit": "exit command", "a\x1b[201~b": "control character",
		"caf\xe9": "not UTF-8", strings.Repeat("x", 64<<10+1): "longer than 64 KiB",
	} {
		wantKept(t, l.RunWithInput(text, "reaper", "send", a.ID), why, text)
	}
	wantKept(t, l.Reaper("send", "nobody", "hello"), "no session matches", "hello")
	if n := len(a.Requests()); n != 1 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestTwoSendsAtOnceToASessionWithNoWindow(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	parkAll(l, a)
	a.Kill()
	first, second := l.StartReaper("send", a.SessionID, "the first message"), l.StartReaper("send", a.SessionID, "the second message")
	first.Wait().WantCode(0)
	second.Wait().WantCode(0)

	live := l.List().Sessions
	if len(live) != 1 {
		t.Fatalf("%d sessions are running", len(live))
	}
	a.Pane = l.Pane(live[0].Pane)
	wantDelivered(t, a, "the first message")
	wantDelivered(t, a, "the second message")
}

func TestStandinSendWaitsOutAPark(t *testing.T) {
	l := newLab(t)
	a := l.Claude(lab.Launch{})
	sending := make(chan *lab.Process, 1)
	l.At("exited", func(lab.Step) { sending <- l.StartReaper("send", a.SessionID, "not so fast") })
	l.ParkNow("--idle", "0").WantCode(0)
	(<-sending).Wait().WantCode(0)
	wantDelivered(t, a, "not so fast")
}

// BenchmarkSend sets a send to a parked session against the time from Enter to the input box.
func BenchmarkSend(b *testing.B) {
	l := lab.New(b)
	l.Set("survey.cpu_quiet", "60s")
	a := l.Claude(lab.Launch{})
	var starting, sending time.Duration
	for b.Loop() {
		parkAll(l, a)
		began := time.Now()
		a.Keys("Enter")
		a.Until("the input box", func() bool { _, ok := a.Box(); return ok })
		starting += time.Since(began)
		a.WantResumed()

		parkAll(l, a)
		began = time.Now()
		l.Reaper("send", a.ID, "hello").WantCode(0)
		sending += time.Since(began)
		a.Until("the answer", func() bool { return !strings.Contains(a.Screen(), "esc to interrupt") })
		a.WantResumed()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(starting.Seconds()/float64(b.N), "s/start")
	b.ReportMetric(sending.Seconds()/float64(b.N), "s/send")
}
