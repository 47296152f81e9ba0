package proctree

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// tick is the unit of times in /proc: USER_HZ is 100 wherever Go runs Linux.
const tick = 10 * time.Millisecond

// The fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState          = 3
	statParent         = 4
	statGroup          = 5
	statSession        = 6
	statTTY            = 7
	statForeground     = 8
	statUser           = 14
	statSystem         = 15
	statChildrenUser   = 16
	statChildrenSystem = 17
	statThreads        = 20
	statStart          = 22
)

// stat is one /proc/PID/stat.
type stat struct {
	Process
	cpu, reaped time.Duration
}

// parseStat returns ErrGone for a zombie.
func parseStat(pid int, text []byte) (stat, error) {
	// The name may hold spaces, parentheses and newlines; nothing after it does.
	nameStart, nameEnd := bytes.IndexByte(text, '('), bytes.LastIndex(text, []byte(") "))
	if nameStart < 0 || nameEnd < nameStart {
		return stat{}, fmt.Errorf("/proc/%d/stat has no name", pid)
	}
	state, rest, _ := bytes.Cut(text[nameEnd+2:], []byte(" "))
	var field [statStart + 1]int64
	for n := statState + 1; n <= statStart; n++ {
		var word []byte
		var err error
		word, rest, _ = bytes.Cut(rest, []byte(" "))
		if field[n], err = strconv.ParseInt(string(word), 10, 64); err != nil {
			return stat{}, fmt.Errorf("/proc/%d/stat, field %d: %w", pid, n, err)
		}
	}
	// A first thread that ends shows as a zombie while the others run on.
	if string(state) == "X" || string(state) == "Z" && field[statThreads] <= 1 {
		return stat{}, ErrGone
	}
	return stat{
		Process: Process{
			ID:         ID{PID: pid, Start: uint64(field[statStart])},
			Parent:     int(field[statParent]),
			Group:      int(field[statGroup]),
			Session:    int(field[statSession]),
			TTY:        uint64(uint32(field[statTTY])),
			Foreground: int(field[statForeground]),
			Name:       string(text[nameStart+1 : nameEnd]),
			Stopped:    string(state) == "T" || string(state) == "t",
		},
		cpu:    tick * time.Duration(field[statUser]+field[statSystem]+field[statChildrenUser]+field[statChildrenSystem]),
		reaped: tick * time.Duration(field[statChildrenUser]+field[statChildrenSystem]),
	}, nil
}

// parsePrivateMemory returns the anonymous and swapped bytes in /proc/PID/status.
// A kernel thread, or a process on its way out, has neither line.
func parsePrivateMemory(status []byte) (int64, error) {
	anonymous, anonymousErr := statusBytes(status, "\nRssAnon:")
	swapped, swappedErr := statusBytes(status, "\nVmSwap:")
	return anonymous + swapped, errors.Join(anonymousErr, swappedErr)
}

func statusBytes(status []byte, key string) (int64, error) {
	_, rest, found := bytes.Cut(status, []byte(key))
	if !found {
		return 0, nil
	}
	value, _, _ := bytes.Cut(rest, []byte("kB"))
	kibibytes, err := strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64)
	return kibibytes << 10, err
}
