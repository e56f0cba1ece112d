package konglettest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/konglet/konglet"
)

const defaultWait = 10 * time.Second

// A Table runs a host's controller through some rows, on a simulated clock. Each row has a
// controller and a [Server] of its own, with the CRDs of Gateway API and Kong installed.
type Table struct {
	// Setup completes a Config, which has its REST and Logger, and returns the loops to
	// register. It is called for each new controller, and must make new Caches each time. Nil
	// means Konglet as it comes.
	//
	// Unless it sets HostLoopsOnly, Snapshots are recorded on their way to its DataPlane. If
	// it sets none, every Snapshot is accepted. Nothing that it starts may use the network or
	// outlive t.Context, since it runs inside testing/synctest.
	Setup func(t *testing.T, config *konglet.Config) []*konglet.Loop
	// Files are patterns of YAML files with the CRDs and objects that every row starts with.
	Files []string
}

// Run runs each row as a subtest, one after another. A row ends at its first failed step.
func (table Table) Run(t *testing.T, rows ...Row) {
	t.Helper()
	start, err := table.startingPoint(t)
	if err := errors.Join(err, checkRows(rows)); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		t.Run(row.Name, func(t *testing.T) {
			t.Helper()
			if err := table.play(t, start, row); err != nil {
				t.Error(err)
			}
		})
	}
}

// checkRows refuses rows that could not fail, or could not be told apart.
func checkRows(rows []Row) error {
	if len(rows) == 0 {
		return errors.New("the table has no rows")
	}
	var errs []error
	for i, row := range rows {
		complain := func(problem string) { errs = append(errs, fmt.Errorf("row %d (%s): %s", i+1, row.Name, problem)) }
		if row.Name == "" || slices.ContainsFunc(rows[:i], func(other Row) bool { return other.Name == row.Name }) {
			complain("it needs a name of its own")
		}
		if len(row.Steps) == 0 || !row.Steps[len(row.Steps)-1].wantsSomething() {
			complain("its last step must want something")
		}
		if slices.ContainsFunc(row.Steps, func(s Step) bool { return s.Wait < 0 || slices.Contains(s.WantErrors, "") }) {
			complain("a step has a negative wait, or wants an error with no text")
		}
	}
	return errors.Join(errs...)
}

// startingPoint makes the Server that each row gets a copy of, since real CRDs are slow to read.
func (table Table) startingPoint(t *testing.T) (start *Server, err error) {
	// On the real clock, these objects would be younger than those of the rows.
	synctest.Test(t, func(*testing.T) {
		start = NewServer()
		err = start.Install()
		for _, pattern := range table.Files {
			err = errors.Join(err, eachFile(pattern, start.applyStrictly))
		}
	})
	return start.clone(), err // The original can be changed only inside its bubble.
}

// play runs a row, and returns what went wrong with it.
func (table Table) play(t *testing.T, start *Server, row Row) (err error) {
	t.Helper()
	// Stopped, the controller would log more, so the report is made first.
	var background string
	synctest.Test(t, func(t *testing.T) {
		r := &run{t: t, table: table, server: start.clone(), log: newJournal(), ran: map[string]bool{}}
		defer r.stop()
		defer func() { background = r.describe() }()
		// A Check that calls Fatal does not come back here.
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(background)
			}
		})
		err = r.play(row)
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, background)
	}
	return nil
}

// A run is one row under way.
type run struct {
	t      *testing.T
	table  Table
	server *Server
	log    *journal
	brake  brake
	proxy  recorder

	// controller is nil while none runs.
	controller *konglet.Controller
	shutDown   func()
	// ran says of each of the host's loops whether it was running at the end of some step.
	ran map[string]bool
	// excused are the errors that some step so far has wanted.
	excused []string
}

func (r *run) play(row Row) error {
	for i, step := range row.Steps {
		if err := r.take(step); err != nil {
			return fmt.Errorf("step %d of %d: %w", i+1, len(row.Steps), err)
		}
		if r.t.Failed() {
			r.t.Logf("That was in step %d of %d.", i+1, len(row.Steps))
			return nil
		}
	}
	if slices.ContainsFunc(row.Steps, func(s Step) bool { return len(s.Uninstall) > 0 || s.Do != nil }) {
		return nil
	}
	for name, ran := range r.ran {
		if !ran {
			return fmt.Errorf("the loop %q never ran, so the row shows nothing of it; are its CRDs among the Table's Files?", name)
		}
	}
	return nil
}

func (r *run) take(step Step) error {
	since := r.server.currentVersion()
	r.log.nextStep()
	if step.Restart {
		r.stop()
	}
	if err := r.server.change(step); err != nil {
		return err
	}
	if step.Do != nil {
		step.Do(r.t, r.server)
	}
	if r.controller == nil {
		if err := r.start(); err != nil {
			return err
		}
	}
	time.Sleep(cmp.Or(step.Wait, defaultWait))
	synctest.Wait()

	for _, loop := range r.controller.Kinds() {
		if _, isHosts := r.ran[loop.Name]; isHosts && loop.Phase == konglet.PhaseRunning {
			r.ran[loop.Name] = true
		}
	}
	r.excused = append(r.excused, step.WantErrors...)
	snapshot := r.proxy.accepted.Load()
	err := errors.Join(
		r.brake.err(), r.log.check(step.WantErrors, r.excused),
		r.server.checkObjects(step.Want), r.server.checkAbsent(step.WantAbsent), r.server.checkEvents(step.WantEvents, since),
		checkSnapshot(step.WantSnapshot, snapshot),
	)
	if err == nil && step.Check != nil {
		step.Check(r.t, r.server, snapshot)
	}
	return err
}

func (r *run) start() error {
	config := konglet.Config{REST: r.server.REST(), Logger: r.log.logger()}
	config.REST.Transport = r.brake.around(config.REST.Transport)
	var loops []*konglet.Loop
	if r.table.Setup != nil {
		loops = r.table.Setup(r.t, &config)
	}
	if config.HostLoopsOnly && len(loops) == 0 {
		return errors.New("the Table's Setup sets HostLoopsOnly and returns no loop, so nothing would run")
	}
	if !config.HostLoopsOnly {
		// This is what konglet.New would do if it saw that the host has no data plane.
		if config.DataPlane == nil && config.IngressClass == "" && config.ControllerName != konglet.DefaultControllerName {
			config.IngressClass = config.ControllerName
		}
		r.proxy.next, config.DataPlane = config.DataPlane, &r.proxy
	}
	controller, err := konglet.New(config)
	if err != nil {
		return fmt.Errorf("the Config is refused: %w", err)
	}
	own := len(controller.Kinds())
	if err := controller.Register(loops...); err != nil {
		return fmt.Errorf("the loops are refused: %w", err)
	}
	for _, loop := range controller.Kinds()[own:] {
		if !r.ran[loop.Name] {
			r.ran[loop.Name] = false
		}
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error)
	go func() { done <- controller.Run(ctx) }()
	r.controller, r.shutDown = controller, func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Errorf("Run: %v", err)
		}
	}
	return nil
}

func (r *run) stop() {
	if r.controller != nil {
		r.shutDown()
		r.controller = nil
	}
}

// describe tells what may explain a failure: the loops that are not running, and the log.
func (r *run) describe() string {
	var text strings.Builder
	if r.controller != nil {
		for _, loop := range r.controller.Kinds() {
			if loop.Phase != konglet.PhaseRunning {
				fmt.Fprintf(&text, "The loop %q is %s: %s\n", loop.Name, loop.Phase, loop.Detail)
			}
		}
	}
	return text.String() + r.log.String()
}
