package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reaper/reaper/pkg/agent"
	"github.com/reaper/reaper/reaper/internal/secret"
)

// ProgramLength is how many words of argv name the program: one, or an interpreter,
// its options and a script.
func ProgramLength(argv []string) int {
	if len(argv) == 0 || !interpreter.MatchString(filepath.Base(argv[0])) {
		return min(len(argv), 1)
	}
	return 2 + slices.IndexFunc(argv[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
}

// Launched returns one of a launch's command lines as it is run: by its launcher, if it has one.
func Launched(launch agent.Launch, argv []string) []string {
	if len(launch.Launcher) == 0 {
		return slices.Clone(argv)
	}
	return slices.Concat(launch.Launcher, argv[ProgramLength(argv):])
}

// Resume returns the command that brings a session back without reaper, unless its
// flags may hold a secret.
func Resume(launch agent.Launch) string {
	if argv := Launched(launch, launch.Resume); secretIn(argv) {
		return inDir(launch, nil, "reaper", "resume", argv[len(argv)-1])
	}
	return Plain(launch)
}

// secretIn reports whether a flag has been withheld or, in an earlier release's record, would now be.
func secretIn(argv []string) bool {
	return len(argv) > 0 && secret.Withheld(new(secret.Values).Withhold(argv, argv[len(argv)-1]))
}

// Plain is Resume, whatever the flags hold.
func Plain(launch agent.Launch) string {
	argv := Launched(launch, launch.Resume)
	// An alias would add its flags again. But where the environment was not recorded,
	// an alias or a function may be all that sets it up.
	if launch.Environment != "" && !strings.Contains(argv[0], "/") {
		argv = slices.Insert(argv, 0, "command")
	}
	return inDir(launch, launch.Env, argv...)
}

// Lines returns what may be left at a prompt to bring session id back, the most
// telling first and the shortest last. reaper is the command that runs reaper there,
// or nil if there may be none. Each line ends in a space, ready for a reply.
func Lines(launch agent.Launch, id string, reaper []string) (lines []string) {
	argv := Launched(launch, launch.Resume)
	switch {
	case secretIn(argv):
	case reaper == nil:
		lines = append(lines, Resume(launch)+" ")
	default:
		lines = append(lines, inDir(launch, launch.Env, slices.Concat(reaper, []string{"exec"}, argv)...)+" ")
	}
	if reaper == nil {
		reaper = []string{"reaper"}
	}
	byID := slices.Concat(reaper, []string{"resume", id})
	return append(lines, inDir(launch, nil, byID...)+" ", Join(byID)+" ")
}

func inDir(launch agent.Launch, env []string, argv ...string) string {
	words := []string{"cd", Quote(launch.Dir), "&&"}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+Quote(value))
	}
	return strings.Join(append(words, Join(argv)), " ")
}
