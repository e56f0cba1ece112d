package edge

import (
	"errors"

	"golang.org/x/sys/unix"
)

// AddPodRange gives the namespace all of 10.0.0.0/8 as well, for a program that needs
// more pods than the three small ranges hold. It fails unless the program is isolated.
func AddPodRange() error {
	if !Isolated() {
		return errors.New("the program has no network of its own")
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	ifreq, err := unix.NewIfreq("lo:pods")
	if err != nil {
		return err
	}
	// An address of class A gets the mask /8.
	if err := ifreq.SetInet4Addr([]byte{10, 0, 0, 1}); err != nil {
		return err
	}
	return unix.IoctlIfreq(fd, unix.SIOCSIFADDR, ifreq)
}
