package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reaper/reaper/pkg/proctree"
)

// Each of these completes "it runs under the script X, which …".
var (
	errUnread  = errors.New("reaper cannot follow")
	errMore    = errors.New("has more to run after it")
	errBeside  = errors.New("starts something beside it")
	errCleanUp = errors.New("cleans up after it")
)

// sequel reads what a shell will do once child, which is or leads to the agent, has
// exited. It returns the command line of the interactive shell that it then becomes,
// or nothing if it ends. Anything else is an error.
func sequel(call shellCall, shell, child, agent proctree.Detail, read func(string) (string, error)) ([]string, error) {
	text := call.script
	if path := call.file; path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(shell.Getenv("PWD"), path)
		}
		var err error
		if text, err = read(path); err != nil {
			return nil, errUnread
		}
	}
	dialect := syntax.LangBash
	if Name(shell.Argv[0]) == "zsh" {
		dialect = syntax.LangZsh
	}
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, errUnread
	}
	s := script{functions: map[string]*syntax.Stmt{}}
	s.follow(file.Stmts, nil)
	if s.err != nil {
		return nil, s.err
	}
	return after(s.startersOf(child, agent), shell.Getenv("SHELL"))
}

// script is the commands that a shell script may run, each with what would follow it.
type script struct {
	functions map[string]*syntax.Stmt
	commands  []command
	err       error
}

type command struct {
	// words has "" for each word that is computed.
	words []string
	next  *rest
}

// rest is the statements left in a block, and then in the blocks around it.
type rest struct {
	statements []*syntax.Stmt
	outer      *rest
}

// maxCommands bounds a script whose functions call one another many times over.
const maxCommands = 10_000

func (s *script) follow(statements []*syntax.Stmt, outer *rest) {
	for i, statement := range statements {
		if len(s.commands) > maxCommands {
			s.err = errUnread
			return
		}
		if statement.Background || statement.Coprocess {
			s.err = errBeside
		}
		s.enter(statement, &rest{statements[i+1:], outer})
	}
}

func (s *script) enter(statement *syntax.Stmt, next *rest) {
	// A part of a loop, a pipe or a condition is taken to be followed by the whole of it.
	again := &rest{[]*syntax.Stmt{statement}, next}
	switch c := statement.Cmd.(type) {
	case *syntax.FuncDecl:
		if c.Name != nil {
			s.functions[c.Name.Value] = c.Body
		}
	case *syntax.CallExpr:
		s.call(literals(c.Args), next)
	case *syntax.BinaryCmd:
		if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
			perhaps := &syntax.Stmt{Cmd: &syntax.Block{Stmts: []*syntax.Stmt{c.Y}}}
			s.follow([]*syntax.Stmt{c.X}, &rest{[]*syntax.Stmt{perhaps}, next})
			s.follow([]*syntax.Stmt{c.Y}, next)
		} else {
			s.follow([]*syntax.Stmt{c.X, c.Y}, again)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			s.follow(c.Cond, again)
			s.follow(c.Then, next)
		}
	case *syntax.CaseClause:
		for _, item := range c.Items {
			s.follow(item.Stmts, next)
		}
	case *syntax.Block:
		s.follow(c.Stmts, next)
	case *syntax.Subshell:
		s.follow(c.Stmts, next)
	case *syntax.WhileClause:
		s.follow(slices.Concat(c.Cond, c.Do), again)
	case *syntax.ForClause:
		s.follow(c.Do, again)
	}
}

func (s *script) call(words []string, next *rest) {
	if len(words) == 0 {
		return
	}
	if words[0] == "trap" && (slices.Contains(words, "EXIT") || slices.Contains(words, "0")) {
		s.err = errCleanUp
	}
	body := s.functions[words[0]]
	if body == nil {
		s.commands = append(s.commands, command{words, next})
		return
	}
	s.commands = append(s.commands, command{[]string{":"}, next}) // it counts towards the limit
	delete(s.functions, words[0])                                 // it may call itself
	s.follow([]*syntax.Stmt{body}, next)
	s.functions[words[0]] = body
}

// literals returns words without their quotes. Of a word such as "$HOME/bin/claude"
// it keeps the part that is known.
func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		computed := false
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Lit:
				texts[i] += node.Value
			case *syntax.SglQuoted:
				texts[i] += node.Value
			case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
				texts[i], computed = "", true
				return false
			}
			return true
		})
		if computed && !strings.HasPrefix(texts[i], "/") {
			texts[i] = ""
		}
	}
	return texts
}

var (
	// harmless commands change nothing that a resumed session could miss.
	harmless = strings.Fields(`: true false exit return echo printf test [ cd clear reset stty tput`)
	// mentions can name a program without running it. After exec there would be no shell left.
	mentions = append(strings.Fields(`exec which type hash pgrep`), harmless...)
)

// startersOf returns the commands that may have started child: those that name it or
// the agent or, failing that, those whose program is computed.
func (s *script) startersOf(child, agent proctree.Detail) (named []command) {
	var names []string
	call, _ := parseCall(child.Argv)
	for _, word := range append(firstWords(child.Argv), call.file, agent.Argv[0]) {
		if word != "" && !strings.HasPrefix(word, "-") && !slices.Contains(agent.Argv[1:], word) {
			names = append(names, filepath.Base(word))
		}
	}
	var computed []command
	for _, c := range s.commands {
		if slices.Contains(mentions, c.words[0]) || c.words[0] == "command" && slices.Contains(c.words, "-v") {
			continue
		}
		at := slices.IndexFunc(c.words, func(word string) bool { return slices.Contains(names, filepath.Base(word)) })
		// "claude update" is not the command that is running.
		other := at >= 0 && child.PID == agent.PID && slices.ContainsFunc(c.words[at+1:], func(word string) bool {
			return bare(word) && word[0] != '/' && !slices.Contains(agent.Argv, word)
		})
		if at >= 0 && !other {
			named = append(named, c)
		} else if c.words[0] == "" || slices.Contains(prefixes, c.words[0]) && slices.Contains(c.words, "") {
			computed = append(computed, c)
		}
	}
	if len(named) == 0 {
		return computed
	}
	return named
}

// prefixes run the command that follows them.
var prefixes = append(strings.Fields(`command nice ionice nohup taskset`), runners...)

// after returns what follows whichever of starters is running.
func after(starters []command, userShell string) (next []string, err error) {
	if len(starters) == 0 {
		return nil, errUnread
	}
	for i, starter := range starters {
		its, err := starter.next.ending(userShell)
		if err != nil || i > 0 && !slices.Equal(its, next) {
			return nil, errMore
		}
		next = its
	}
	return next, nil
}

func (r *rest) ending(userShell string) ([]string, error) {
	for ; r != nil; r = r.outer {
		for _, statement := range r.statements {
			if call, simple := statement.Cmd.(*syntax.CallExpr); simple && len(call.Args) > 0 {
				if call.Args[0].Lit() == "exit" {
					return nil, nil
				}
				if argv := shellStartedBy(call, userShell); argv != nil {
					return argv, nil
				}
			}
			if !isHarmless(statement) {
				return nil, errMore
			}
		}
	}
	return nil, nil
}

// shellStartedBy returns the command line of the interactive shell that call starts, or nil.
func shellStartedBy(call *syntax.CallExpr, userShell string) []string {
	argv, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("SHELL=" + userShell)}, call.Args...)
	if len(argv) > 0 && argv[0] == "exec" {
		argv = argv[1:]
	}
	if started, isShell := parseCall(argv); err != nil || !isShell || started.script != "" || started.file != "" {
		return nil
	}
	return argv
}

func isHarmless(statement *syntax.Stmt) bool {
	quiet := true
	syntax.Walk(statement, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 && !slices.Contains(harmless, call.Args[0].Lit()) {
			quiet = false
		}
		if redirect, is := node.(*syntax.Redirect); is && redirect.Op != syntax.DplOut && redirect.Word.Lit() != "/dev/null" {
			quiet = false // it may write a file
		}
		_, declares := node.(*syntax.FuncDecl)
		return quiet && !declares
	})
	return quiet
}
