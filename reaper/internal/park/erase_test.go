package park

import (
	"testing"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/tmuxctl"
)

func TestErasureTakesOnlyWhatItCanCount(t *testing.T) {
	after := func(steps int) tmuxctl.Keys {
		return tmuxctl.CtrlA + repeat(tmuxctl.Right, steps) + repeat(tmuxctl.Delete, 5) + tmuxctl.CtrlE
	}
	for _, test := range []struct {
		input          string
		moved, watched bool
		want           tmuxctl.Keys
	}{
		{input: "/exit", want: tmuxctl.CtrlU},
		{input: "/exit", watched: true, want: after(0)},
		{input: "/exitgrößer", want: after(0)},
		{input: "why /exit", want: after(4)},
		{input: "/exit", moved: true},
		{input: "größer/exit"},
		{input: "[Pasted text #1]/exit"},
		{input: "/exit\nmore"},
	} {
		keys, possible := erasure(agent.View{Input: test.input, AtEnd: !test.moved}, "/exit", test.watched)
		if keys != test.want || possible != (test.want != "") {
			t.Errorf("%+v: got %q, %v", test, keys, possible)
		}
	}
}
