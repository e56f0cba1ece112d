package edge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong"
)

// patience is long enough for a machine that is busy with other work.
const patience = 90 * time.Second

// KongOptions are the settings in which a Kong differs from its defaults.
type KongOptions struct {
	// Flavor's zero value is Kong's default router, traditional_compatible.
	Flavor kong.RouterFlavor
	// ProxyListen and StreamListen are as in kong.conf, less the address, such as
	// "9000 udp". With no ProxyListen, Kong has port 8000, and 8443 with TLS.
	ProxyListen, StreamListen []string
	// Workers' zero value is one.
	Workers int
	// Plugin has Kong load the konglet plugin, and so take deltas.
	Plugin bool
	// Deploy has it load the plugin too, and have the other settings that "konglet plugin" prints.
	Deploy bool
	// Settings are any others of kong.conf, by name.
	Settings map[string]string
}

// A Kong is the kong on PATH, running DB-less in a prefix of its own, with
// reports off and no resolver to ask.
//
// In an isolated program it shares the program's network. In any other it has an
// empty network of its own: its Admin API works, and no traffic can be sent.
type Kong struct {
	// AdminURL and Address stay the same across restarts.
	AdminURL string
	// Address is where Kong's proxy and stream ports are.
	Address netip.Addr
	// Version is what Kong says it is, such as "3.9.3".
	Version string

	options KongOptions
	dir     string
	process *cluster.Process // nil while stopped
	relay   net.Listener     // to the Admin API, if Kong has a network of its own
}

var addressesUsed atomic.Uint32

// NewAddress returns a loopback address that this program has not used yet.
func NewAddress() netip.Addr {
	n := addressesUsed.Add(1)
	return netip.AddrFrom4([4]byte{127, 77, byte(n >> 8), byte(n)})
}

// StartKong returns a Kong that holds no config, once its Admin API answers. The
// caller must [Kong.Close] it.
func StartKong(ctx context.Context, options KongOptions) (*Kong, error) {
	if !HasKong() {
		return nil, errors.New("there is no real Kong to start")
	}
	dir, err := os.MkdirTemp("", "kong-")
	if err != nil {
		return nil, err
	}
	k := &Kong{Address: NewAddress(), options: options, dir: dir}
	k.AdminURL = "http://" + netip.AddrPortFrom(k.Address, adminPort).String()
	err = os.CopyFS(filepath.Join(k.luaDir(), "kong", "plugins", "konglet"), kong.PluginFiles())
	if err == nil && !Isolated() {
		err = k.relayAdminAPI()
	}
	if err == nil {
		err = k.Restart(ctx)
	}
	if err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

// adminPort is not Kong's default of 8001, which a test may want for a listener.
const adminPort = 18001

// relayAdminAPI reaches into Kong's own network by a Unix socket.
func (k *Kong) relayAdminAPI() (err error) {
	if k.relay, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go relayTCP(k.relay, "unix", k.adminSocket())
	k.Address, k.AdminURL = netip.IPv4Unspecified(), "http://"+k.relay.Addr().String()
	return nil
}

func (k *Kong) prefix() string      { return filepath.Join(k.dir, "prefix") }
func (k *Kong) luaDir() string      { return filepath.Join(k.dir, "lua") }
func (k *Kong) adminSocket() string { return filepath.Join(k.prefix(), "admin.sock") }

// Restart kills Kong if it is running, and starts it with no config. The changes
// stay in force for later restarts.
func (k *Kong) Restart(ctx context.Context, changes ...func(*KongOptions)) error {
	k.Kill()
	for _, change := range changes {
		change(&k.options)
	}
	if err := os.RemoveAll(k.prefix()); err != nil {
		return err
	}
	return k.start(ctx)
}

// Revive kills Kong and starts it on the store that it had, as happens in a container
// whose prefix is a volume.
func (k *Kong) Revive(ctx context.Context) error {
	k.Kill()
	// Kong would take another of its own processes for the one in its PID file.
	if err := errors.Join(os.RemoveAll(filepath.Join(k.prefix(), "pids")), os.Remove(k.adminSocket())); err != nil {
		return err
	}
	return k.start(ctx)
}

func (k *Kong) start(ctx context.Context) error {
	var conf strings.Builder
	for name, value := range k.settings() {
		fmt.Fprintf(&conf, "%s = %s\n", name, value)
	}
	// A file of our own keeps Kong from reading the machine's /etc/kong/kong.conf.
	confFile := filepath.Join(k.dir, "kong.conf")
	if err := os.WriteFile(confFile, []byte(conf.String()), 0o600); err != nil {
		return err
	}
	cmd := exec.Command("kong", "start", "--conf", confFile, "--prefix", k.prefix())
	// No KONG_ variable is inherited. A killed Kong leaves its scratch files in dir.
	cmd.Dir, cmd.Env = k.dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + k.dir}
	confine(cmd)
	var err error
	if k.process, err = cluster.Spawn(cmd); err != nil {
		return fmt.Errorf("starting Kong: %w\n%s", err, namespaceAdvice)
	}
	return k.await(ctx, "Kong answers", func() error {
		var root struct{ Version string }
		err := k.get(ctx, "/", &root)
		k.Version = root.Version
		return err
	})
}

func (k *Kong) settings() map[string]string {
	listens := func(ports []string) string {
		var each []string
		for _, port := range ports {
			each = append(each, k.Address.String()+":"+port)
		}
		return cmp.Or(strings.Join(each, ", "), "off")
	}
	proxyPorts := k.options.ProxyListen
	if proxyPorts == nil {
		proxyPorts = []string{"8000", "8443 http2 ssl"}
	}
	settings := map[string]string{
		"database":               "off",
		"router_flavor":          string(cmp.Or(k.options.Flavor, kong.TraditionalCompatible)),
		"nginx_worker_processes": strconv.Itoa(max(k.options.Workers, 1)),
		"nginx_daemon":           "off",
		"proxy_listen":           listens(proxyPorts),
		"stream_listen":          listens(k.options.StreamListen),
		"admin_listen":           listens([]string{strconv.Itoa(adminPort)}),
		"nginx_admin_listen":     "unix:" + k.adminSocket(),
		"status_listen":          "off",
		"admin_gui_listen":       "off",
		// [Kong.Reloads] reads lines of this level.
		"log_level":               "info",
		"proxy_error_log":         "/dev/stderr",
		"proxy_stream_error_log":  "/dev/stderr",
		"admin_error_log":         "/dev/stderr",
		"proxy_access_log":        "off",
		"proxy_stream_access_log": "off",
		"admin_access_log":        "off",
	}
	maps.Copy(settings, k.options.Settings)
	if k.options.Deploy {
		settings["nginx_proxy_include"] = filepath.Join(k.luaDir(), "kong", "plugins", "konglet", "locations.conf")
		settings["untrusted_lua_sandbox_requires"] = "ngx.ssl"
	}
	if k.options.Plugin || k.options.Deploy {
		settings["plugins"] = cmp.Or(settings["plugins"], "bundled") + ",konglet"
		settings["lua_package_path"] = filepath.Join(k.luaDir(), "?.lua") + ";" + cmp.Or(settings["lua_package_path"], ";")
	}
	settings["anonymous_reports"], settings["dns_resolver"] = "off", "127.0.0.1:53"
	return settings
}

// Kill ends Kong as a crash would. [Kong.Restart] starts it again.
func (k *Kong) Kill() {
	k.process.Kill()
	k.process = nil
}

// Close kills Kong and removes its files.
func (k *Kong) Close() {
	k.Kill()
	if k.relay != nil {
		k.relay.Close()
	}
	_ = os.RemoveAll(k.dir) // At worst a temporary folder is left.
}

// Log returns the error log of a running Kong, since it last started.
func (k *Kong) Log() string { return k.process.Output() }

// Reloads counts the times that a worker has started and finished loading a config,
// which only Kong's log tells.
func (k *Kong) Reloads(ctx context.Context) (started, finished int, err error) {
	// The log arrives with a lag. A request that nginx complains of marks the present in it.
	mark := fmt.Sprintf("?mark-%d?", len(k.Log()))
	conn, err := Dial(ctx, "tcp", strings.TrimPrefix(k.AdminURL, "http://"))
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	fmt.Fprintln(conn, mark)
	err = k.await(ctx, "Kong logs a bad request", func() error {
		log, _, found := strings.Cut(k.Log(), mark)
		if !found {
			return errors.New("it has not")
		}
		started, finished = strings.Count(log, "declarative reconfigure was started"), strings.Count(log, "declarative reconfigure took")
		return nil
	})
	return started, finished, err
}

func (k *Kong) await(ctx context.Context, what string, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if err := cmp.Or(ctx.Err(), k.process.Alive()); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting until %s: %w\n%s", what, err, k.process.Tail())
		}
	}
}

var errNotFound = errors.New("404 Not Found")

func (k *Kong) get(ctx context.Context, path string, result any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, k.AdminURL+path, nil)
	if err != nil {
		return err
	}
	request.Close = true // Kong may be restarted before the next one.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return fmt.Errorf("GET %s: %w", path, errNotFound)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(result)
}
