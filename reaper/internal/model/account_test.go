package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reaper/reaper/pkg/agent"
)

func TestEachProcessCountsOnce(t *testing.T) {
	session := func(pid int, memory int64, code agent.Code) *Verdict {
		v := &Verdict{Live: &Live{}}
		if v.Process.PID, v.Memory = pid, memory; code != "" {
			v.Reasons.Add(code, "")
		}
		return v
	}
	worker, stranded := session(4, 8, agent.Background), session(5, 48, agent.NotInTmux)
	worker.InBackground = true
	orphans := []Orphan{{Memory: 16}, {Memory: 32}}
	orphans[0].Process.ID = stranded.Process

	got := Reckon([]*Verdict{session(1, 1, ""), session(2, 2, agent.Draft), session(3, 4, agent.Background), worker, stranded}, orphans)
	want := Account{
		Total: 63, Parkable: 1, Held: 6, Background: 8, Orphaned: 48, InBackground: 1, Orphans: 2,
		Reasons: []Holding{{"background", 1, 4}, {"draft", 1, 2}, {"eligible", 1, 1}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
