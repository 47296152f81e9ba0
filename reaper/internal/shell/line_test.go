package shell

import (
	"strings"
	"testing"

	"github.com/reaper/reaper/pkg/agent"
)

func TestResumeAndTheTypedLine(t *testing.T) {
	for _, c := range []struct{ argv, launcher, plain, typed string }{
		{"claude -r ID", "", "cd /a && H=/h command claude -r ID", "cd /a && H=/h /bin/reaper exec claude -r ID "},
		{"/opt/claude -r ID", "", "cd /a && H=/h /opt/claude -r ID", "cd /a && H=/h /bin/reaper exec /opt/claude -r ID "},
		{"node --x cli.js -r ID", "box claude", "cd /a && H=/h command box claude -r ID", "cd /a && H=/h /bin/reaper exec box claude -r ID "},
		{"claude --settings <withheld_0> -r ID", "", "cd /a && reaper resume ID", "cd /a && /bin/reaper resume ID "},
		{`claude --settings {"a":"b"} -r ID`, "", "cd /a && reaper resume ID", "cd /a && /bin/reaper resume ID "},
	} {
		launch := agent.Launch{Dir: "/a", Env: []string{"H=/h"}, Launcher: strings.Fields(c.launcher), Environment: "key"}
		for word := range strings.FieldsSeq(c.argv) {
			launch.Resume = append(launch.Resume, strings.ReplaceAll(word, "_", " "))
		}
		if plain, typed := Resume(launch), Lines(launch, "ID", []string{"/bin/reaper"})[0]; plain != c.plain || typed != c.typed {
			t.Errorf("%s: got %q and %q", c.argv, plain, typed)
		}
		if typed := Lines(launch, "ID", nil)[0]; typed != c.plain+" " {
			t.Errorf("%s: without reaper, got %q", c.argv, typed)
		}
	}
}
