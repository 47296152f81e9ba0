// Package flags splits another program's command line by a table of its flags,
// so that each can be replayed, dropped or refused.
package flags

import (
	"slices"
	"strings"
)

// Arity is how many words a flag takes.
type Arity int

// The arities. A value joined to its flag, as in --flag=value, is its only one.
const (
	None     Arity = iota
	One            // the next word, whatever it looks like
	Optional       // the next word, unless it looks like a flag
	Variadic       // the next word, and the rest up to one that looks like a flag
)

// Action is what becomes of a flag when its program is started again.
type Action int

// The actions. Whatever a table does not know is refused.
const (
	Refuse Action = iota
	Replay
	Drop
)

// Group is some flags that are treated alike.
type Group struct {
	Action Action
	Arity  Arity
	// Names are separated by white space and written with their dashes. Aliases
	// follow the main name after commas: "--verbose --debug,-d".
	Names string
}

// Table knows the flags of one program.
type Table struct {
	byAlias map[string]spec
}

type spec struct {
	name   string
	action Action
	arity  Arity
}

// NewTable returns the table that holds groups.
func NewTable(groups ...Group) Table {
	table := Table{byAlias: map[string]spec{}}
	for _, group := range groups {
		for names := range strings.FieldsSeq(group.Names) {
			aliases := strings.Split(names, ",")
			for _, alias := range aliases {
				table.byAlias[alias] = spec{aliases[0], group.Action, group.Arity}
			}
		}
	}
	return table
}

// Arg is a flag with its values, or a positional word.
type Arg struct {
	// Name is the flag's main name, or "" for a positional. It holds no value.
	Name string
	// Values are the flag's values, or the positional word alone.
	Values []string
	// Action is Drop for a positional, and Refuse for a flag that is unknown
	// or does not have the values it should.
	Action Action
	// Literal is set for a positional that follows "--".
	Literal bool

	arity    Arity
	spelling string // the alias that was used
	joined   bool
}

// Words returns the argument as it was written, with its present Values. Short
// flags that were run together come apart.
func (a Arg) Words() []string {
	switch {
	case a.Name == "":
		return slices.Clone(a.Values)
	case a.joined && len(a.Values) == 1 && isLong(a.spelling):
		return []string{a.spelling + "=" + a.Values[0]}
	case a.joined && len(a.Values) == 1:
		return []string{a.spelling + a.Values[0]}
	}
	return append([]string{a.spelling}, a.Values...)
}

// Args are a command line's arguments, in order.
type Args []Arg

// Has reports whether any of the flags, given by their main names, is there.
func (args Args) Has(names ...string) bool {
	return slices.ContainsFunc(args, func(arg Arg) bool { return slices.Contains(names, arg.Name) })
}

// Distinct leaves out each flag that is given again later, with the same values.
func (args Args) Distinct() Args {
	var distinct Args
	for i, arg := range args {
		same := func(later Arg) bool { return later.Name == arg.Name && slices.Equal(later.Values, arg.Values) }
		if arg.Action != Replay || !slices.ContainsFunc(args[i+1:], same) {
			distinct = append(distinct, arg)
		}
	}
	return distinct
}

// Subcommand returns the first positional if it is one of known, or else "".
func (args Args) Subcommand(known []string) string {
	at := slices.IndexFunc(args, func(arg Arg) bool { return arg.Name == "" })
	if at < 0 || args[at].Literal || !slices.Contains(known, args[at].Values[0]) {
		return ""
	}
	return args[at].Values[0]
}

// Split reads words, a command line without the program's name. The arity of
// an unknown flag is unknown too, so what follows one may be misread.
func (t Table) Split(words []string) Args {
	var args Args
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		switch {
		case word == "--":
			for _, literal := range words {
				args = append(args, Arg{Values: []string{literal}, Action: Drop, Literal: true})
			}
			return args
		case isLong(word):
			args = append(args, t.long(word))
		case isFlag(word):
			args = append(args, t.shorts(word)...)
		default:
			args = append(args, Arg{Values: []string{word}, Action: Drop})
			continue
		}
		words = args[len(args)-1].take(words)
	}
	return args
}

func (t Table) lookup(spelling string) Arg {
	known, ok := t.byAlias[spelling]
	if !ok {
		known.name = spelling
	}
	return Arg{Name: known.name, Action: known.action, arity: known.arity, spelling: spelling}
}

func (t Table) long(word string) Arg {
	spelling, value, joined := strings.Cut(word, "=")
	arg := t.lookup(spelling)
	if joined {
		arg.Values, arg.joined = []string{value}, true
		if arg.arity == None && arg.Action == Replay {
			arg.Action = Refuse
		}
	}
	return arg
}

// shorts reads a word such as -c, -cd or -nname.
func (t Table) shorts(word string) []Arg {
	var args []Arg
	for rest := word[1:]; rest != ""; {
		arg := t.lookup("-" + rest[:1])
		rest = rest[1:]
		if rest != "" && (arg.arity != None || arg.Action == Refuse) {
			arg.Values, arg.joined, rest = []string{rest}, true, ""
		}
		args = append(args, arg)
	}
	return args
}

// take moves the flag's values out of words, and returns the words left.
func (a *Arg) take(words []string) []string {
	if a.joined || a.arity == None {
		return words
	}
	if len(words) == 0 {
		if a.arity != Optional {
			a.Action = Refuse
		}
		return words
	}
	if a.arity == Optional && isFlag(words[0]) {
		return words
	}
	count := 1
	for a.arity == Variadic && count < len(words) && !isFlag(words[count]) {
		count++
	}
	a.Values = slices.Clone(words[:count])
	return words[count:]
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func isLong(word string) bool { return strings.HasPrefix(word, "--") }
