// Package proxymodel is a test model of Kong 3.9's HTTP proxy with the
// expressions router. It reads nothing but the JSON that was pushed to Kong.
//
// Two parts are real: expressions are parsed and matched by Kong's own router,
// compiled to WebAssembly, and the config's Lua runs under LuaJIT. The rest,
// which is nginx, the balancer, the plugin development kit and the plugins, is
// written from Kong's source. Whatever would change an answer and is not
// modelled is an error that wraps [ErrNotModelled].
//
// It needs node and luajit on the PATH, and `npm ci` run in this directory.
package proxymodel

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// ErrNotModelled marks a config or request on which the model cannot speak for Kong.
var ErrNotModelled = errors.New("not modelled")

func notModelled(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), ErrNotModelled)
}

// An Engine holds the two child processes that any number of proxies share.
type Engine struct {
	router, lua *child
}

// Start starts the router and the Lua interpreter.
func Start() (*Engine, error) {
	for _, program := range []string{"node", "luajit"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("the model needs node and luajit: %w", err)
		}
	}
	_, file, _, _ := runtime.Caller(0)
	dir := filepath.Dir(file)
	if _, err := os.Stat(filepath.Join(dir, "node_modules", "@kong", "atc-router")); err != nil {
		return nil, fmt.Errorf("run `npm ci` in %s: %w", dir, err)
	}
	router, err := startChild("node", filepath.Join(dir, "router.mjs"))
	if err != nil {
		return nil, err
	}
	lua, err := startChild("luajit", filepath.Join(dir, "sandbox.lua"))
	if err != nil {
		return nil, errors.Join(err, router.stop())
	}
	return &Engine{router, lua}, nil
}

// Close ends the child processes and waits for them.
func (e *Engine) Close() error {
	return errors.Join(e.router.stop(), e.lua.stop())
}

// A child answers each line on its standard input with one on its output.
type child struct {
	sync.Mutex // held for a whole conversation
	cmd        *exec.Cmd
	in         io.WriteCloser
	out        *bufio.Reader
}

func startChild(program, script string) (*child, error) {
	cmd := exec.Command(program, script)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &child{cmd: cmd, in: in, out: bufio.NewReader(out)}, cmd.Start()
}

func (c *child) ask(line []byte) ([]byte, error) {
	if _, err := c.in.Write(append(line, '\n')); err != nil {
		return nil, fmt.Errorf("writing to %s: %w", c.cmd.Path, err)
	}
	reply, err := c.out.ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("reading from %s: %w", c.cmd.Path, err)
	}
	return reply, nil
}

func (c *child) stop() error {
	c.Lock()
	defer c.Unlock()
	return errors.Join(c.in.Close(), c.cmd.Wait())
}
