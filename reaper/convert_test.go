package reaper

import (
	"encoding/json"
	"errors"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/reaper/reaper/reaper/internal/daemon"
	"github.com/reaper/reaper/reaper/internal/model"
	"github.com/reaper/reaper/reaper/internal/report"
	"github.com/reaper/reaper/reaper/internal/shelve"
)

// A field that is added on one side of the facade must be added on the other, and carried across.
func TestNoFieldIsLostAtTheFacade(t *testing.T) {
	wantCarried(t, Settings.core)
	wantCarried(t, Session.core)
	wantCarried(t, sessionOf)
	wantCarried(t, statusOf)
	wantCarried(t, entryOf)
	wantCarried(t, findingOf)
	wantCarried(t, func(r model.Report) Report { converted, _ := reportOf(r, nil); return converted })
	if reflect.TypeFor[DaemonOptions]().NumField() != reflect.TypeFor[daemon.Options]().NumField() ||
		reflect.TypeFor[Imported]().NumField() != reflect.TypeFor[shelve.Imported]().NumField() {
		t.Error("the daemon's options, or an import's result, have a field on one side only")
	}
	problem := errors.New("a problem")
	if converted, _ := reportOf(model.Report{Problem: problem}, nil); !errors.Is(converted.Problem, problem) || !errors.Is(statusOf(report.Status{Problem: problem}).Problem, problem) {
		t.Error("a problem is lost")
	}
}

func wantCarried[From, To any](t *testing.T, convert func(From) To) {
	t.Helper()
	var from From
	fill(reflect.ValueOf(&from).Elem(), rand.New(rand.NewSource(1)))
	want, wantErr := json.Marshal(from)
	got, gotErr := json.Marshal(convert(from))
	if err := errors.Join(wantErr, gotErr); err != nil || string(got) != string(want) {
		t.Errorf("%T: %v\n got %s\nwant %s", from, err, got, want)
	}
}

// fill gives a value to all that is exported.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field, random)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), random)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(string(rune('a' + random.Intn(26))))
	case reflect.Int, reflect.Int64:
		v.SetInt(1 + random.Int63n(2))
	case reflect.Map:
		value, _ := quick.Value(v.Type(), random)
		v.Set(value)
	default:
	}
}
