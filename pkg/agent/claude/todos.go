package claude

import (
	"encoding/json"
	"slices"
)

const maxTodo = 512

var todoMarkers = markers{`Todos":`, `Result":{"task":`, `Change":`}

// todoList follows a session's to-dos through tool results. TodoWrite gives the
// whole list each time. TaskCreate and TaskUpdate change one item.
type todoList []todo

type todo struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Content string `json:"content"`
	Status  string `json:"status"`
}

func (l *todoList) add(line []byte) {
	var e struct {
		IsSidechain bool `json:"isSidechain"`
		Result      struct {
			NewTodos     []todo `json:"newTodos"`
			Task         todo   `json:"task"`
			TaskID       string `json:"taskId"`
			StatusChange struct {
				To string `json:"to"`
			} `json:"statusChange"`
		} `json:"toolUseResult"`
	}
	if !todoMarkers.in(line) || json.Unmarshal(line, &e) != nil || e.IsSidechain {
		return
	}
	switch result := e.Result; {
	case result.NewTodos != nil:
		*l = nil
		for _, item := range result.NewTodos {
			l.push(item)
		}
	case result.Task.ID != "":
		if item := l.find(result.Task.ID); item != nil {
			*item = result.Task.clipped()
		} else {
			l.push(result.Task)
		}
	case result.TaskID != "" && result.StatusChange.To != "":
		if item := l.find(result.TaskID); item != nil {
			item.Status = result.StatusChange.To
		}
	}
}

func (t todo) clipped() todo {
	return todo{ID: t.ID, Subject: clip(t.Subject+t.Content, maxTodo), Status: t.Status}
}

// push adds item, and forgets the oldest to make room.
func (l *todoList) push(item todo) {
	*l = append((*l)[max(0, len(*l)+1-maxOpen):], item.clipped())
}

func (l *todoList) find(id string) *todo {
	if at := slices.IndexFunc(*l, func(item todo) bool { return item.ID == id }); at >= 0 {
		return &(*l)[at]
	}
	return nil
}

func (l *todoList) open() []string {
	var subjects []string
	for _, item := range *l {
		if item.Status != "completed" && item.Status != "deleted" {
			subjects = append(subjects, item.Subject)
		}
	}
	return subjects
}
