package konglettest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/konglet/konglet"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
)

// A Row is one story of a [Table]. Its last step must want something.
type Row struct {
	Name string
	// The first of the Steps is made before the controller starts.
	Steps []Step
}

// A Step changes the cluster, lets time pass, and checks the outcome, all in the order of
// its fields. YAML is one object, a list of them, or documents with --- between them. An
// object is named as in "Widget shop/cart", by default in the namespace "default".
type Step struct {
	// Restart stops the controller for the step's changes, and then starts a new one.
	Restart bool
	// Uninstall deletes the CRDs of some kinds, with their objects. Install puts them back.
	Uninstall, Install []string
	// Apply is YAML for [Server.Apply].
	Apply string
	// Patch is YAML with the kind and name of each object to edit, and a JSON merge patch
	// of it, status included.
	Patch string
	// Delete names objects for [Server.Delete].
	Delete []string
	// Do makes any other change, such as an outage.
	Do func(*testing.T, *Server)

	// Wait is how much simulated time passes. The default is ten seconds, in which a
	// controller notices any change, of CRDs too.
	Wait time.Duration

	// Want is YAML with the kind and name of objects, and fields that they must have. A map
	// may have further keys, and null wants a key to be absent. A list must have just the
	// items given, in order, but a list of conditions may have further types.
	Want string
	// WantAbsent names objects that must not exist. A kind alone wants none of that kind.
	WantAbsent []string
	// WantEvents, unless it is nil, has every Event that was written or repeated during the
	// step, as in "Widget shop/cart Warning TooBig". A colon, a space and the start of its
	// message may follow.
	WantEvents []string
	// WantSnapshot is YAML that the last accepted [konglet.Snapshot] must contain, in the
	// same way as for Want. Its keys are the names of Go fields.
	WantSnapshot string
	// WantErrors has a part of each error that the controller must log during the step. A
	// panic, a permanent error or a failure that keeps coming back fails the row, unless this
	// step or an earlier one wants it.
	WantErrors []string
	// Check checks anything else. The Snapshot is nil if none was accepted.
	Check func(*testing.T, *Server, *konglet.Snapshot)
}

func (s *Step) wantsSomething() bool {
	return s.Want != "" || len(s.WantAbsent) > 0 || s.WantEvents != nil || s.WantSnapshot != "" || len(s.WantErrors) > 0 || s.Check != nil
}

// ReadRows reads the YAML files that match a pattern, each a list of rows. A key is the name
// of a field of [Row] or [Step] with its first letter in lower case. A field that holds YAML
// is written in place, and wait as in "1h30m". Anything else fails the test.
func ReadRows(t testing.TB, pattern string) []Row {
	t.Helper()
	rows, err := readRows(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func readRows(pattern string) (rows []Row, _ error) {
	err := eachFile(pattern, func(text string) error {
		items, err := readObjects(text)
		if err == nil && len(items) == 0 {
			err = errors.New("it has no rows")
		}
		errs := []error{err}
		for i, item := range items {
			row, err := decodeRow(item.Object)
			if err != nil {
				errs = append(errs, fmt.Errorf("row %d (%v): %w", i+1, item.Object["name"], err))
			}
			rows = append(rows, row)
		}
		return errors.Join(errs...)
	})
	return rows, err
}

// eachFile calls read with the text of each file that matches a pattern. There must be one.
func eachFile(pattern string, read func(text string) error) error {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return errors.Join(fmt.Errorf("no file matches %s", pattern), err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = read(string(text))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// A writtenStep is a Step as a file has it.
type writtenStep struct {
	Restart      bool            `json:"restart"`
	Uninstall    []string        `json:"uninstall"`
	Install      []string        `json:"install"`
	Apply        json.RawMessage `json:"apply"`
	Patch        json.RawMessage `json:"patch"`
	Delete       []string        `json:"delete"`
	Wait         metav1.Duration `json:"wait"`
	Want         json.RawMessage `json:"want"`
	WantAbsent   []string        `json:"wantAbsent"`
	WantEvents   []string        `json:"wantEvents"`
	WantSnapshot json.RawMessage `json:"wantSnapshot"`
	WantErrors   []string        `json:"wantErrors"`
}

func decodeRow(fields map[string]any) (Row, error) {
	var written struct {
		Name  string           `json:"name"`
		Steps []map[string]any `json:"steps"`
	}
	if err := decodeStrictly(fields, &written); err != nil {
		return Row{}, err
	}
	row := Row{Name: written.Name}
	for i, fields := range written.Steps {
		var s writtenStep
		if err := decodeStrictly(fields, &s); err != nil {
			return Row{}, fmt.Errorf("step %d: %w", i+1, err)
		}
		row.Steps = append(row.Steps, Step{
			Restart: s.Restart, Uninstall: s.Uninstall, Install: s.Install,
			Apply: string(s.Apply), Patch: string(s.Patch), Delete: s.Delete, Wait: s.Wait.Duration,
			Want: string(s.Want), WantAbsent: s.WantAbsent, WantEvents: s.WantEvents,
			WantSnapshot: string(s.WantSnapshot), WantErrors: s.WantErrors,
		})
	}
	return row, nil
}

// decodeStrictly refuses unknown keys. It also refuses one with no value, which is what
// wrong indentation leaves behind.
func decodeStrictly(fields map[string]any, into any) error {
	for name, value := range fields {
		if value == nil {
			return fmt.Errorf("%s has no value", name)
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(text, into)
	return errors.Join(append(unknown, err)...)
}
