//go:build !linux

package edge

import "errors"

// AddPodRange fails, since only Linux has the namespace.
func AddPodRange() error { return errors.ErrUnsupported }
