package kong_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kong.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func textOf(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func encoded(t *testing.T, s *konglet.Snapshot, flavor kong.RouterFlavor) string {
	t.Helper()
	text, _, err := kong.Encode(s, flavor)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFileHoldsOnlyWhatKongAccepted(t *testing.T) {
	k, path := picky(t), fileWith(t, "")
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), ".kong.json.tmp123"), []byte("half"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, kong.Config{ConfigFile: path}, k)
	r.apply(shopAt(1, routeOf("cart", badLimit())))
	k.Script(always(kongtest.Reply{Status: 413})...)
	_, err := r.try(shopAt(2))
	wantError(t, err, true)
	r.stop()

	entries, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || len(entries) != 1 || textOf(path) != string(k.Config()) {
		t.Errorf("the file is %v among %v, with %s", info, entries, textOf(path))
	}
}

func TestUnwritableFileStopsNoPush(t *testing.T) {
	t.Parallel()
	k, dir := kongtest.New(t, kongtest.Options{}), t.TempDir()
	path := filepath.Join(dir, "kong.json")
	r := newRig(t, kong.Config{ConfigFile: path}, k)
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	r.apply(shopAt(1))
	r.await("the trouble is logged", func() bool { return r.heard("Cannot store the config") })
	r.apply(shopAt(2))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r.await("the file has caught up", func() bool { return textOf(path) == string(k.Config()) })
}

func TestFileCanBeTheOnlyOutput(t *testing.T) {
	path, writes := fileWith(t, "old"), 0
	r := newRig(t, kong.Config{ConfigFile: path, RouterFlavor: kong.Expressions, OnPush: func(kong.PushStats) { writes++ }})
	r.apply(shopAt(1))
	r.apply(shopAt(1))
	if textOf(path) != encoded(t, shopAt(1), kong.Expressions) || writes != 1 || r.state().Capabilities == nil {
		t.Errorf("after %d writes the file holds %s", writes, textOf(path))
	}
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		t.Fatal(err)
	}
	_, err := r.try(shopAt(2))
	wantError(t, err, false, path)
}

func TestColdStart(t *testing.T) {
	stored := encoded(t, shopAt(1), "")
	for _, c := range []struct {
		name, file string
		// before and after are the ports in Kong's config, or 0 for no config.
		before, after int32
		stored        bool
		logged        string
	}{
		{name: "empty Kong", file: stored, after: 1, stored: true},
		{name: "configured Kong", file: stored, before: 2, after: 2, stored: true},
		{name: "configured Kong and no sound file", file: "{}", before: 2, after: 2, logged: "damaged"},
		{name: "half a file", file: stored[:len(stored)-9], logged: "damaged"},
		{name: "empty file", logged: "damaged"},
		{name: "file that Kong refuses", file: `{"_format_version":"3.0","services":[{"name":"` + secret + `/"}]}`, logged: "did not take"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			k, path := picky(t), fileWith(t, c.file)
			if c.before != 0 {
				earlier := newRig(t, kong.Config{}, k)
				earlier.apply(shopAt(c.before))
				earlier.stop()
			}
			r := newRig(t, kong.Config{ConfigFile: path}, k)
			asExpected := func() bool {
				holds := serves(k, c.after)()
				if c.after == 0 {
					holds = k.Config() == nil
				}
				return holds && r.state().Stored == c.stored && r.heard(c.logged)
			}
			r.await("the file has been dealt with", asExpected)
			if time.Sleep(severalPolls); !asExpected() {
				t.Errorf("Kong holds %s, in state %+v", k.Config(), r.state())
			}
			if c.logged == "damaged" && c.before == 0 {
				wantAttempts(t, k, 0)
			}
			if c.stored {
				r.restart(k, 1)
			}

			r.apply(shopAt(3))
			r.await("live config has replaced it", func() bool { return !r.state().Stored && textOf(path) == encoded(t, shopAt(3), "") })
		})
	}
}

// The files are as releases wrote them. They are never to be regenerated.
func TestConfigStoredByAReleaseIsServedWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/stored/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stored configs: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			k, stored := kongtest.New(t, kongtest.Options{}), textOf(path)
			r := newRig(t, kong.Config{ConfigFile: fileWith(t, stored)}, k)
			r.await("Kong has it", func() bool { return string(k.Config()) == stored && r.state().Stored })
		})
	}
}

func TestLargeFileIsNotWrittenForEveryChange(t *testing.T) {
	t.Parallel()
	k, path := kongtest.New(t, kongtest.Options{}), fileWith(t, "")
	r := newRig(t, kong.Config{ConfigFile: path}, k)
	// The file of this config is left alone for more than half a second after each write.
	large := pluginOf("long", "request-termination", `{"body":"`+strings.Repeat("x", 500_000)+`"}`)
	const rest = 500 * time.Millisecond
	began, seen := time.Now(), map[string]bool{}
	for port := range int32(20) {
		r.apply(shopAt(port+1, routeOf("cart", large)))
		if text := textOf(path); text != "" {
			seen[text] = true
		}
	}
	if most := 1 + int(time.Since(began)/rest); len(seen) > most {
		t.Errorf("the file was written %d times, want at most %d", len(seen), most)
	}
	r.await("the file has caught up", func() bool { return len(textOf(path)) > 500_000 && textOf(path) == string(k.Config()) })
}
