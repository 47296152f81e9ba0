package config

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reaper/reaper/internal/units"
	"github.com/reaper/reaper/pressure"
)

// value moves one setting between the file's form and its field.
type value interface {
	set(literal) error
	get() literal
}

// syntax is how one sort of value is written.
type syntax[T any] struct {
	parse  func(string) (T, error)
	format func(T) string
}

var (
	duration = syntax[time.Duration]{parseWithUnit, units.ExactDuration}
	interval = syntax[time.Duration]{parseInterval, units.ExactDuration}
	boolean  = syntax[bool]{parseBool, strconv.FormatBool}
	headroom = syntax[pressure.Line]{parseLine, formatLine}
	model    = syntax[string]{parseModel, plain}
)

type scalar[T any] struct {
	field *T
	syntax[T]
}

func bind[T any](field *T, initial T, s syntax[T]) value {
	*field = initial
	return scalar[T]{field, s}
}

func (s scalar[T]) set(l literal) (err error) {
	switch l.kind {
	case unstable.String, unstable.Bool, unstable.Integer, unstable.Float:
		*s.field, err = s.parse(strings.TrimSpace(l.text))
		return err
	default:
		return fmt.Errorf("takes a single value, such as %s", s.get().inline())
	}
}

func (s scalar[T]) get() literal {
	l := literal{kind: unstable.String, text: s.format(*s.field)}
	if _, ok := any(s.field).(*bool); ok {
		l.kind = unstable.Bool
	}
	return l
}

type list struct {
	field     *[]string
	parseItem func(string) (string, error)
}

func bindList(field *[]string, initial []string, parseItem func(string) (string, error)) value {
	*field = initial
	return list{field, parseItem}
}

var errNotList = errors.New(`takes a list of strings; write it like ["one", "two"]`)

func (v list) set(l literal) error {
	if l.kind != unstable.Array {
		return errNotList
	}
	*v.field = nil
	for _, item := range l.items {
		switch {
		case item.kind != unstable.String:
			return errNotList
		case strings.TrimSpace(item.text) == "":
			return errors.New("an item is empty; remove it")
		case strings.ContainsFunc(item.text, unreadable):
			return fmt.Errorf("%q has a control character or is not UTF-8; retype it, and save the file as UTF-8", item.text)
		}
		text, err := v.parseItem(item.text)
		if err != nil {
			return err
		}
		if !slices.Contains(*v.field, text) {
			*v.field = append(*v.field, text)
		}
	}
	return nil
}

func (v list) get() literal {
	l := literal{kind: unstable.Array}
	for _, text := range *v.field {
		l.items = append(l.items, literal{kind: unstable.String, text: text})
	}
	return l
}

func unreadable(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }

// orOff lets the word "off" stand for one value.
func orOff[T comparable](off T, parse func(string) (T, error), format func(T) string) syntax[T] {
	return syntax[T]{
		parse: func(s string) (T, error) {
			if strings.EqualFold(s, "off") {
				return off, nil
			}
			v, err := parse(s)
			if err != nil {
				return v, fmt.Errorf(`%w, or "off"`, err)
			}
			return v, nil
		},
		format: func(v T) string {
			if v == off {
				return "off"
			}
			return format(v)
		},
	}
}

func oneOf[T ~string](choices ...T) syntax[T] {
	return syntax[T]{
		parse: func(s string) (T, error) {
			if v := T(strings.ToLower(s)); slices.Contains(choices, v) {
				return v, nil
			}
			return "", fmt.Errorf("%q is not a choice; write one of %q", s, choices)
		},
		format: func(v T) string { return string(v) },
	}
}

// parseWithUnit refuses a bare number: whoever writes every = 60 does not mean hours.
func parseWithUnit(s string) (time.Duration, error) {
	d, err := units.ParseDuration(s)
	if _, notBare := strconv.ParseFloat(s, 64); d != 0 && notBare == nil {
		return 0, fmt.Errorf(`%s has no unit; write "%[1]ss", "%[1]sm" or "%[1]sh"`, s)
	}
	return d, err
}

func parseInterval(s string) (time.Duration, error) {
	d, err := parseWithUnit(s)
	if err == nil && d == 0 {
		return 0, errors.New(`must be longer than zero, such as "30m"`)
	}
	return d, err
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "on", "yes":
		return true, nil
	case "false", "off", "no":
		return false, nil
	}
	return false, fmt.Errorf("%q is not a choice; write true or false", s)
}

func parseBudget(s string) (int64, error) {
	size, err := units.ParseSize(s)
	if err == nil && size == 0 {
		return 0, errors.New(`must be more than zero, such as "8GiB"`)
	}
	return size, err
}

func parseLine(s string) (pressure.Line, error) {
	if strings.EqualFold(s, "auto") {
		return pressure.Line{}, nil
	}
	if count, isShare := strings.CutSuffix(s, "%"); isShare {
		percent, err := strconv.ParseFloat(strings.TrimSpace(count), 64)
		if err == nil && percent >= 0 && percent <= 100 {
			return pressure.Line{Set: true, Share: percent / 100}, nil
		}
		return pressure.Line{}, fmt.Errorf("%q is not a share of the limit; write one from 0%% to 100%%, like 12.5%%", s)
	}
	size, err := units.ParseSize(s)
	if err != nil {
		return pressure.Line{}, fmt.Errorf(`%w, or a share like 30%%, or "auto"`, err)
	}
	return pressure.Line{Set: true, Bytes: size}, nil
}

// parseLimit takes a size or a share. Zero would park every session at each pause.
func parseLimit(s string) (pressure.Line, error) {
	line, err := parseLine(s)
	if err != nil || line.Bytes == 0 && line.Share == 0 {
		return pressure.Line{}, fmt.Errorf(`%q is not a limit; write a size above zero like "4GiB", a share like "25%%"`, s)
	}
	return line, nil
}

func formatLine(l pressure.Line) string {
	switch {
	case !l.Set:
		return "auto"
	case l.Share > 0:
		return fmt.Sprintf("%.12g%%", l.Share*100)
	}
	return units.ExactSize(l.Bytes)
}

func parseAddress(s string) (string, error) {
	_, port, err := net.SplitHostPort(s)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || !isWord(s) {
		return "", fmt.Errorf("%q is not a host and port; write it like 127.0.0.1:17327", s)
	}
	return s, nil
}

func parseModel(s string) (string, error) {
	if !isWord(s) || strings.HasPrefix(s, "-") {
		return "", fmt.Errorf(`%q is not a model's name; write it like "haiku"`, s)
	}
	return s, nil
}

func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unreadable(r) })
}

// directoryName guards a list of things to delete.
func directoryName(s string) (string, error) {
	name := strings.TrimSuffix(strings.TrimSpace(s), "/")
	if strings.EqualFold(name, ".git") {
		return "", fmt.Errorf("%q cannot be rebuilt; remove it from the list", s)
	}
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, "/*?") {
		return "", fmt.Errorf(`%q is not a directory's name; write one like "node_modules", with no path or pattern`, s)
	}
	return name, nil
}

func trimmed(s string) (string, error)  { return strings.TrimSpace(s), nil }
func verbatim(s string) (string, error) { return s, nil }
func plain(s string) string             { return s }
