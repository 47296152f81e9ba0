package resume

import (
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

// The boxes that show their text are as the real agents drew them, in tmux 3.3a.
func TestShowsPaste(t *testing.T) {
	for _, c := range []struct {
		text, shown string
		want        bool
	}{
		{"cafe\u0301", "caf\u00e9 ", true},
		{"soft\u00adhyphen", "softhyphen ", true},
		{"a 👍🏽 🇵🇱 1️⃣ b", "a 👍 🇵🇱 1️⃣  b ", true},
		{"👍🏽", "👍 ", true},
		{"zero\u200bwidth \u202ertl\u202c", "zerowidth \ufffdrtl\ufffd ", true},
		{"क्षत्रिय", "क्षत्रय ", true},
		{"wrapped words", "wrapped\nwords ", true},
		{"long", "[Pasted text #1 +300 lines] ", true},

		{"👍🏽", "", false},
		{"yes", "👎yes ", false},
		{"yes", "no yes ", false},
		{"yes please", "yes", false},
		{"cafe\u0301", "cafe ", false},
		{"long", "[Pasted text #1 +300 lines] and", false},
	} {
		if got := showsPaste(c.shown, c.text); got != c.want {
			t.Errorf("showsPaste(%+q, %+q) = %v", c.shown, c.text, got)
		}
	}
}

func TestErasureLeavesWhatWasTyped(t *testing.T) {
	letters := strings.NewReplacer(string(tmuxctl.CtrlA), "A", string(tmuxctl.CtrlE), "E", string(tmuxctl.CtrlU), "U",
		string(tmuxctl.Right), ">", string(tmuxctl.Delete), "x", string(backspace), "<")
	for _, c := range []struct {
		text, shown string
		typing      bool
		keys, rest  string
	}{
		{"hi", "hi ", true, "AxxxE", ""},
		{"hé", "myhé too", true, "A>>xxxE", "mytoo"},
		{"a\nb", "a\nb ", false, "UUU", ""},
		{"a\nb", "mya\nb ", false, "<<<<", "my"},
		{"a 👍🏽 b", "a 👍 b ", false, "U", ""},
		{"long", "[Pasted text #1] ", false, "U", ""},

		{"a\nb", "a\nb ", true, "", ""},
		{"a\nb", "a\nb too", false, "", ""},
		{"a 👍🏽", "mya 👍 ", false, "", ""},
		{"hi", "[Pasted text #1]hi ", true, "", ""},
		{"hi", "", false, "", ""},
	} {
		keys, rest := erasure(agent.View{HasBox: true, AtEnd: true, Input: c.shown}, c.text, c.typing)
		if got := letters.Replace(string(keys)); got != c.keys || rest != c.rest {
			t.Errorf("%q in %q: the keys are %q and leave %q, want %q and %q", c.text, c.shown, got, rest, c.keys, c.rest)
		}
	}
}
