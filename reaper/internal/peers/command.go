package peers

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/pkg/agent/claude"
)

// parseResume reads "cd DIR && claude FLAGS --resume ID", and nothing else.
func parseResume(text, id string) (dir string, argv []string, err error) {
	commands, err := splitCommands(text)
	if err != nil {
		return "", nil, err
	}
	if len(commands) != 2 || len(commands[0]) != 2 || commands[0][0] != "cd" || len(commands[1]) < 3 || commands[1][0] != "claude" {
		return "", nil, errors.New(`it is not "cd DIR && claude … --resume ID"`)
	}
	dir, argv = commands[0][1], commands[1]
	switch {
	case !filepath.IsAbs(dir):
		return "", nil, errors.New("its directory is not absolute")
	case !slices.Equal(argv[len(argv)-2:], []string{"--resume", id}):
		return "", nil, errors.New("it does not end by resuming this session")
	case !strings.HasPrefix(argv[1], "-"):
		return "", nil, errors.New("it gives claude a subcommand or a prompt")
	}
	return dir, argv, nil
}

// relaunch gives a peer's command the flag rules of a session that reaper parks.
// A file that is missing now may be back by the time the session is resumed.
func relaunch(argv []string, dir string, c agent.Conversation) (agent.Launch, error) {
	launch, skips := claude.Relaunch(argv, dir, c)
	if refused := skips.Without(agent.MissingFile, agent.NoConversation); len(refused) > 0 {
		return launch, errors.New(refused[0].Detail)
	}
	return launch, nil
}

// splitCommands returns the words of commands joined by "&&". It refuses all
// else that a POSIX shell would act on, and not just pass along.
func splitCommands(text string) ([][]string, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errors.New("it holds a control character")
	}
	commands := [][]string{nil}
	for text = strings.TrimLeft(text, " "); text != ""; text = strings.TrimLeft(text, " ") {
		if rest, ok := strings.CutPrefix(text, "&& "); ok {
			commands, text = append(commands, nil), rest
			continue
		}
		var word strings.Builder
		for text != "" && text[0] != ' ' {
			piece, rest, err := cutPiece(text)
			if err != nil {
				return nil, err
			}
			word.WriteString(piece)
			text = rest
		}
		last := len(commands) - 1
		commands[last] = append(commands[last], word.String())
	}
	return commands, nil
}

var errOpenQuote = errors.New("a quotation is not closed")

// cutPiece takes one quotation, escape or plain byte off the front of text.
func cutPiece(text string) (piece, rest string, err error) {
	switch c := text[0]; {
	case c == '\'':
		piece, rest, closed := strings.Cut(text[1:], "'")
		if !closed {
			return "", "", errOpenQuote
		}
		return piece, rest, nil
	case c == '"':
		return cutDoubleQuoted(text[1:])
	case c == '\\' && len(text) > 1:
		return text[1:2], text[2:], nil
	case strings.IndexByte("\\$`|&;<>(){}[]*?~#!", c) >= 0:
		return "", "", fmt.Errorf("it has an unquoted %q", c)
	}
	return text[:1], text[1:], nil
}

func cutDoubleQuoted(text string) (piece, rest string, err error) {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			return out.String(), text[i+1:], nil
		case c == '$', c == '`':
			return "", "", fmt.Errorf("it has a %q between double quotes", c)
		case c == '\\' && i+1 < len(text) && strings.IndexByte("$`\"\\", text[i+1]) >= 0:
			i++
		}
		out.WriteByte(text[i])
	}
	return "", "", errOpenQuote
}
