package edge

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/konglet/konglet/e2e/cluster"
)

const namespaceAdvice = `Real Kong runs in a user and a network namespace. If this system forbids those,
docs/testing.md says how to allow them. NO_KONG=1 does without Kong.`

// doors is how many ports an isolated program can [Expose].
const doors = 2

// HasKong reports whether real Kong can and should be used.
func HasKong() bool {
	_, err := exec.LookPath("kong")
	return err == nil && os.Getenv("NO_KONG") == ""
}

// Isolate comes first in main or TestMain. If there is a real Kong, it runs the
// program again in a new network namespace, returns in that copy only, and exits
// when the copy does. Otherwise it just returns.
//
// Nothing can be downloaded from inside, so fetch is called beforehand. It may be nil.
func Isolate(fetch func(cluster.T)) {
	if Isolated() {
		if err := addAddresses(); err != nil {
			cluster.Main(func(t cluster.T) { t.Fatalf("setting up the network namespace: %v\n%s", err, namespaceAdvice) })
		}
		return
	}
	if HasKong() {
		cluster.Main(func(t cluster.T) {
			if fetch != nil {
				fetch(t)
			}
			if err := runInside(t); err != nil {
				t.Fatalf("%v", err)
			}
		})
	}
}

func runInside(t cluster.T) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(t.Context(), self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), insideVariable+"=1")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	// The copy is root inside, which lets it set up its network and no other.
	cmd.SysProcAttr = namespaces(syscall.CLONE_NEWNET, 0)
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	runtime.LockOSThread() // The parent whose death kills the copy is this thread.
	for range doors {
		door, err := openDoor()
		if err != nil {
			return err
		}
		defer door.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, door)
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w\n%s", err, namespaceAdvice)
	}
	if err := cmd.Wait(); !cmd.ProcessState.Success() {
		return fmt.Errorf("the run in a network namespace ended with %w", err)
	}
	return nil
}

// openDoor listens on the loopback outside. A socket stays in the namespace where
// it was made, whichever process holds it.
func openDoor() (*os.File, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

// Expose lets people outside the namespace reach up to two TCP addresses inside
// it, and returns the loopback addresses for them to use. Call it once.
func Expose(addresses ...string) ([]string, error) {
	if !Isolated() {
		return addresses, nil
	}
	if len(addresses) > doors {
		return nil, fmt.Errorf("only %d addresses can be exposed", doors)
	}
	var outside []string
	for i, address := range addresses {
		listener, err := net.FileListener(os.NewFile(uintptr(3+i), "door"))
		if err != nil {
			return nil, err
		}
		go relayTCP(listener, "tcp", address)
		outside = append(outside, listener.Addr().String())
	}
	return outside, nil
}

// namespaces puts a child into new namespaces of the given kinds, inside a new
// user namespace where it has the given user and group ID. That needs no privilege.
func namespaces(kinds uintptr, id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | kinds,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getegid(), Size: 1}},
	}
}

// confine gives Kong a PID namespace, so that killing its first process ends
// nginx and the workers too. Unless this program is isolated, Kong also gets an
// empty network, from which it can dial nothing.
func confine(kong *exec.Cmd) {
	kinds := uintptr(syscall.CLONE_NEWPID)
	if !Isolated() {
		kinds |= syscall.CLONE_NEWNET
	}
	// As root, nginx would switch to a user that the namespace does not have.
	const notRoot = 1000
	kong.SysProcAttr = namespaces(kinds, notRoot)
}

// addAddresses brings loopback up and gives it the three ranges that RFC 5737
// keeps for documentation. The API server refuses endpoints in 127.0.0.0/8, so
// pods live in these. On loopback, one address makes its whole range local.
func addAddresses() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	set := func(device string, request uint, fill func(*unix.Ifreq) error) error {
		ifreq, err := unix.NewIfreq(device)
		if err != nil {
			return err
		}
		return errors.Join(fill(ifreq), unix.IoctlIfreq(fd, request, ifreq))
	}
	err = set("lo", unix.SIOCSIFFLAGS, func(r *unix.Ifreq) error { r.SetUint16(unix.IFF_UP); return nil })
	for i, address := range [][]byte{{192, 0, 2, 1}, {198, 51, 100, 1}, {203, 0, 113, 1}} {
		// An address of class C gets the mask /24.
		err = errors.Join(err, set(fmt.Sprint("lo:", i), unix.SIOCSIFADDR, func(r *unix.Ifreq) error { return r.SetInet4Addr(address) }))
	}
	return err
}
