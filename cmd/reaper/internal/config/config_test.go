package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pressure"
	"github.com/reaper/reaper/reaper"
)

var agents = []agent.Traits{
	{Name: "claude"},
	{Name: "opencode", OptIn: true, CPUQuiet: 5 * time.Second},
}

// seal gives the test a home of its own, and returns it.
func seal(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMUX_TMPDIR", ownersVariable} {
		t.Setenv(name, "")
	}
	return home
}

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, agents)
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return c
}

func written(t *testing.T, c *Config) string {
	t.Helper()
	var b bytes.Buffer
	if _, err := c.WriteTo(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const everyKey = `[schedule]
idle = 1.5
every = "250ms"
close_finished = "Never"
owners = ["Zoë"]
[pressure]
source = "cgroup"
idle = 0
host_idle = "1h30m"
brake = "off"
last_resort = "end"
cache_guard = false
park_below = "30 %"
refuse_below = "1 gib"
budget = "8GB"
session_limit = "12.5%"
[survey]
every = "5s"
cpu_quiet = "3s"
tmux_sockets = ["~/sock", "work", "/run/a//b"]
helpers = ["my-daemon "]
[orphans]
grace = "10m"
[shelf]
clean = ["dist/"]
summary_model = "sonnet"
archive = "2w"
[metrics]
listen = "off"
[agents]
claude = { park = false, cpu_quiet = "1s" }
opencode.idle = "10m"
`

func TestEveryKey(t *testing.T) {
	home := seal(t)
	t.Setenv("TMUX_TMPDIR", "/sockets")
	t.Setenv(ownersVariable, " Sam, Zoë,")
	want := reaper.Settings{
		Schedule: reaper.ScheduleSettings{
			Idle: 90 * time.Minute, Every: 250 * time.Millisecond,
			CloseFinished: reaper.CloseNever, Owners: []string{"Zoë", "Sam"},
		},
		Pressure: reaper.PressureSettings{SessionLimit: pressure.Line{Set: true, Share: 0.125}, HostIdle: 90 * time.Minute, LastResort: reaper.LastResortEnd, Settings: pressure.Settings{
			Source: pressure.SourceCgroup, Budget: 8e9,
			ParkBelow:   pressure.Line{Set: true, Share: 0.3},
			RefuseBelow: pressure.Line{Set: true, Bytes: 1 << 30},
		}},
		Survey: reaper.SurveySettings{
			Every: 5 * time.Second, Helpers: []string{"my-daemon "},
			TmuxSockets: []string{home + "/sock", fmt.Sprintf("/sockets/tmux-%d/work", os.Getuid()), "/run/a/b"},
		},
		Orphans: reaper.OrphanSettings{Grace: 10 * time.Minute},
		Shelf:   reaper.ShelfSettings{Clean: []string{"dist"}, SummaryModel: "sonnet", Archive: 14 * 24 * time.Hour},
		Agents: map[string]reaper.AgentSettings{
			"claude":   {Idle: reaper.Never, CPUQuiet: time.Second},
			"opencode": {Park: true, Idle: 10 * time.Minute, CPUQuiet: 5 * time.Second},
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{
		"clean":           everyKey,
		"CRLF":            strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"BOM":             "\ufeff" + everyKey,
		"UTF-16":          utf16,
		"its own listing": written(t, mustLoad(t, everyKey)),
	} {
		c := mustLoad(t, text)
		if diff := cmp.Diff(want, c.Settings); diff != "" || c.MetricsListen != "" {
			t.Errorf("%s: listens on %q; -want +got:\n%s", form, c.MetricsListen, diff)
		}
	}
}

func TestDefaultsThatFollowAnotherKey(t *testing.T) {
	seal(t)
	for text, want := range map[string]string{
		``:                         "2s 5s false 30m0s",
		`survey.cpu_quiet = "1s"`:  "1s 5s false 30m0s",
		`survey.cpu_quiet = "20s"`: "20s 20s false 30m0s",
		"survey.cpu_quiet = '20s'\nagents.opencode.cpu_quiet = '3s'": "20s 3s false 30m0s",
		`agents.opencode = {idle = "10m"}`:                           "2s 5s true 30m0s",
		`agents.opencode = {idle = "off"}`:                           "2s 5s false 30m0s",
		`agents.opencode = {idle = "10m", park = false}`:             "2s 5s false 30m0s",
		`pressure = {idle = "1h"}`:                                   "2s 5s false 1h0m0s",
		`pressure = {idle = "1h", host_idle = "5m"}`:                 "2s 5s false 5m0s",
	} {
		c := mustLoad(t, text)
		opencode := c.Agents["opencode"]
		if got := fmt.Sprint(c.Agents["claude"].CPUQuiet, opencode.CPUQuiet, opencode.Park, c.Pressure.HostIdle); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestErrorsNameFileLineAndFix(t *testing.T) {
	seal(t)
	for _, tc := range []struct{ text, want string }{
		{"[schedule]\nidel = '1h'", `:2: unknown key "schedule.idel"; did you mean idle under [schedule]?`},
		{"[pressure]\nIdle = '1h'", `:2: unknown key "pressure.Idle"; did you mean idle under [pressure]?`},
		{"[survey]\n\nbudget = '1G'", `:3: unknown key "survey.budget"; did you mean budget under [pressure]?`},
		{"[presure]", `:1: unknown section "presure"; did you mean [pressure]?`},
		{"[opencode]", `did you mean [agents.opencode]?`},
		{"[agents.claud]", `did you mean [agents.claude]?`},
		{"'schedule.idle' = '1h'", `:1: unknown key`},
		{"metrics = 'off'", `:1: metrics is a section; write [metrics]`},
		{"[[survey]]", `:1: survey is a section`},
		{"[schedule]\nidle = 6h", `:2: "idle = 6h" is not TOML`},
		{"[schedule]\nidle = '1h'\nidle = '2h'", `:3: key idle is already defined; keep only one`},
		{"[schedule]\nidle =\u00a0'1h'", `has U+00A0 outside quotes`},
		{"[schedule]\nidle = “1h”", `has U+201C outside quotes`},
		{"[schedule]\ridle = '1h'\r", `:1: lines end in a bare carriage return`},
		{"schedule.idle = 'soon'", `"soon" is not a duration; write it like 90s, 30m, 6h or 2d, or "off"`},
		{"schedule.idle = ['1h']", `takes a single value, such as "6h"`},
		{"schedule.every = '0s'", `:1: schedule.every: must be longer than zero`},
		{"survey.every = 60", `60 has no unit; write "60s"`},
		{"survey.tmux_sockets = 'work'", `takes a list of strings`},
		{"survey.tmux_sockets = ['']", `an item is empty`},
		{"survey.tmux_sockets = ['a/b']", `"a/b" is a relative path`},
		{"survey.helpers = [1]", `takes a list of strings`},
		{"schedule.owners = ['Zo\xeb']", `save the file as UTF-8`},
		{"shelf.clean = ['..']", `not a directory's name`},
		{"shelf.clean = ['a/b']", `not a directory's name`},
		{"shelf.clean = ['.git']", `cannot be rebuilt`},
		{"shelf.summary_model = '--help'", `not a model's name`},
		{"pressure.source = 'psi'", `write one of ["auto" "cgroup" "host" "off"]`},
		{"pressure.cache_guard = 2", `write true or false`},
		{"pressure.budget = 0", `must be more than zero`},
		{"pressure.park_below = 6", `"6" has no unit`},
		{"pressure.park_below = '130%'", `from 0% to 100%`},
		{"pressure.park_below = 'nan%'", `from 0% to 100%`},
		{"metrics.listen = 17327", `not a host and port`},
		{"metrics.listen = ':99999'", `not a host and port`},
		{"[pressure]\npark_below = '1G'\nrefuse_below = '2G'", `:3: pressure.refuse_below (2GiB) is above pressure.park_below (1GiB, line 2)`},
		{"[pressure]\nrefuse_below = '20%'\npark_below = '10%'", `:2: pressure.refuse_below (20%) is above`},
		{"[pressure]\nrefuse_below = '20%'\npark_below = 0", `:2: pressure.refuse_below (20%) is above`},
		{strings.Repeat("#", maxFileSize+1), `at most 64KiB`},
	} {
		_, err := load(t, tc.text)
		if got := fmt.Sprint(err); !strings.Contains(got, tc.want) || !strings.Contains(got, "config.toml:") {
			t.Errorf("%.60q\n got %s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	home := seal(t)
	path := filepath.Join(home, ".config/reaper/config.toml")
	if c, err := Load("", agents); err != nil || c.found || c.Path != path {
		t.Errorf("no file gives %+v, %v", c, err)
	}
	if _, err := Load(path, agents); err == nil {
		t.Error("a named file is missing, and that is no error")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("gone", path); err != nil {
		t.Fatal(err)
	}
	if _, err := Load("", agents); err == nil {
		t.Error("the default file is a broken link, and that is no error")
	}
}

func TestStateDir(t *testing.T) {
	home := seal(t)
	for value, want := range map[string]string{
		"":         home + "/.local/state/reaper",
		"relative": home + "/.local/state/reaper",
		"/state/":  "/state/reaper",
	} {
		t.Setenv("XDG_STATE_HOME", value)
		if got, err := StateDir(); got != want || err != nil {
			t.Errorf("XDG_STATE_HOME=%q gives %q, %v; want %q", value, got, err, want)
		}
	}
}

func TestListingGivesOrigins(t *testing.T) {
	seal(t)
	t.Setenv(ownersVariable, "Sam")
	got := written(t, mustLoad(t, "[survey]\ncpu_quiet = '9s'"))
	for _, want := range []string{
		`idle = "6h" +# default`,
		`owners = \["Sam"\] +# environment: CC_PARK_OWNER`,
		`cpu_quiet = "9s" +# file line 2`,
		`cpu_quiet = "9s" +# follows cpu_quiet, file line 2`,
	} {
		if !regexp.MustCompile(`(?m)^` + want + `$`).MatchString(got) {
			t.Errorf("no line matches %s in:\n%s", want, got)
		}
	}
}

func TestListingReadsBack(t *testing.T) {
	seal(t)
	for length := 1; length < 170; length += 7 {
		helper := strings.Repeat(" ", length) + `"""\ é` + strings.Repeat("x", length)
		c := mustLoad(t, fmt.Sprintf("survey.helpers = [%q, 'b']\nshelf.summary_model = %q", helper, strings.Repeat("m", length)))
		text := written(t, c)
		if diff := cmp.Diff(c.Settings, mustLoad(t, text).Settings); diff != "" {
			t.Errorf("the listing reads back differently:\n%s", diff)
		}
	}
}

func TestManualListsEveryKeyWithItsDefault(t *testing.T) {
	seal(t)
	manual, err := os.ReadFile("../../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	documented, section := map[string]string{}, ""
	headingOrRow := regexp.MustCompile("(?m)^## `\\[(.+)\\]`|^\\| `(\\w+)` \\| `(.+?)` \\|")
	for _, m := range headingOrRow.FindAllStringSubmatch(string(manual), -1) {
		if m[1] != "" {
			section = m[1]
		} else {
			documented[section+"."+m[2]] = m[3]
		}
	}

	c, err := Load("", []agent.Traits{{Name: "NAME"}})
	if err != nil {
		t.Fatal(err)
	}
	defaults := map[string]string{}
	for _, k := range c.keys {
		defaults[k.fullName()] = k.get().inline()
	}
	if diff := cmp.Diff(defaults, documented); diff != "" {
		t.Errorf("-code +docs/settings.md:\n%s", diff)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(everyKey)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Config
		entries, err := parse([]byte(text))
		if err != nil || first.fill(entries, agents) != nil {
			return
		}
		listing := written(t, &first)
		if entries, err = parse([]byte(listing)); err == nil {
			err = second.fill(entries, agents)
		}
		if err != nil {
			t.Fatalf("%v, in:\n%s", err, listing)
		}
	})
}
