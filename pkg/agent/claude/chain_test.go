package claude

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/internal/agenttest"
)

// linked returns a reply for each "parent>id". No parent makes a root.
func linked(text, links string) string {
	var lines strings.Builder
	for link := range strings.FieldsSeq(links) {
		parent, id, _ := strings.Cut(link, ">")
		parentJSON := "null"
		if parent != "" {
			parentJSON = `"id-` + parent + `"`
		}
		fmt.Fprintf(&lines, `{"parentUuid":%s,"uuid":"id-%s",%s`, parentJSON, id, replied(0, text)[1:])
	}
	return lines.String()
}

func leaf(id string) string { return `{"type":"last-prompt","leafUuid":"` + id + `"}` + "\n" }

func TestChain(t *testing.T) {
	short := func(links string) string { return linked("Done.", links) }
	torn := short("b>c")[:90]
	padding := strings.Repeat(`{"type":"mode","pad":"`+strings.Repeat("x", 200<<10)+`"}`+"\n", 2+checkedBytes/(200<<10))
	for name, test := range map[string]struct{ first, then, want string }{
		"whole":                       {short(">a a>b"), short("b>c"), "park"},
		"gap":                         {short(">a a>b"), short("c>d d>e"), "unsaved"},
		"turns after a gap":           {short(">a c>d"), short("d>e e>f"), "unsaved"},
		"no beginning":                {short("a>b"), short("b>c"), "unsaved"},
		"compacted after a gap":       {short(">a c>d"), short(">e e>f"), "park"},
		"rewound":                     {short(">a a>b b>c"), short("a>d"), "park"},
		"rewound to before a gap":     {short(">a c>d d>e"), short("a>f"), "park"},
		"rewound to after a gap":      {short(">a c>d a>e"), short("d>f"), "unsaved"},
		"parent written later":        {short(">a b>c"), short("a>b c>d"), "park"},
		"leaf that was not written":   {short(">a a>b"), leaf("id-c"), "unsaved"},
		"leaf that is written later":  {short(">a") + leaf("id-b"), short("a>b"), "park"},
		"prompt taken back":           {short(">a a>b"), leaf(noLeaf), "park"},
		"long lines":                  {linked(strings.Repeat("x", 1<<20), ">a a>b"), short("b>c"), "park"},
		"entry joined to a torn one":  {short(">a a>b") + torn, short("c>d d>e"), "unsaved"},
		"the same, long ago":          {short(">a a>b") + torn + short("c>d") + padding, short("d>e"), "unsaved"},
		"whole, from long ago":        {short(">a a>b b>c") + padding, short("c>d"), "park"},
		"torn line that is left over": {short(">a a>b") + torn + "\n", short("b>d"), "park"},
	} {
		s := newSession(t, test.first)
		s.look(0)
		s.add(test.then)
		stepwise, again := s.look(0).Skips, s.look(0).Skips
		s.input.Memo = nil
		if whole := s.look(0).Skips; agenttest.Verdict(stepwise) != test.want || agenttest.Verdict(again) != test.want || agenttest.Verdict(whole) != test.want {
			t.Errorf("%s: got %v, then %v, and %v without a memo; want %s", name, stepwise, again, whole, test.want)
		}
	}
}

// lowWater remembers the first byte that was read.
type lowWater struct {
	io.ReaderAt
	lowest int64
}

func (r *lowWater) ReadAt(p []byte, at int64) (int, error) {
	r.lowest = min(r.lowest, at)
	return r.ReaderAt.ReadAt(p, at)
}

func TestFollowingAgainStopsAtKnownEntries(t *testing.T) {
	for _, start := range []string{">a", "lost>a"} {
		old := linked(strings.Repeat("x", 100<<10), start+" a>b b>c c>d")
		text := []byte(old + linked("Done.", "c>e e>f"))
		c := chain{Leaf: "id-d"}
		check(t, c.follow(bytes.NewReader(text), int64(len(old))))
		missing := c.Missing
		file := &lowWater{bytes.NewReader(text), int64(len(text))}
		c.Leaf = "id-f"
		check(t, c.follow(file, int64(len(text))))
		if file.lowest < int64(len(old))-20<<10 || c.Missing != missing {
			t.Errorf("from %s: read from byte %d of %d, and misses %q", start, file.lowest, len(old), c.Missing)
		}
	}
}

func TestTranscriptMustBeAsNewAsTheLastPrompt(t *testing.T) {
	s := newSession(t, said(time.Hour, "hello")+strings.Replace(replied(time.Hour, "Hello."), `"model"`, `"id":"m","model"`, 1))
	prompted := func(at time.Duration) string {
		return fmt.Sprint(`"promptedAt":`, began.Add(at).UnixMilli(), `,"status"`)
	}
	expect := func(step, want string) {
		t.Helper()
		if got := s.look(2 * time.Hour).Skips; agenttest.Verdict(got) != want {
			t.Errorf("%s: got %v, want %s", step, got, want)
		}
	}
	s.editRegistry(`"status"`, prompted(time.Hour))
	expect("answered", "park")
	s.editRegistry(prompted(time.Hour), prompted(time.Hour+50*time.Millisecond))
	expect("prompted again", "unsaved")
	check(t, os.Remove(s.path))
	expect("removed", "unsaved")
}

// "!reaper park" and --force go on from a status other than idle.
func TestALostTurnShowsWhateverTheStatus(t *testing.T) {
	for name, test := range map[string]struct {
		status string
		caller bool
		since  time.Duration
		want   bool
	}{
		"it runs reaper":        {"busy", true, time.Second, true},
		"a background shell":    {"shell", false, time.Second, true},
		"a background agent":    {"busy", false, time.Minute, true},
		"a turn has just begun": {"busy", false, time.Second, false},
	} {
		for prompted, lost := range map[time.Duration]bool{0: false, time.Hour: true} {
			s := newSession(t, said(0, "hello")+replied(0, "Hello."))
			s.editRegistry(`"status":"idle"`, fmt.Sprintf(`"promptedAt":%d,"status":%q`, began.Add(prompted).UnixMilli(), test.status))
			s.input.Caller = test.caller
			if got := s.look(prompted + test.since).Skips; got.Has(agent.Unsaved) != (lost && test.want) {
				t.Errorf("%s, and a turn is lost: %t: got %v", name, lost, got)
			}
		}
	}
}
