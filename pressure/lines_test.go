package pressure

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

func size(bytes int64) Line { return Line{Set: true, Bytes: bytes} }

func TestLines(t *testing.T) {
	for name, tt := range map[string]struct {
		kind         Kind
		limit        int64
		settings     Settings
		park, refuse int64
	}{
		"16 GiB cap":            {Cgroup, 16 * gib, Settings{}, 6 * gib, 2 * gib},
		"small cap":             {Cgroup, 800 * mib, Settings{}, 300 * mib, 100 * mib},
		"laptop":                {Host, 15 * gib, Settings{}, 3 * gib, gib},
		"server":                {Host, 512 * gib, Settings{}, 6 * gib, 2 * gib},
		"a size":                {Host, 15 * gib, Settings{ParkBelow: size(9 * gib)}, 9 * gib, 3 * gib},
		"a share":               {Host, 12 * gib, Settings{ParkBelow: Line{Set: true, Share: 0.5}}, 6 * gib, 2 * gib},
		"zero":                  {Host, 12 * gib, Settings{ParkBelow: size(0)}, 0, 0},
		"sizes over the limit":  {Cgroup, 800 * mib, Settings{ParkBelow: size(6 * gib), RefuseBelow: size(gib)}, 300 * mib, 100 * mib},
		"refusal above parking": {Host, 15 * gib, Settings{RefuseBelow: size(4 * gib)}, 4 * gib, 4 * gib},
		"budget":                {Budget, 8 * gib, Settings{ParkBelow: size(gib)}, 0, 0},
		"budget that refuses":   {Budget, 8 * gib, Settings{RefuseBelow: size(gib)}, 0, gib},
	} {
		got := Scope{Kind: tt.kind, Limit: tt.limit}.withLines(tt.settings)
		if got.ParkBelow != tt.park || got.RefuseBelow != tt.refuse || got.Level != OK {
			t.Errorf("%s: got %+v, want lines at %d and %d, and ok while empty", name, got, tt.park, tt.refuse)
		}
	}
}

func TestLevelAndShortfall(t *testing.T) {
	guard := Settings{CacheGuard: true}
	// A cap of 800 parks below 300 and refuses below 100, and 2 % of it is 16.
	for name, tt := range map[string]struct {
		scope     Scope
		settings  Settings
		level     Level
		shortfall int64
	}{
		"roomy":               {Scope{Kind: Cgroup, Used: 100}, guard, OK, -384},
		"on the line":         {Scope{Kind: Cgroup, Used: 500}, guard, OK, 16},
		"below it":            {Scope{Kind: Cgroup, Used: 501}, guard, Low, 17},
		"critical":            {Scope{Kind: Cgroup, Used: 701}, guard, Critical, 217},
		"cache covers it":     {Scope{Kind: Cgroup, Used: 790, Cache: 400, Stall: 9.9}, guard, OK, -94},
		"cache covers a part": {Scope{Kind: Cgroup, Used: 790, Cache: 100}, guard, Low, 206},
		"stalled":             {Scope{Kind: Cgroup, Used: 790, Cache: 400, Stall: 10}, guard, Critical, 306},
		"guard off":           {Scope{Kind: Cgroup, Used: 790, Cache: 400}, Settings{}, Critical, 306},
		"budget spent":        {Scope{Kind: Budget, Used: 800}, guard, OK, 16},
		"over budget":         {Scope{Kind: Budget, Used: 2000}, guard, Low, 1216},
		"budget that refuses": {Scope{Kind: Budget, Used: 750}, Settings{RefuseBelow: size(100)}, Critical, 66},
	} {
		tt.scope.Limit = 800
		got := tt.scope.withLines(tt.settings)
		if got.Level != tt.level || got.Shortfall() != tt.shortfall || got.Refusing() != (tt.level == Critical) {
			t.Errorf("%s: %v and short by %d, want %v and %d", name, got.Level, got.Shortfall(), tt.level, tt.shortfall)
		}
	}
}

func TestFreeingTheShortfallEndsThePressure(t *testing.T) {
	bytes := rapid.Int64Range(0, 64*gib)
	line := rapid.Custom(func(t *rapid.T) Line { return Line{Set: rapid.Bool().Draw(t, "set"), Bytes: bytes.Draw(t, "bytes")} })
	scopes := rapid.Custom(func(t *rapid.T) Scope {
		return Scope{
			Kind: rapid.SampledFrom([]Kind{Cgroup, Host, Budget}).Draw(t, "kind"),
			Used: bytes.Draw(t, "used"), Limit: bytes.Draw(t, "limit"), Cache: bytes.Draw(t, "cache"),
			Stall: rapid.Float64Range(0, 20).Draw(t, "stall"),
		}
	})
	for seed := range 500 {
		settings := Settings{CacheGuard: seed%2 == 0, ParkBelow: line.Example(seed), RefuseBelow: line.Example(seed + 1)}
		before := scopes.Example(seed)
		after, empty := before, before
		after.Used -= before.withLines(settings).Shortfall()
		empty.Used = 0
		if after.withLines(settings).Level != OK || empty.withLines(settings).Level != OK {
			t.Fatalf("%+v under %+v stays short", before, settings)
		}
	}
}

func TestNextPoll(t *testing.T) {
	host := func(headroom int64) Scope { // parks below 6 GiB and refuses below 2
		return Scope{Kind: Host, Limit: 64 * gib, Used: 64*gib - headroom}.withLines(Settings{})
	}
	for name, tt := range map[string]struct {
		scopes []Scope
		want   time.Duration
	}{
		"nothing watched":     {nil, 4 * time.Second},
		"far":                 {[]Scope{host(60 * gib)}, 4 * time.Second},
		"the nearest decides": {[]Scope{host(60 * gib), host(10 * gib)}, time.Second},
		"on the line":         {[]Scope{host(6 * gib)}, 100 * time.Millisecond},
		"between the lines":   {[]Scope{host(4 * gib)}, 500 * time.Millisecond},
		"past both":           {[]Scope{host(gib)}, 4 * time.Second},
		"unsized":             {[]Scope{{Kind: Host}}, 750 * time.Millisecond},
	} {
		if got := NextPoll(tt.scopes); got != tt.want {
			t.Errorf("%s: %v, want %v", name, got, tt.want)
		}
	}
}

func TestHolds(t *testing.T) {
	for _, tt := range []struct {
		scope string
		group Group
		want  bool
	}{
		{"/a", "/a", true},
		{"/a", "/a/b", true},
		{"/a", "/ab", false},
		{"/a/b", "/a", false},
		{"/", "/", true},
		{"/", "/..a", true},
		{"/", "/../a", false},
		{"/", "/..", false},
		{"/", "", false},
	} {
		if got := (Scope{Kind: Cgroup, Name: tt.scope}).Holds(tt.group); got != tt.want {
			t.Errorf("%q holds %q: %v", tt.scope, tt.group, got)
		}
	}
	if !(Scope{Kind: Host}).Holds("") || !(Scope{Kind: Budget}).Holds("/a") {
		t.Error("the host and the budget hold everything")
	}
}
