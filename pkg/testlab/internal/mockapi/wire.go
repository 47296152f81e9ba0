package mockapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// decode reads a request's body. If it cannot, it sends the failure and returns false.
func decode[Body any](w http.ResponseWriter, req *http.Request, body *Body) bool {
	err := json.NewDecoder(req.Body).Decode(body)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

// events begins a stream of server-sent events, and returns the function that sends one.
func events(w http.ResponseWriter) (send func(lines string)) {
	w.Header().Set("Content-Type", "text/event-stream")
	return func(lines string) {
		fmt.Fprint(w, lines, "\n\n")
		_ = http.NewResponseController(w).Flush() // a client that has left ends the request's context
	}
}

// typedEvents is events for a stream in which each has a type. fields begins with a comma.
func typedEvents(w http.ResponseWriter) func(event, fields string) {
	send := events(w)
	return func(event, fields string) {
		send(fmt.Sprintf("event: %s\ndata: {\"type\":%q%s}", event, event, fields))
	}
}

// speak gives say the reply's text, piece by piece, and reports whether the client stayed to the end.
func (r reply) speak(ctx context.Context, say func(string)) bool {
	say(r.text)
	for i := range r.seconds {
		say(fmt.Sprintf("word%d ", i))
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, `{"type":"error","error":{"type":"invalid_request_error","message":`+quote(message)+`}}`)
}

func writeJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

func quote(text string) string {
	data, _ := json.Marshal(text) // every string has a JSON form
	return string(data)
}
