package secret

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/reaper/reaper/internal/seeded"
)

func TestLikely(t *testing.T) {
	for text, want := range map[string]bool{
		`{"env":{"A":"b"}}`: true, ` {"a":"b"}`: true, `mcp_servers.x.args=["-t","b"]`: true, "mcp_servers.x.env.A=b": true,
		"https://me:pw@example.com/p.zip": true, "https://example.com/p.zip?sig=1": true, "use the token: hunter2": true,
		"model_providers.x.api_key=b": true, "call it with sk-ant-made-up": true, "0123456789abcdef0123456789abcdef": true,

		"opus": false, "Bash(git *)": false, "Bash(gh auth:*)": false, "Be brief, and count tokens.": false, `model="o3"`: false,
		"claude-sonnet-4-5-20250929": false, "3dca2a62-86d2-4710-8764-12ffc81ab315": false, "https://example.com/p.zip": false,
		"/nix/store/0123456789abcdef0123456789abcdef-x/mcp.json": false, "../task-runner-settings.json": false,
	} {
		if got := Likely(text); got != want {
			t.Errorf("Likely(%q) = %v", text, got)
		}
	}
}

func TestWhatIsLeftOnceTheValuesAreGone(t *testing.T) {
	for _, c := range []struct{ argv, want, lost string }{
		{`a --settings {"sandbox":{"enabled":true,"skip":["MARK"]},"env":{"A":"MARK"}} -r ID`, `a --settings {"sandbox":{"enabled":true}} -r ID`, "--settings"},
		{`a --mcp-config={"mcpServers":{"x":{"url":"MARK","timeout":5}}} -r ID`, `a --mcp-config={"mcpServers":{}} -r ID`, "--mcp-config"},
		{`a --settings {"fast":true,"n":[1]} -r ID`, `a --settings {"fast":true,"n":[1]} -r ID`, ""},
		{`a resume -c x.env.A=MARK ID`, `a resume ID`, "-c"},
		{`a --url=token=MARK -r ID`, `a -r ID`, "--url"},
		{`a --api-key MARK -r ID`, `a -r ID`, "--api-key"},
		{`a --password=MARK -r ID`, `a -r ID`, "--password"},
		{`a --max-thinking-tokens 9 --token-file /t --no-auth -r ID`, `a --max-thinking-tokens 9 --token-file /t --no-auth -r ID`, ""},
		{`a --tools token=MARK Read -r ID`, `a --tools Read -r ID`, "--tools"},
		{`a --tools token=MARK secret=MARK -r ID`, `a -r ID`, "--tools"},
		{`a --tools Read token=MARK --`, `a --tools Read --`, "--tools"},
	} {
		stored := new(Values).Withhold(strings.Fields(c.argv))
		got, lost := Values(nil).Reveal(stored)
		if strings.Contains(strings.Join(stored, " "), "MARK") || strings.Join(got, " ") != c.want || strings.Join(lost, " ") != c.lost {
			t.Errorf("%s was stored as %q, and came back as %q without %q", c.argv, stored, got, lost)
		}
	}
}

func TestAnIDIsNoSecret(t *testing.T) {
	const id = "ses_0123456789abcdef0123456789"
	if stored := new(Values).Withhold([]string{"a", "-s", id}, id); Withheld(stored) {
		t.Errorf("stored %q", stored)
	}
}

func TestRevealUndoesWithhold(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.StringMatching(`(--x=)?(\{"a":"\w*"\}|token=\w+|\[\n)`))
	rapid.Check(t, func(t *rapid.T) {
		argv := append([]string{"a"}, rapid.SliceOf(word).Draw(t, "words")...)
		var values Values
		stored := values.Withhold(argv)
		if got, lost := values.Reveal(stored); !slices.Equal(got, argv) || len(lost) > 0 || Withheld(stored) != (len(values) > 0) {
			t.Fatalf("%q came back as %q without %q", argv, got, lost)
		}
	})
}

func TestMask(t *testing.T) {
	variables := []string{"PIN=1234", "API_TOKEN=lowercase", "STAGE=production", "X=Wrapped-4567"}
	for text, want := range map[string]string{
		"$ PIN=1234 a":                  "$ ******** a",
		"set -x API_TOKEN lowercase":    "set -x API_TOKEN *********",
		"1234 in production":            "1234 in production",
		"é Wrapp \n  ed-4567.":          "é ***** \n  *******.",
		`--settings '{"T":"Flag-890"}'`: `--settings '****************'`,
		`T=Flag-890; a "{\"T\":$T}"`:    `T=********; a "{\"T\":$T}"`,
	} {
		if got := Mask(text, variables, Values{`{"T":"Flag-890"}`}); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
