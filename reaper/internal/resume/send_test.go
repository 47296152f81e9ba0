package resume

import "testing"

func TestNoMessageIsTakenForACommand(t *testing.T) {
	for text, refused := range map[string]bool{
		"run /exit":              false,
		"\u200bhello":            false,
		"/clear":                 true,
		"\u200b/clear":           true,
		"\u2060 !git reset HEAD": true,
		"Exit\ufe0f":             true,
	} {
		if err := checkMessage(text); (err != nil) != refused {
			t.Errorf("%+q: got %v", text, err)
		}
	}
}
