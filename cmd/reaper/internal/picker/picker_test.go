package picker

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
)

var now = time.Date(2026, 10, 26, 12, 0, 0, 0, time.UTC)

func gives(text string) func() (string, error) { return func() (string, error) { return text, nil } }

func numbered(prefix string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, "%s %d.\n", prefix, i+1)
	}
	return out.String()
}

func sessions() []Item {
	return []Item{
		{
			ID: "aaaa1111", ParkedAt: now.Add(-3 * time.Hour), Repository: "app", Title: "Retry uploads", Phase: "build", PullRequest: 7, Uncommitted: 1,
			Preview: gives("# Retry uploads\n## Next steps\n- Add jitter"), Card: gives(numbered("card", 50)), Screen: gives(numbered("screen", 50)),
		},
		{
			ID: "bbbb2222", ParkedAt: now.Add(-50 * time.Hour), Repository: "docs", Title: "日本語の翻訳", Phase: "wrap-up", Uncommitted: 2,
			Preview: func() (string, error) { return "", errors.New("the card is damaged") },
		},
		{ID: "cccc3333", ParkedAt: now.Add(-900 * time.Hour), Repository: "app", Title: "Try out the new router"},
	}
}

func start(items []Item, width, height int) *model {
	m := newModel(items, now)
	send(m, tea.WindowSizeMsg{Width: width, Height: height})
	return m
}

func send(m *model, msg tea.Msg) {
	if _, cmd := m.Update(msg); cmd != nil {
		send(m, cmd())
	}
}

// press sends keys by name, "^x" as ctrl-x, and any other word letter by letter.
func press(m *model, keys string) {
	named := map[string]rune{
		"ENTER": tea.KeyEnter, "ESC": tea.KeyEscape, "UP": tea.KeyUp, "DOWN": tea.KeyDown, "END": tea.KeyEnd,
		"PGUP": tea.KeyPgUp, "PGDN": tea.KeyPgDown, "BS": tea.KeyBackspace,
	}
	for key := range strings.FieldsSeq(keys) {
		if code, ok := named[key]; ok {
			send(m, tea.KeyPressMsg{Code: code})
		} else if key[0] == '^' {
			send(m, tea.KeyPressMsg{Code: rune(key[1]), Mod: tea.ModCtrl})
		} else {
			for _, r := range strings.ReplaceAll(key, "_", " ") {
				send(m, tea.KeyPressMsg{Code: r, Text: string(r)})
			}
		}
	}
}

func screen(m *model) string {
	lines := strings.Split(ansi.Strip(m.View().Content), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func TestFirstFrame(t *testing.T) {
	const want = `parked ›                                                                     3/3
❯  3h  app   Retry uploads           ▰▰▰▱▱  build    PR #7
   2d  docs  日本語の翻訳            ▰▰▰▰▰  wrap-up  2 uncommitted
   5w  app   Try out the new router
─ [preview] card last screen ────────────────────────────────────────────────────
  Retry uploads
  Next steps
  • Add jitter

enter resume  ctrl-t window  ctrl-f fresh  ctrl-x drop  ctrl-o view  esc quit`
	if diff := cmp.Diff(want, screen(start(sessions(), 81, 10))); diff != "" {
		t.Error(diff)
	}
}

func TestChoices(t *testing.T) {
	for _, tc := range []struct {
		keys, id string
		action   Action
	}{
		{"ENTER", "aaaa1111", Resume},
		{"UP DOWN ^t", "bbbb2222", Tab},
		{"END DOWN ^f", "cccc3333", Fresh},
		{"DOWN ^x y", "bbbb2222", Drop},
		{"^x ENTER ESC", "", Cancel},
		{"^x ESC ENTER", "aaaa1111", Resume},
		{"^x ^c", "", Cancel},
		{"ENTER DOWN ^x y", "aaaa1111", Resume},
		{"nwrtr ENTER", "cccc3333", Resume},
		{"Router_app ENTER", "cccc3333", Resume},
		{"try_ DOWN ENTER", "cccc3333", Resume},
		{"翻訳 ENTER", "bbbb2222", Resume},
		{"cccc3 ENTER", "cccc3333", Resume},
		{"zzz ENTER ^t ^x y ESC", "", Cancel},
		{"BS docs_zzz ^w z BS ENTER", "bbbb2222", Resume},
		{"docs ^u ENTER", "aaaa1111", Resume},
	} {
		m := start(sessions(), 80, 24)
		press(m, tc.keys)
		if !m.done || m.chosen.ID != tc.id || m.action != tc.action {
			t.Errorf("%s: done %v, chose %q, action %d", tc.keys, m.done, m.chosen.ID, m.action)
		}
	}
}

func TestAPasteNeverConfirms(t *testing.T) {
	m := start(sessions(), 80, 24)
	press(m, "^x")
	send(m, tea.PasteMsg{Content: "y\n"})
	if m.done || string(m.query) != "y" {
		t.Errorf("done %v, query %q", m.done, string(m.query))
	}
}

func TestWhatIsShown(t *testing.T) {
	for keys, want := range map[string]string{
		"^o":                          "card 1.",
		"^o PGDN PGDN PGDN PGDN PGUP": "card 16.",
		"^o ^o":                       "screen 50.",
		"^o ^o PGUP PGUP":             "screen 1.",
		"^o ^o ^o":                    "Add jitter",
		"DOWN":                        "the card is damaged",
		"END ^o":                      "This session has no card.",
		"^x":                          "Drop “Retry uploads”?",
		"zzz":                         "No session matches.",
	} {
		m := start(sessions(), 80, 24)
		press(m, keys)
		if got := screen(m); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in\n%s", keys, want, got)
		}
	}
}

func many(n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = sessions()[i%3]
		items[i].Title += fmt.Sprintf(" with exponential backoff, part %d", i)
	}
	return items
}

func TestOnlyWhatIsShownIsLoaded(t *testing.T) {
	items, calls := many(100), 0
	for i := range items {
		count := func() (string, error) { calls++; return "x", nil }
		items[i].Preview, items[i].Card, items[i].Screen = count, count, count
	}
	press(start(items, 80, 24), "DOWN UP DOWN")
	if calls != 2 {
		t.Errorf("%d loads, want 2", calls)
	}
}

func TestEveryFrameFitsItsTerminal(t *testing.T) {
	hostile := "\x1b[2J\x1b]0;x\a\r\n\t\u202e👩‍👩‍👧❤️👍🏽🇯🇵e\u0301\xff" + strings.Repeat("語", 90) + "\n- " + strings.Repeat("x", 300)
	items := append(many(40), Item{Repository: hostile, Title: hostile, Phase: "\x1b[2J", Preview: gives(hostile), Card: gives(hostile), Screen: gives(hostile)})
	for _, width := range []int{1, 7, 20, 41, 80, 139, 140, 250} {
		for _, height := range []int{1, 2, 3, 4, 5, 9, 24, 60} {
			m := start(items, width, height)
			for _, keys := range []string{"", "END", "^o", "^o", "^x", "n " + strings.Repeat("語", 25)} {
				press(m, keys)
				checkFrame(t, m, keys)
			}
		}
	}
}

func checkFrame(t *testing.T, m *model, keys string) {
	t.Helper()
	content := m.View().Content
	lines := strings.Split(ansi.Strip(content), "\n")
	ok := len(lines) == m.height && !strings.Contains(content, "[2J") && !strings.Contains(content, "\x1b]")
	for _, line := range lines {
		ok = ok && ansi.StringWidthWc(line) == m.width && ansi.StringWidth(line) == m.width && !strings.ContainsFunc(line, unicode.IsControl)
	}
	if m.selected() != nil && m.width > 1 && m.height > 1 {
		ok = ok && strings.Contains(content, "❯")
	}
	if !ok {
		t.Fatalf("%dx%d after %q:\n%s", m.width, m.height, keys, screen(m))
	}
}

// See the package comment.
func TestLipGlossIsNotLinked(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(deps), "bubbletea") {
		t.Fatalf("go list: %v", err)
	}
	if strings.Contains(string(deps), "lipgloss") {
		t.Error("the picker links Lip Gloss")
	}
}

func BenchmarkFirstFrameOf1000(b *testing.B) {
	items := many(1000)
	for b.Loop() {
		start(items, 80, 24).View()
	}
}

func BenchmarkKeystrokeIn1000(b *testing.B) {
	m := start(many(1000), 80, 24)
	for b.Loop() {
		m.setQuery("rtry bkof")
		m.View()
	}
}

func TestKeysWaitForTheRestOfTheItems(t *testing.T) {
	all := sessions()
	m := start(all[:1], 80, 24)
	m.rest = func() []Item { return all[1:] }

	press(m, "try_out ENTER ^x y")
	if m.done {
		t.Fatalf("chose %s from part of the list", m.chosen.ID)
	}
	send(m, m.Init()())
	if m.chosen.ID != "cccc3333" || m.action != Resume {
		t.Errorf("chose %q, with action %d", m.chosen.ID, m.action)
	}
}
