package wording

import (
	"encoding/json"
	"testing"

	"github.com/reaper/reaper/pkg/shelf"
)

func TestEvent(t *testing.T) {
	const (
		api   = `"id":"a1","title":"api","target":"work:2.0"`
		short = `"memory":{"scope":"/user.slice/agents.slice","level":"low","headroom_bytes":943718400,"limit_bytes":8589934592}`
		freed = `"freed_bytes":314572800`
	)
	for line, want := range map[string]string{
		`"kind":"park","trigger":"pressure","result":"parked","idle_seconds":600,` + api + `,` + short + `,` + freed: "parked api (work:2.0): memory was low (900 MiB of 8.0 GiB free in agents.slice), idle for 10m; freed 300 MiB",
		`"kind":"park","trigger":"pressure","result":"parked","id":"a1",` + freed:                                    "parked a1: memory was short; freed 300 MiB",
		`"kind":"park","trigger":"schedule","result":"closed",` + api + `,` + freed:                                  "parked api (work:2.0) and closed its pane: on schedule; freed 300 MiB",
		`"kind":"park","trigger":"pressure","result":"parked","over_limit_bytes":104857600,"id":"a1",` + freed:       "parked a1: over the session limit of 100 MiB; freed 300 MiB",
		`"kind":"park","result":"failed","detail":"it did not exit",` + api:                                          "could not park api (work:2.0): it did not exit",
		`"kind":"park","result":"skipped","detail":"it was used",` + api:                                             "called off parking api (work:2.0): it was used",
		`"kind":"left","skip":[{"code":"draft","detail":"it has text"}],"memory":{"level":"critical"},` + api:        "left api (work:2.0) running: it has text (draft); memory was critical",
		`"kind":"resume","seconds":7200,` + api:                                                                      "api (work:2.0) was resumed after 2h",
		`"kind":"refusal","detail":"1 of 8 GiB free"`:                                                                "refused to start an agent: 1 of 8 GiB free",
		`"kind":"brake","title":"make","target":"ci:1.0","seconds":2.34,"detail":"there is room again",` + short:     "paused make (ci:1.0) for 2.3s: 900 MiB of 8.0 GiB free in agents.slice; it went on because there is room again",
		`"kind":"last-resort","title":"make",` + freed:                                                               "ended make as the last resort: freed 300 MiB",
		`"kind":"orphan","id":"a1","title":"node","pid":7,"detail":"its session has died",` + freed:                  "ended the orphan node (pid 7): its session has died; freed 300 MiB",
		`"kind":"newer","detail":"from a later release"`:                                                             "newer: from a later release",
	} {
		var event shelf.Event
		if err := json.Unmarshal([]byte("{"+line+"}"), &event); err != nil {
			t.Fatal(err)
		}
		if got := Event(event); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
