package mockapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Phrases that the mock has a reply for. A prompt need only begin with one.
const (
	Summarise       = "summarise the repo"     // answered with Summary
	AskBack         = "which database"         // answered with a question
	WriteEssay      = "write a long essay"     // streams for ten minutes
	FailRequest     = "trigger an api error"   // fails with 400
	NeedPermission  = "create the marker file" // a command that must be approved
	RunSlowTest     = "run the slow test"      // a long command in the foreground
	StartServer     = "start the dev server"   // a long background shell
	StartShortJob   = "start a short job"      // a background shell that ends by itself
	StartDetached   = "start a detached job"   // a job that leaves the process tree
	Delegate        = "delegate the research"  // a long background agent
	DelegateBriefly = "delegate a quick look"  // a background agent that ends by itself
	WatchLog        = "watch the log"          // a monitor
	CheckHourly     = "check every hour"       // a recurring cron job
	WakeLater       = "wake up later"          // a wakeup in 30 minutes
)

// Texts that the mock answers with.
const (
	Summary = "The repo holds one README and nothing else."
	Title   = "Repo survey"
)

// phrasebook gives the script for each phrase.
type phrasebook map[string]string

var talk = phrasebook{
	Summarise:   Say(Summary),
	AskBack:     Say("I can use Postgres or SQLite. Which one do you want?"),
	WriteEssay:  Slow(600),
	FailRequest: Error(400),
}

// Each agent has its own names for tools, and the other two have only some of them.
var claudeTools = phrasebook{
	NeedPermission:  Tool("Bash", `{"command":"touch marker && chmod 600 marker","description":"Create the marker file"}`),
	RunSlowTest:     Tool("Bash", `{"command":"tail -f README","description":"Run the slow test"}`),
	StartServer:     Tool("Bash", `{"command":"sleep 1500","description":"Start the dev server","run_in_background":true}`),
	StartShortJob:   Tool("Bash", `{"command":"sleep 2","description":"Short job","run_in_background":true}`),
	StartDetached:   Tool("Bash", `{"command":"nohup sleep 1400 >/dev/null 2>&1 &","description":"Detached job"}`),
	Delegate:        Tool("Agent", `{"description":"Research the topic","prompt":"`+WriteEssay+`","subagent_type":"general-purpose","run_in_background":true}`),
	DelegateBriefly: Tool("Agent", `{"description":"Quick look","prompt":"`+Summarise+`","subagent_type":"general-purpose","run_in_background":true}`),
	WatchLog:        Tool("Monitor", `{"description":"app log","timeout_ms":1800000,"command":"tail -n0 -f README"}`),
	CheckHourly:     Tool("CronCreate", `{"cron":"7 * * * *","prompt":"`+Summarise+`","recurring":true}`),
	WakeLater:       Tool("ScheduleWakeup", `{"delaySeconds":1800,"reason":"wait for CI","prompt":"`+Summarise+`","noop":false}`),
}

var codexTools = phrasebook{
	NeedPermission: Tool("exec_command", `{"cmd":"touch marker","sandbox_permissions":"require_escalated","justification":"May I?"}`),
	StartServer:    Tool("exec_command", `{"cmd":"sleep 1500","yield_time_ms":300}`),
	Delegate:       Tool("multi_agent_v1.spawn_agent", `{"message":"`+WriteEssay+`"}`),
}

var opencodeTools = phrasebook{
	NeedPermission: Tool("bash", `{"command":"touch marker","description":"Create the marker file"}`),
}

// Say returns the script for a reply of text.
func Say(text string) string { return "@say " + text }

// Slow returns the script for a reply that streams for so many seconds.
func Slow(seconds int) string { return fmt.Sprint("@slow ", seconds) }

// Error returns the script for a failure. Real agents retry a 429 or a 5xx, but not a 400.
func Error(status int) string { return fmt.Sprint("@error ", status) }

// Limit returns the script for a subscription's usage limit, which resets in so many seconds.
func Limit(seconds int) string { return fmt.Sprint("@limit ", seconds) }

// Tool returns the script for a call of the named tool.
func Tool(name, inputJSON string) string { return "@tool " + name + " " + inputJSON }

// reply is a parsed script.
type reply struct {
	text    string
	seconds int
	status  int
	resets  int // seconds until a usage limit does
	tool    string
	input   string
}

// suggestionMark is in the prompt by which Claude Code asks what its user might type next.
const suggestionMark = "SUGGESTION MODE"

func scriptFor(r Request, tools phrasebook) string {
	prompt := r.Prompt()
	switch {
	case strings.Contains(prompt, suggestionMark):
		return Say("run the tests")
	case r.Kind == Chore:
		return Say(`{"title": "` + Title + `"}`)
	case prompt == "" && r.lastUser().ToolResult:
		return Say("Done.")
	case strings.HasPrefix(prompt, "@"):
		return prompt
	}
	for _, book := range []phrasebook{talk, tools} {
		for phrase, script := range book {
			if strings.HasPrefix(strings.ToLower(prompt), phrase) {
				return script
			}
		}
	}
	return Say("Noted.")
}

func parseScript(script string) (r reply, err error) {
	switch verb, arg, _ := strings.Cut(script, " "); verb {
	case "@say":
		r.text = arg
	case "@slow":
		r.seconds, err = strconv.Atoi(arg)
	case "@error":
		if r.status, _ = strconv.Atoi(arg); r.status < 400 || r.status > 599 {
			err = fmt.Errorf("%q is not an HTTP error status", arg)
		}
	case "@limit":
		r.status = http.StatusTooManyRequests
		r.resets, err = strconv.Atoi(arg)
	case "@tool":
		r.tool, r.input, _ = strings.Cut(arg, " ")
		if r.input = cmp.Or(r.input, "{}"); !json.Valid([]byte(r.input)) {
			err = fmt.Errorf("the input of %s is not JSON", r.tool)
		}
	default:
		err = fmt.Errorf("%s is not @say, @slow, @error, @limit or @tool", verb)
	}
	return r, err
}
