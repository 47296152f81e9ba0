package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// overdue is how long after its time something may still fire.
const overdue = 2 * time.Minute

// Some results say these only to the model.
var (
	movedToBackground = regexp.MustCompile(`^(?:\[\{"type":"text","text":)?"MCP tool .*? moved to the background as task (\w+)`)
	expiresAfter      = regexp.MustCompile(`Auto-expires after (\d+) days`)
)

// work is what a session has set going and not seen the end of. Jobs come back
// when a conversation is resumed. Wakeups and tasks end with their process.
type work struct {
	Jobs   map[string]job  `json:"jobs,omitempty"`
	Wakeup time.Time       `json:"wakeup,omitzero"`
	Tasks  map[string]task `json:"tasks,omitempty"`
}

// job is a cron job.
type job struct {
	Recurring bool      `json:"recurring,omitzero"`
	Created   time.Time `json:"created"`
	First     time.Time `json:"first,omitzero"` // when it is first due
	Fired     time.Time `json:"fired,omitzero"`
	// Expires is when a recurring job fires once more and ends, if the agent has said.
	Expires time.Time `json:"expires,omitzero"`
	// Gap is the longest that it has been seen to wait.
	Gap time.Duration `json:"gap,omitzero"`
}

type taskKind string

const (
	shellTask    taskKind = "shell"
	monitorTask  taskKind = "monitor"
	agentTask    taskKind = "agent"
	workflowTask taskKind = "workflow"
	mcpTask      taskKind = "MCP task"
)

// inRegistry reports whether the session's status is other than idle while such a
// task runs. It is for a monitor's command, but not for a monitor's socket.
func (k taskKind) inRegistry() bool { return k == shellTask || k == agentTask }

type task struct {
	Kind    taskKind  `json:"kind"`
	Expires time.Time `json:"expires,omitzero"`
}

// toolResult has the fields of the results that begin or end work.
type toolResult struct {
	ID              string `json:"id"`
	Recurring       *bool  `json:"recurring"`
	NextFireAt      millis `json:"nextFireAt"`
	MaxAgeMs        millis `json:"maxAgeMs"`
	EndedLoopWakeup bool   `json:"endedLoopWakeup"`
	Jobs            []struct {
		ID string `json:"id"`
	} `json:"jobs"`
	ScheduledFor *millis `json:"scheduledFor"`

	BackgroundTaskID string `json:"backgroundTaskId"`
	Status           string `json:"status"`
	AgentID          string `json:"agentId"`
	TaskID           string `json:"taskId"`
	TimeoutMs        millis `json:"timeoutMs"`
	Persistent       bool   `json:"persistent"`
	StoppedTaskID    string `json:"task_id"`
}

// answered takes in e, the result of a call to tool that succeeded. told is what
// the model was told, and live says that the running process made the call.
func (w *work) answered(tool, told string, e *entry, live bool) error {
	var result toolResult
	err := json.Unmarshal(e.ToolUseResult, &result)
	misshapen := fmt.Errorf("a result of %s has an unknown shape", tool)
	switch toolEffect(tool) {
	case startsJob:
		if err != nil || result.ID == "" {
			return misshapen
		}
		return put(&w.Jobs, result.ID, newJob(result, told, e.Timestamp))
	case stopsJob:
		delete(w.Jobs, result.ID)
		if result.EndedLoopWakeup {
			w.Wakeup = time.Time{}
		}
	case listsJobs:
		if err == nil && result.Jobs != nil {
			w.keepListed(result)
		}
	case setsWakeup:
		if !live {
			return nil
		}
		if err != nil || result.ScheduledFor == nil {
			return misshapen
		}
		// A wakeup replaces the one before, and stopping the loop gives zero.
		w.Wakeup = result.ScheduledFor.time()
	case stopsTask:
		delete(w.Tasks, result.StoppedTaskID)
	default:
		// Any tool's result comes here, so one of another shape is no fault.
		if live {
			return w.started(tool, told, result, e.Timestamp)
		}
	}
	return nil
}

func newJob(result toolResult, told string, at time.Time) job {
	j := job{Recurring: result.Recurring == nil || *result.Recurring, Created: at, First: result.NextFireAt.time()}
	if result.MaxAgeMs > 0 {
		j.Expires = at.Add(time.Duration(result.MaxAgeMs) * time.Millisecond)
	} else if match := expiresAfter.FindStringSubmatch(told); match != nil {
		if days, err := strconv.Atoi(match[1]); err == nil {
			j.Expires = at.AddDate(0, 0, days)
		}
	}
	if j.First.After(at) {
		j.Gap = j.First.Sub(at)
	}
	return j
}

func (w *work) keepListed(list toolResult) {
	listed := map[string]bool{}
	for _, j := range list.Jobs {
		listed[j.ID] = true
	}
	if !listed[""] {
		maps.DeleteFunc(w.Jobs, func(id string, _ job) bool { return !listed[id] })
	}
}

func (w *work) started(tool, told string, result toolResult, at time.Time) error {
	switch moved := movedToBackground.FindStringSubmatch(told); {
	case moved != nil:
		return put(&w.Tasks, moved[1], task{Kind: mcpTask})
	case result.BackgroundTaskID != "":
		return put(&w.Tasks, result.BackgroundTaskID, task{Kind: shellTask})
	case result.Status == "async_launched" && result.AgentID != "":
		return put(&w.Tasks, result.AgentID, task{Kind: agentTask})
	case result.Status == "async_launched":
		return put(&w.Tasks, result.TaskID, task{Kind: workflowTask})
	case toolEffect(tool) == startsMonitor:
		monitor := task{Kind: monitorTask}
		if !result.Persistent && result.TimeoutMs > 0 {
			monitor.Expires = at.Add(time.Duration(result.TimeoutMs) * time.Millisecond)
		}
		return put(&w.Tasks, result.TaskID, monitor)
	}
	return nil
}

// A monitor's events are notifications too, but have no status.
var taskEnded = regexp.MustCompile(`<task-id>([^<]+)</task-id>(?:\s*<[a-z-]+>[^<]*</[a-z-]+>)*?\s*<status>(\w+)</status>`)

// notified ends the tasks that text, if it is a notification, reports as over.
func (w *work) notified(text string) {
	if len(w.Tasks) == 0 || !strings.HasPrefix(text, "<task-notification>") {
		return
	}
	for _, match := range taskEnded.FindAllStringSubmatch(text, -1) {
		if id, status := match[1], match[2]; status != "running" {
			delete(w.Tasks, id)
		}
	}
}

func (w *work) fired(e *entry) error {
	j, known := w.Jobs[e.TaskID]
	switch {
	case e.Timestamp.IsZero():
		return errors.New("a scheduled task's entry has no timestamp")
	case !known:
		// A wakeup has no id to match. One that is still far off is a later one.
		if e.TaskKind == "loop" && w.Wakeup.Before(e.Timestamp.Add(overdue)) {
			w.Wakeup = time.Time{}
		}
	case !j.Recurring || !j.Expires.IsZero() && !e.Timestamp.Before(j.Expires):
		delete(w.Jobs, e.TaskID)
	default:
		j.Gap, j.Fired = max(j.Gap, e.Timestamp.Sub(cmp.Or(j.Fired, j.Created))), e.Timestamp
		w.Jobs[e.TaskID] = j
	}
	return nil
}

// live reports whether a process that began at since can still fire the job.
func (j job) live(since, now time.Time) bool {
	if !j.Recurring {
		return j.First.IsZero() || now.Before(j.First.Add(overdue))
	}
	return j.Expires.IsZero() || since.Before(j.Expires) && now.Before(j.Expires.Add(j.Gap).Add(overdue))
}

// scheduled describes what is still to fire, or is "".
func (w *work) scheduled(since, now time.Time) string {
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		if w.Jobs[id].live(since, now) {
			return fmt.Sprintf("cron job %.16q is set", id)
		}
	}
	if now.Before(w.Wakeup.Add(overdue)) {
		return "a wakeup is due at " + w.Wakeup.In(now.Location()).Format("15:04")
	}
	return ""
}

// running returns the kind of a task that has not ended, or "". One stopped by
// hand may leave no entry, so a shell counts only while the session has children.
// An idle status is surer than the transcript, for the tasks that it shows.
func (w *work) running(now time.Time, hasChildren, idle bool) taskKind {
	for _, id := range slices.Sorted(maps.Keys(w.Tasks)) {
		t := w.Tasks[id]
		if idle && t.Kind.inRegistry() {
			continue
		}
		if (t.Expires.IsZero() || now.Before(t.Expires.Add(overdue))) && (t.Kind != shellTask || hasChildren) {
			return t.Kind
		}
	}
	return ""
}
